"""What scripts rely on. The recording and the tests both read it this way, each from its own nodeyard."""

import runpy
import time
from enum import EnumType

import typer
from prometheus_client.metrics import MetricWrapperBase

from nodeyard.cli.app import app
from nodeyard.operator import telemetry
from tests.release.world import RECORDED

_AT_ONCE = ("--no-kubernetes", "--yes")

# In order, on the world `edited`. A name that ends in .yaml is a file of that folder.
RUNS = (
    ("validate", "spec.yaml"),
    ("validate", "invalid.yaml"),
    ("plan", "spec.yaml", "--no-kubernetes", "--check", "--pool", "machines"),
    ("plan", "spec.yaml", "--no-kubernetes", "--pool", "spot-share"),
    ("status", "spec.yaml", "--no-kubernetes", "--pool", "machines"),
    ("status", "before.yaml", "--no-kubernetes", "--pool", "managed"),
    ("history", "before.yaml", "--no-kubernetes", "--pool", "machines"),
    ("render", "spec.yaml", "--no-kubernetes", "--pool", "group"),
    ("render", "spec.yaml", "--no-kubernetes", "--pool", "group", "--user-data"),
    ("doctor", "before.yaml", "--no-kubernetes", "--pool", "group"),
    ("migrate", "--region", "us-east-1", "--group", "configured", "--yes"),
    ("apply", "spec.yaml", *_AT_ONCE, "--pool", "machines"),
    ("rollback", "spec.yaml", *_AT_ONCE, "--pool", "machines", "--to", "1"),
    ("roll", "spec.yaml", *_AT_ONCE, "--pool", "machines"),
    ("detach", "before.yaml", *_AT_ONCE, "--pool", "group"),
    ("destroy", "before.yaml", *_AT_ONCE, "--pool", "pruned"),
)


def outputs(world):
    """The exit status and the JSON of each command that has any."""
    _add_group_to_migrate(world.yard.aws)
    found = {}
    for words in RUNS:
        arguments = (world.folder / word if word.endswith(".yaml") else word for word in words)
        outcome = world.yard.cli(*arguments, "-o", "json", status=None)
        outcome.out = outcome.out.replace(f"{world.folder}/", "")
        found[" ".join(words)] = {"status": outcome.status, "json": outcome.json}
        world.clock.sleep(60)
    return found


def _add_group_to_migrate(aws):
    (like,) = aws.autoscaling.describe_auto_scaling_groups(AutoScalingGroupNames=["old-group"])[
        "AutoScalingGroups"
    ]
    image = aws.ssm.get_parameter(Name="/prod/image")["Parameter"]["Value"]
    named = {"LaunchConfigurationName": "configured"}
    aws.autoscaling.create_launch_configuration(ImageId=image, InstanceType="m5.large", **named)
    aws.autoscaling.create_auto_scaling_group(
        AutoScalingGroupName="configured",
        MinSize=0,
        MaxSize=1,
        VPCZoneIdentifier=like["VPCZoneIdentifier"],
        **named,
    )


def commands(command=None, name="nodeyard"):
    """For each command, how each of its flags and arguments may be written."""
    command = command or typer.main.get_command(app)
    found = {name: {spelling: _shape(each) for each in command.params for spelling in _spellings(each)}}
    for word, each in getattr(command, "commands", {}).items():
        found |= commands(each, f"{name} {word}")
    return found


def _spellings(parameter):
    if parameter.param_type_name == "argument":
        return ["argument"]
    return [*parameter.opts, *parameter.secondary_opts]


def _shape(parameter):
    """What a caller may do. A later command may allow more, and never less."""
    kind = parameter.type_descriptor.annotation
    choices = kind if isinstance(kind, EnumType) else ()
    allowed = {
        "bare" if getattr(parameter, "is_flag", False) else "value": True,
        "optional": not parameter.required,
        "many": parameter.multiple or parameter.nargs == -1,
        **{each.value: True for each in choices},
    }
    return [word for word, is_allowed in allowed.items() if is_allowed]


def metrics():
    """From their definitions, since a metric shows no labels until it has a sample."""
    found = (each for each in vars(telemetry).values() if isinstance(each, MetricWrapperBase))
    return {each._name: {"type": each._type, "labels": list(each._labelnames)} for each in found}


def run_program(world):
    world.restore()
    world.sandbox.now = time.time  # the Python interface has no clock to inject
    return runpy.run_path(str(RECORDED / "program.py"))
