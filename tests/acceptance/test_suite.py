"""`make test-aws` against the sandbox and a real API server: its tests, its guards and its clean-up."""

import re
import signal
import tempfile
from pathlib import Path

import boto3
import pytest

from acceptance import command, lifecycle
from acceptance.questions import PROBES
from acceptance.suite import TESTS
from tests.support.yard import Outcome

ACCOUNT = "123456789012"
SETTINGS = {
    "cluster": "demo",
    "region": "us-east-1",
    "role": "staging-node",
    "confirm-account": ACCOUNT,
    "caller-role": f"arn:aws:iam::{ACCOUNT}:role/tester",
}
DETAILS = re.compile(rf"{ACCOUNT}|arn:|demo|staging|tester|us-east|\b(i|lt|sg|ami|subnet|vpc)-[0-9a-f]{{8}}")


@pytest.fixture(scope="module")
def session():
    return boto3.Session("testing", "testing")


@pytest.fixture
def run(sandbox, kubernetes, session, clock, capsys, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    def with_tests(*only, status=0, **settings):
        given = SETTINGS | {"kubeconfig": kubernetes.kubeconfig}
        given |= {name.replace("_", "-"): value for name, value in settings.items()}
        flags = [f"--{name}={value}" for name, value in given.items()] + [f"--only={each}" for each in only]
        outcome = Outcome(command.main(flags, session=session, clock=clock), *capsys.readouterr())
        logs = "".join(each.read_text()[-5000:] for each in tmp_path.glob("*/log"))
        assert outcome.status == status, outcome.text + logs
        assert not DETAILS.search(outcome.out)
        return outcome

    return with_tests


@pytest.fixture
def inventory(aws):
    def take():
        live = [{"Name": "instance-state-name", "Values": ["pending", "running", "shutting-down"]}]
        return [
            aws.ec2.describe_instances(Filters=live)["Reservations"],
            aws.ec2.describe_launch_templates()["LaunchTemplates"],
            aws.autoscaling.describe_auto_scaling_groups()["AutoScalingGroups"],
            aws.autoscaling.describe_launch_configurations()["LaunchConfigurations"],
            aws.eks.list_nodegroups(clusterName="demo")["nodegroups"],
            aws.eks.list_access_entries(clusterName="demo")["accessEntries"],
        ]

    return take


@pytest.mark.slow
def test_every_test_runs_and_the_account_ends_as_it_began(run, inventory, yard, clock):
    yard.pool("Machines", "acceptance-of-somebody-else", nodes=1)
    yard.apply()
    clock.sleep(60)
    before = inventory()
    outcome = run()
    assert inventory() == before
    rows = {
        name: (result, seen) for name, result, seen in re.findall(r"\| (\S+) \| (.*) \| (.*) \|", outcome.out)
    }
    assert [rows[name][0] for name in TESTS] == ["passed"] * 3 + ["answered"] * 10
    assert "an emulator" in outcome.out
    # These are the sandbox's own readings, which the probes have to find.
    assert "went from 2 to 0" in rows["repeated-termination"][1]
    assert "lacks" not in rows["custom-image-labels"][1] + rows["parameters"][1]
    assert rows["releases"][1].count("was accepted") == 2


@pytest.mark.parametrize(
    ("settings", "why"),
    [
        ({"confirm_account": ""}, "set CONFIRM_ACCOUNT"),
        ({"confirm_account": "yes"}, "12 digits"),
        ({"confirm_account": "210987654321"}, "credentials are not for the account"),
        ({"caller_role": "arn:aws:iam::210987654321:role/tester"}, "CALLER_ROLE"),
        ({"role": "legacy-node"}, "a node role of their own"),
        ({"clean_up": "0123456789abcd"}, "names no run"),
    ],
)
def test_it_states_its_cost_and_refuses_before_any_write(run, sandbox, settings, why):
    said = run("machines", status=2, **settings).err
    assert why in said and ACCOUNT not in said
    assert "clean_up" in settings or said.index("US dollars") < said.index("Not started")
    assert not any(call.writes for call in sandbox.calls)
    assert settings.get("confirm_account") not in ("", "yes") or not sandbox.calls


@pytest.mark.slow
def test_a_failure_is_cleaned_up_and_reported_without_its_message(run, inventory, sandbox, monkeypatch):
    before = inventory()
    denial = {"code": "UnauthorizedOperation", "status": 403, "message": f"arn:aws:iam::{ACCOUNT}:user/me"}
    monkeypatch.setitem(
        lifecycle._STEPS,
        "empty plan",
        lambda _: sandbox.inject("error", operation="CreateLaunchTemplateVersion", **denial),
    )
    outcome = run("machines", "tagging-arn", caller_role="", status=1)
    assert "| FAILED | roll: `nodeyard roll` exited with 1 (AccessDenied) |" in outcome.out
    assert "| not probed | it needs CALLER_ROLE |" in outcome.out
    assert inventory() == before


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_a_command_and_a_second_one_does_not_stop_the_clean_up(
    run, inventory, clock, monkeypatch, stop
):
    before, sleep = inventory(), clock.sleep

    def signal_at_every_wait(_):
        monkeypatch.setattr(clock, "sleep", lambda seconds: signal.raise_signal(stop) or sleep(seconds))

    monkeypatch.setitem(lifecycle._STEPS, "empty plan", signal_at_every_wait)
    outcome = run("managed", "machines", status=130)
    assert "| managed | interrupted |" in outcome.out and "| machines | not run |" in outcome.out
    assert "the clean-up goes on" in outcome.err
    assert inventory() == before


@pytest.mark.slow
def test_what_cannot_be_cleaned_up_is_named_and_can_be_removed_later(run, inventory, sandbox, monkeypatch):
    before = inventory()

    def lose_access(_):
        sandbox.inject("error", operation="DescribeInstances", code="UnauthorizedOperation", status=403)

    monkeypatch.setitem(lifecycle._STEPS, "empty plan", lose_access)
    outcome = run("machines", "managed", status=1)
    assert "NOT CLEANED UP" in outcome.out and "| managed | not run |" in outcome.out
    sandbox.clear_faults()
    assert inventory() != before
    left = re.search(r"CLEAN_UP=(\w+)", outcome.err)[1]
    run(clean_up=left, role="demo-node", status=2)
    run(clean_up=left)
    assert inventory() == before


@pytest.mark.slow
@pytest.mark.parametrize(
    ("times", "status", "seen"),
    [(1, 0, "cluster ARN, a tagged node group is denied"), (None, 1, "even with nothing denied")],
)
def test_a_denial_is_an_answer_only_if_the_call_works_without_it(run, sandbox, times, status, seen):
    sandbox.inject(
        "error", operation="CreateNodegroup", code="AccessDeniedException", status=403, times=times
    )
    assert seen in run("tagging-arn", status=status).out


def test_the_docs_list_the_questions_that_are_probed():
    page = (Path(__file__).parents[2] / "docs" / "acceptance.md").read_text()
    questions = page.partition("## Open questions")[2]
    assert re.findall(r"^\| `([a-z-]+)` \|", questions, re.MULTILINE) == list(PROBES)
