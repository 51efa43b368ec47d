"""The Terraform starter under a real OpenTofu, against the sandbox.

`make test-terraform` runs this. Its name keeps it out of `make test`.
"""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.programs import program

STARTER = Path(__file__).parents[2] / "terraform"
CLUSTERS = ("demo", "staging")


@pytest.fixture
def example(tmp_path):
    return Path(shutil.copytree(STARTER, tmp_path / "terraform")) / "examples/two-clusters"


@pytest.fixture
def tofu(tmp_path, sandbox):
    """Runs OpenTofu with the installed provider as its only source, so that it downloads nothing."""
    binary, mirror = program("tofu"), tmp_path / "mirror"
    (provider,) = (binary.parent.parent / "plugins").glob("*/hashicorp")
    mirror.mkdir()
    settings = tmp_path / "tofurc"
    settings.write_text(
        f'provider_installation {{\n  filesystem_mirror {{\n    path = "{mirror}"\n  }}\n}}\n'
    )
    environment = {**os.environ, "TF_CLI_CONFIG_FILE": str(settings), "TF_IN_AUTOMATION": "1"}

    def run(folder, *args, status=0):
        command = [binary, args[0], "-no-color", *args[1:]]
        done = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, text=True, timeout=600
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    # A mirror is laid out by registry. The package is filed under Terraform's, and tofu looks under its own.
    (tmp_path / "probe").mkdir()
    shutil.copy(STARTER / "modules/cluster/versions.tf", tmp_path / "probe")
    registry = run(tmp_path / "probe", "providers").partition("provider[")[2].partition("/")[0]
    shutil.copytree(provider, mirror / registry / "hashicorp", copy_function=os.symlink)
    return run


def attached_policies(aws, role):
    attached = aws.iam.list_attached_role_policies(RoleName=role)["AttachedPolicies"]
    return [
        aws.iam.get_policy_version(PolicyArn=arn, VersionId="v1")["PolicyVersion"]["Document"]
        for arn in sorted(each["PolicyArn"] for each in attached)
    ]


def test_the_example_prepares_two_clusters_for_doctor_and_apply(tofu, example, yard, aws):
    spec = example / "spec.yaml"
    tofu(example.parents[1], "fmt", "-check", "-diff", "-recursive")
    tofu(example, "init")
    tofu(example, "validate")
    assert "has no role demo-nodeyard-node" in yard.cli("doctor", spec, "--no-kubernetes", status=1).out
    tofu(example, "apply", "-auto-approve")

    outputs = json.loads(tofu(example, "output", "-json", "clusters"))
    for name in CLUSTERS:
        generated = yard.cli(
            "iam-policy", spec, "--cluster", name, "--operator", "--doctor", "-o", "json"
        ).json
        assert attached_policies(aws, f"{name}-nodeyard-operator") == generated
        summary = yard.cli("doctor", spec, "--no-kubernetes", "--cluster", name, "-o", "json").json["summary"]
        assert summary["warning"] == summary["failed"] == summary["unchecked"] == 0
        yard.cli("apply", spec, "--cluster", name, "--no-kubernetes", "--yes")
        yard.cluster_name = name
        nodes = yard.instances("general")
        assert nodes
        for node in nodes:
            groups = {each["GroupId"] for each in node["SecurityGroups"]}
            assert [each for each in CLUSTERS if outputs[each]["security_group_id"] in groups] == [name]
    yard.cli("plan", spec, "--no-kubernetes", "--check")

    events = {
        "EC2 Spot Instance Interruption Warning": "aws.ec2",
        "EC2 Instance-terminate Lifecycle Action": "aws.autoscaling",
    }
    for kind, source in events.items():
        aws.events.put_events(Entries=[{"Source": source, "DetailType": kind, "Detail": "{}"}])
    for name in CLUSTERS:
        queue = aws.sqs.get_queue_url(QueueName=outputs[name]["interruption_queue"])["QueueUrl"]
        messages = aws.sqs.receive_message(QueueUrl=queue, MaxNumberOfMessages=10)["Messages"]
        assert sorted(json.loads(each["Body"])["detail-type"] for each in messages) == sorted(events)

    shutil.copy(example / "demo.policy.json", example / "staging.policy.json")
    assert "Run nodeyard iam-policy again" in " ".join(tofu(example, "plan", status=1).split())


def test_a_policy_printed_as_terraform_holds_the_same_text(tofu, tmp_path, yard):
    selector = {"tags": {"role": '${file("x")} %{ if } "é'}}
    yard.pool(template={"securityGroups": [selector], "disk": {"kmsKeyId": "alias/nodes"}})
    flags = ("iam-policy", "--account", "123456789012", "-o")
    folder = tmp_path / "printed"
    folder.mkdir()
    shutil.copy(STARTER / "modules/cluster/versions.tf", folder)
    (folder / "policy.tf").write_text(yard.run(*flags, "terraform").out)
    tofu(folder, "init")
    tofu(folder, "plan", "-out=plan")
    planned = json.loads(tofu(folder, "show", "-json", "plan"))["planned_values"]["root_module"]["resources"]
    assert [json.loads(each["values"]["policy"]) for each in planned] == yard.run(*flags, "json").json
