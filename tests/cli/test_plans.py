"""What plan, apply and the offline commands print, and how they exit."""

import base64
import json
import re

import pytest


def test_a_plan_shows_old_and_new_user_data_as_a_diff_and_the_nodes_it_costs(yard):
    yard.pool(template={"bootstrap": {"preCommands": ["echo one"]}})
    yard.pool(name="quiet", nodes=0)
    created = yard.apply("--verbose")
    assert "Ebs: DeleteOnTermination=true, Encrypted=true, Iops=3000" in created.out
    assert "certificateAuthority: <certificate, " in created.out
    assert "demo/web: done" in created.err
    yard.edit(template={"disk": {"sizeGiB": 50}, "bootstrap": {"preCommands": ["echo two"]}})
    lines = [line.strip() for line in yard.run("plan").out.splitlines()]
    assert {"BlockDeviceMappings[/dev/xvda].Ebs.VolumeSize: 20 -> 50", "-echo one", "+echo two"} <= set(lines)
    assert any("differs in disks, user data" in line for line in lines)
    assert lines[-1].endswith("in 1 of 2 pools; 2 nodes replaced.")
    assert not any("quiet" in line for line in lines)
    document = yard.run("plan", "-o", "json", "--check", status=3).json
    assert (document["formatVersion"], document["summary"]["nodesReplaced"]) == (1, 2)


def test_a_difference_in_the_last_line_ending_is_not_an_empty_diff(yard):
    ami = {"family": "Custom", "id": "ami-0123456789abcdef0"}
    yard.pool(nodes=0, template={"ami": ami, "bootstrap": {"userData": "#!/bin/sh"}})
    yard.apply()
    yard.edit(template={"bootstrap": {"userData": "#!/bin/sh\n"}})
    assert "only the last line ending differs" in yard.run("plan").out


def test_a_users_text_steers_neither_the_terminal_nor_the_markdown(yard):
    yard.pool(template={"bootstrap": {"preCommands": ["echo '\x1b[2J [red]'", "````"]}})
    text = yard.run("plan", "--verbose").out
    assert "\\x1b[2J [red]" in text
    markdown = yard.run("plan", "-o", "markdown").out
    assert "\x1b" not in text + markdown
    assert "\n`````diff\n+ create launch template" in markdown
    assert markdown.endswith("\n`````\n\n</details>\n")


def test_markdown_marks_only_the_lines_that_change(yard):
    yard.pool(nodes=0, labels={"tier": "a"})
    yard.apply()
    yard.edit(labels={"tier": "b"})
    block = yard.run("plan", "-o", "markdown").out.partition("```diff")[2]
    marked = [line for line in block.splitlines() if line.startswith(("-", "+"))]
    ours = "nodeyard.dev/capacity-type=on-demand,nodeyard.dev/pool=web"
    assert [(line[0], line.split()[-1]) for line in marked] == [
        ("-", f"--node-labels={ours},tier=a"),
        ("+", f"--node-labels={ours},tier=b"),
    ]


def test_without_a_terminal_or_yes_nothing_is_written(yard, monkeypatch):
    yard.pool()
    assert "pass --yes" in yard.cli("apply", yard.write(), status=2).err
    monkeypatch.setattr("sys.stdin", None)  # as when a pipeline closes it
    assert "pass --yes" in yard.cli("apply", yard.write(), status=2).err
    assert not yard.writes()


def test_one_pools_failure_stops_no_other_and_is_in_the_json(yard):
    yard.pool("Managed", "managed", nodes=1)
    yard.pool(nodes=1)
    yard.sandbox.inject("error", operation="CreateNodegroup", code="AccessDeniedException", status=403)
    outcome = yard.run("apply", "-o", "json", status=1)
    assert {each["pool"]: each["done"] for each in outcome.json["results"]} == {
        "demo/managed": False,
        "demo/web": True,
    }
    assert outcome.err.count("eks:CreateNodegroup denied") == 1


def test_a_time_out_is_unfinished_and_a_rerun_finishes(yard):
    yard.pool("Managed")
    assert "timed out" in yard.run("apply", "--timeout", "200ms", status=4).err
    yard.apply()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("plan", "--pool", "wbe"), "did you mean web"),
        (("plan", "--cluster", "other"), "no cluster 'other'"),
        (("apply", "--pool", "web", "--prune"), "cannot be used with --pool"),
        (("apply", "--timeout", "soon"), "--timeout"),
        (("plan", "--context", "other"), "cannot be used with --kubeconfig or --context"),
        (("history",), "takes one pool"),
    ],
)
def test_flags_that_cannot_work_are_bad_input(yard, arguments, words):
    yard.pool()
    yard.pool(name="other")
    assert words in yard.run(*arguments, status=2).err
    assert not yard.writes()


def test_render_prints_what_apply_sends(yard):
    yard.pool(nodes=0)
    data, script = yard.run("render").json, yard.run("render", "--user-data").out
    assert base64.b64decode(data["UserData"]).decode() == script
    yard.apply()
    assert yard.writes("CreateLaunchTemplate")[0].params["LaunchTemplateData"] == data


def test_the_offline_commands_make_no_call(yard):
    yard.file.write_text(yard.cli("init").out)
    assert "valid: 3 pools in 1 cluster" in yard.cli("validate", yard.file).out
    assert "$schema" in json.loads(yard.cli("schema").out)
    assert yard.cli("--version").out.startswith("nodeyard 0.")
    assert not re.search("--prune +<bool>", yard.cli("apply", "--help").out)
    yard.pool(instanceTyps=["m5.large"], size={"min": 11}, template={"keyName": {"FILL_IN": "a key pair"}})
    outcome = yard.run("validate", "-o", "json", status=2)
    assert len(outcome.json["problems"]) == outcome.err.count("spec.yaml:") == 3
    assert "is still to be filled in (a key pair)" in outcome.err
    assert not yard.sandbox.calls
