"""The state folder, and the `nodeyard sandbox` commands that act on it."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import boto3
import pytest
from typer.testing import CliRunner

from nodeyard.cli.commands.sandbox import app, local_sandbox
from nodeyard.errors import NodeyardError, SpecError
from nodeyard.sandbox import Sandbox, store
from nodeyard.sandbox.faults import KINDS


def command(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def ec2(url):
    return boto3.client("ec2", endpoint_url=url)


def create(client, name):
    created = client.create_launch_template(LaunchTemplateName=name, LaunchTemplateData={"KeyName": "ops"})
    return created["LaunchTemplate"]["LaunchTemplateId"]


def made(client):
    found = client.describe_launch_templates(Filters=[{"Name": "launch-template-name", "Values": ["new*"]}])
    return {template["LaunchTemplateId"] for template in found["LaunchTemplates"]}


@contextmanager
def serving_process():
    code = "from nodeyard.cli.commands.sandbox import app; app()"
    arguments = [sys.executable, "-c", code, "serve", "--port", "0"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


def test_two_processes_share_one_world_that_survives_a_kill(monkeypatch):
    monkeypatch.setattr(store, "_RECORDS_PER_SNAPSHOT", 7)
    with local_sandbox() as here, serving_process() as there:
        clients = [ec2(here), ec2(there)]
        with ThreadPoolExecutor(4) as pool:
            ids = set(pool.map(lambda n: create(clients[n % 2], f"new{n}"), range(40)))
        assert len(ids) == 40 and made(clients[0]) == made(clients[1]) == ids
        vpc = clients[1].create_vpc(CidrBlock="10.9.0.0/16")["Vpc"]["VpcId"]
        assert clients[0].describe_vpcs(VpcIds=[vpc])["Vpcs"]
        command("fault", "lag", "--seconds", "0", "--port", there.rpartition(":")[2])
        ids.add(create(clients[1], "newest"))
    with local_sandbox() as url:
        assert made(ec2(url)) == ids
    assert command("fault", "list") == "lag seconds=0.0\n"
    assert command("calls", "--writes").count("ec2:CreateLaunchTemplate ok") == 41


def test_a_record_cut_short_is_dropped(sandbox_dir):
    first = Sandbox(state_dir=sandbox_dir)
    first.inject("shuffle")
    first.inject("lag")
    state = sandbox_dir / "state"
    os.truncate(state, state.stat().st_size - 3)
    Sandbox(state_dir=sandbox_dir).inject("throttle")
    assert [fault["kind"] for fault in Sandbox(state_dir=sandbox_dir).list_faults()] == [
        "shuffle",
        "throttle",
    ]


def test_unreadable_state_says_how_to_recover(sandbox_dir):
    sandbox_dir.mkdir()
    (sandbox_dir / "state").write_text("nonsense")
    with pytest.raises(NodeyardError, match="sandbox reset"):
        command("fault", "list")
    command("reset")
    assert command("fault", "list") == "No faults.\n"


def test_commands_act_on_the_sandbox_that_the_endpoint_names(aws, sandbox, sandbox_dir):
    command("fault", "capacity", "--market", "spot", "--instance-type", "m5.large")
    assert sandbox.list_faults()[0]["instance_type"] == "m5.large"
    command("fault", "clear")
    command("publish-images")
    assert aws.ec2.describe_images(Filters=[{"Name": "name", "Values": ["*v20260201"]}])["Images"]
    (call,) = json.loads(command("calls", "-o", "json", "--clear"))["calls"]
    assert call["params"]["Filters"][0]["Name"] == "name"
    assert (sandbox.list_faults(), sandbox.calls, sandbox_dir.exists()) == ([], [], False)
    with pytest.raises(SpecError, match="no option 'zone'"):
        command("fault", "lag", "--zone", "a")


def test_a_port_that_is_named_must_answer_and_one_that_is_taken_is_reported():
    with Sandbox().serve() as url:
        port = url.rpartition(":")[2]
        with pytest.raises(NodeyardError, match="cannot listen"):
            command("serve", "--port", port)
    with pytest.raises(NodeyardError, match="no sandbox answers"):
        command("reset", "--port", port)


def test_the_command_offers_every_fault_and_option():
    words = command("fault", "--help").replace(",", " ").replace(".", " ").split()
    assert set(KINDS) <= set(words)
    assert {f"--{option.replace('_', '-')}" for options in KINDS.values() for option in options} <= set(words)
