"""The file that `plan --out` writes, and the flags that it carries to `apply`."""

import json
import stat

import pytest


@pytest.fixture
def saved(tmp_path):
    return tmp_path / "plan.json"


@pytest.mark.parametrize("way", ["by name", "by a link", "in a folder", "user data", "kubeconfig"])
def test_no_input_is_overwritten(yard, tmp_path, way):
    script, link, kubeconfig = (tmp_path / name for name in ("join.sh", "link", "kubeconfig"))
    script.write_text("#!/bin/sh\n")
    kubeconfig.write_text("kind: Config\n")
    link.symlink_to(yard.file)
    yard.pool(template={"bootstrap": {"userDataFrom": {"file": "join.sh"}}})
    yard.write()
    out = {"by a link": link, "user data": script, "kubeconfig": kubeconfig}.get(way, yard.file)
    before = out.read_bytes()
    source = tmp_path if way == "in a folder" else yard.file
    message = yard.cli("plan", source, "--kubeconfig", kubeconfig, "--out", out, status=2).err
    assert "--out" in message and out.name in message
    assert out.read_bytes() == before


@pytest.mark.parametrize("mistake", [{"size": {"max": -1}}, {"subnets": [{"name": "nowhere"}]}])
def test_a_plan_that_fails_leaves_no_earlier_one_to_be_applied(yard, saved, mistake):
    yard.pool()
    yard.run("plan", "--out", saved)
    yard.edit(**mistake)
    yard.run("plan", "--out", saved, status=2)
    assert not saved.exists()


def test_a_private_file_stays_private(yard, saved):
    yard.pool()
    saved.touch(0o600)
    for _ in range(2):
        yard.run("plan", "--out", saved)
        assert stat.S_IMODE(saved.stat().st_mode) == 0o600
        assert json.loads(saved.read_text())["kind"] == "Plan"


def test_a_plan_for_one_pool_is_applied_to_that_pool(yard, saved):
    yard.pool(nodes=1)
    yard.pool(name="other", nodes=1)
    yard.run("plan", "--pool", "web", "--out", saved)
    assert "demo/other" in yard.run("apply", "--plan", saved, "--pool", "other", status=1).err
    yard.run("apply", "--plan", saved)
    assert yard.instances("web") and not yard.templates("other")
