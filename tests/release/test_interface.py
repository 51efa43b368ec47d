"""Scripts, dashboards and programs that were written for the release."""

import json
import re

from tests.release import interface
from tests.release.superset import lacking
from tests.release.world import read

# These fields keep their place and type, and any value will do.
FOR_PEOPLE = {"message", "hint", "fix", "summary", "details", "description"}
CHOSEN_BY_AWS = {"zone", "createdAt"}
GROWING = {"passed", "userData", "UserData"}  # with each new check of `doctor`, and each new label


def test_exit_statuses_and_json_keep_their_fields_and_values(world):
    world.restore("edited")
    today, released = map(without_arn_digest, (interface.outputs(world), read("edited/outputs.yaml")))
    drop_guessed_metadata_options(released)
    assert not lacking(today, world.renamed(released), FOR_PEOPLE | CHOSEN_BY_AWS | GROWING)


def drop_guessed_metadata_options(released):
    """The release gave IMDSv1 to a group that set no options and had no node, which was a wrong result."""
    (group,) = released["migrate --region us-east-1 --group configured --yes"]["json"]["groups"]
    fields = group["changes"][0]["fields"]
    fields[:] = [each for each in fields if not each["field"].startswith("MetadataOptions.")]


def without_arn_digest(outputs):
    """A migrated group's template is named after its launch configuration's ARN, which AWS chooses."""
    return json.loads(re.sub(r"configured-[0-9a-f]{8}", "configured", json.dumps(outputs)))


def test_commands_and_flags_take_what_they_took():
    today, released = interface.commands(), read("commands.yaml")
    assert not lacking(today, released)
    added = [(name, flag) for name in released for flag in today[name].keys() - released[name].keys()]
    assert all("optional" in today[name][flag] for name, flag in added)


def test_metrics_keep_their_names_types_and_labels():
    assert not lacking(interface.metrics(), read("metrics.yaml"))


def test_a_program_that_uses_every_public_name_still_runs(world):
    interface.run_program(world)
    assert world.yard.writes("RunInstances") and world.yard.writes("TerminateInstances")
