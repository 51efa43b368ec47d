"""OpenTofu with the AWS provider, managing a twin of each of nodeyard's groups and templates."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from botocore import xform_name

from bench.rig import CLUSTER
from tests.support.programs import program

_PROVIDERS = {"terraform": {"required_providers": {"aws": {"source": "hashicorp/aws"}}}}
_RENAMED = {"SecurityGroupIds": "vpc_security_group_ids"}


def _tags(tags):
    """Without nodeyard's prefix, or it would take the twins for its own."""
    return {tag["Key"].replace("nodeyard:", "twin:"): tag["Value"] for tag in tags}


def _arguments(value):
    """EC2's launch template data, as the provider spells it."""
    if isinstance(value, list):
        return [_arguments(item) for item in value]
    if isinstance(value, dict):
        return {
            _RENAMED.get(key) or xform_name(key): _tags(item) if key == "Tags" else _arguments(item)
            for key, item in value.items()
        }
    return value


def configuration(rig):
    """Read from the pools that nodeyard has made, so that the two cannot differ."""
    ours = [{"Name": "tag:nodeyard:cluster", "Values": [CLUSTER]}]
    versions = rig.ec2.get_paginator("describe_launch_template_versions").paginate(Versions=["$Latest"])
    data = {each["LaunchTemplateId"]: each for each in versions.search("LaunchTemplateVersions")}
    pages = rig.autoscaling.get_paginator("describe_auto_scaling_groups").paginate(Filters=ours)
    templates, groups = {}, {}
    for group in pages.search("AutoScalingGroups"):
        name, tags = f"twin-{group['AutoScalingGroupName']}", _tags(group["Tags"])
        launch = data[group["LaunchTemplate"]["LaunchTemplateId"]]["LaunchTemplateData"]
        templates[name] = {"name": name, "tags": tags, **_arguments(launch)}
        groups[name] = {
            "name": name,
            "min_size": group["MinSize"],
            "max_size": group["MaxSize"],
            "desired_capacity": group["DesiredCapacity"],
            "vpc_zone_identifier": group["VPCZoneIdentifier"].split(","),
            "suspended_processes": [each["ProcessName"] for each in group["SuspendedProcesses"]],
            "launch_template": {
                "id": f"${{aws_launch_template.{name}.id}}",
                "version": f"${{aws_launch_template.{name}.latest_version}}",
            },
            "tag": [
                {"key": key, "value": value, "propagate_at_launch": original["PropagateAtLaunch"]}
                for (key, value), original in zip(tags.items(), group["Tags"], strict=True)
            ],
        }
    return _PROVIDERS | {"resource": {"aws_launch_template": templates, "aws_autoscaling_group": groups}}


class Twins:
    def __init__(self, rig):
        self._rig = rig
        self._folder = Path(tempfile.mkdtemp(dir=rig.folder))
        binary, mirror, settings = program("tofu"), self._folder / "mirror", self._folder / "tofurc"
        self._tofu = [binary, f"-chdir={self._folder}"]
        self._environment = {"TF_CLI_CONFIG_FILE": str(settings), "TF_IN_AUTOMATION": "1"}
        mirror.mkdir()
        settings.write_text(f'provider_installation {{\n  filesystem_mirror {{ path = "{mirror}" }}\n}}\n')
        (self._folder / "main.tf.json").write_text(json.dumps(configuration(rig)))
        # The installed provider is the only source, filed under the registry that tofu says it looks in.
        registry = self._prepare("providers").partition("provider[")[2].partition("/")[0]
        (provider,) = (binary.parent.parent / "plugins").glob("*/hashicorp")
        shutil.copytree(provider, mirror / registry / "hashicorp", copy_function=os.symlink)
        self._prepare("init")

    def _prepare(self, command):
        environment = os.environ | self._environment
        return subprocess.check_output([*self._tofu, command, "-no-color"], env=environment, text=True)

    def apply(self):
        """The provider takes 5 s over each template, mostly idle, so it gets more turns than its 10."""
        flags = ("-no-color", "-auto-approve", "-parallelism=32")
        return self._rig.once(*self._tofu, "apply", *flags, **self._environment)

    def plan(self):
        """Fails unless it finds no change."""
        return self._rig.once(*self._tofu, "plan", "-no-color", "-detailed-exitcode", **self._environment)
