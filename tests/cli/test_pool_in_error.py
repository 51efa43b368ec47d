"""A pool that AWS shows to be wrong is reported by name, and the other pools go on."""

import os
import time

import pytest

import nodeyard
from nodeyard.cli import terminal
from tests.support.edits import each_type
from tests.support.specs import small_pool, write_spec

NOWHERE = [{"name": "nowhere"}]


def by_name(pools):
    return {pool["name"]: pool for pool in pools}


@each_type
def test_a_healthy_pool_grows_beside_one_whose_subnet_matches_nothing(yard, pool_type):
    yard.pool(pool_type, nodes=1)
    yard.pool(pool_type, "bad", nodes=1)
    yard.run("apply")
    before = yard.instance_ids("bad")
    yard.edit(size={"desired": 2})
    yard.edit("bad", subnets=NOWHERE, size={"desired": 3})

    planned = by_name(yard.run("plan", "-o", "json", status=2).json["clusters"][0]["pools"])
    assert planned["web"]["changes"] and not planned["web"]["error"]
    assert planned["bad"]["error"]["reason"] == "InvalidSpec"

    applied = yard.run("apply", status=2)
    assert "1 pool done; 1 pool did not finish." in applied.out
    assert "pool bad: no subnet" in applied.err and '{"name": "nowhere"}' in applied.err
    assert (len(yard.instances()), yard.instance_ids("bad")) == (2, before)

    shown = by_name(yard.run("status", "-o", "json", status=2).json["pools"])
    assert (shown["web"]["ready"], shown["bad"]["error"]["reason"]) == (2, "InvalidSpec")


def test_a_healthy_pool_grows_beside_one_whose_image_is_deregistered(yard, aws):
    yard.pool(nodes=1)
    image = aws.ec2.register_image(Name="own", RootDeviceName="/dev/xvda")["ImageId"]
    yard.pool(name="bad", nodes=1, template={"ami": {"id": image, "family": "AL2023"}})
    yard.run("apply")
    aws.ec2.deregister_image(ImageId=image)
    yard.edit(size={"desired": 2})
    assert f"image {image} does not exist" in yard.run("apply", status=2).err
    assert len(yard.instances()) == 2


def test_each_problem_has_a_line_that_starts_with_its_place(yard):
    yard.pool(name="a", subnets=NOWHERE, template={"role": "nobody"})
    yard.pool(name="b", subnets=NOWHERE)
    lines = yard.run("plan", status=2).err.splitlines()
    assert [line.startswith(f"error: {yard.file}:") for line in lines] == [True] * 3


def test_a_renamed_pool_is_not_pruned_while_its_successor_is_in_error(yard):
    yard.pool(name="old")
    yard.run("apply")
    yard.pools.clear()
    yard.pool(name="new", subnets=NOWHERE)
    assert "not pruned while pool new" in yard.run("apply", "--prune", status=2).err
    assert len(yard.instances("old")) == 2


def test_a_program_gets_every_pools_problems_after_the_others_are_done(yard):
    yard.sandbox.now = time.time  # This interface has no clock to inject.
    yard.pool(nodes=0)
    for name in ("a", "b"):
        yard.pool(name=name, subnets=[{"name": name}])
    for command in (nodeyard.plan, nodeyard.apply):
        with pytest.raises(nodeyard.SpecError) as raised:
            command(nodeyard.load(yard.write()), kubernetes=False)
        assert len(raised.value.problems) == 2
    assert yard.scaling_groups()


def with_another_cluster(yard, tmp_path, name, **cluster):
    """The arguments for a spec of the yard's pool and of one pool in another cluster, which comes first."""
    yard.pool(nodes=1, cluster="demo")
    pools = {"far": small_pool("AutoScaling", name, 1, cluster=name)}
    other = write_spec(tmp_path / "other.yaml", name, {"region": "us-east-1", **cluster}, pools)
    return [other, yard.write(), "--no-kubernetes"]


def test_a_missing_cluster_fails_only_its_own_pools(yard, tmp_path):
    spec = with_another_cluster(yard, tmp_path, "absent")
    planned = yard.cli("plan", *spec, status=2)
    assert "1 pool cannot be applied" in planned.out and "+ create" in planned.out
    assert planned.err.count("no EKS cluster absent") == 1

    results = yard.cli("apply", *spec, "--yes", "-o", "json", status=2).json["results"]
    assert {each["pool"]: each["done"] for each in results} == {"absent/far": False, "demo/web": True}
    shown = by_name(yard.cli("status", *spec, "-o", "json", status=2).json["pools"])
    assert (shown["web"]["ready"], shown["far"]["error"]["reason"]) == (1, "InvalidSpec")

    yard.cli("destroy", *spec, "--yes", status=2)
    assert not yard.instances()


def test_a_cluster_that_cannot_be_listed_fails_only_its_own_pools(yard, tmp_path):
    spec = with_another_cluster(yard, tmp_path, "staging")
    yard.sandbox.inject("error", operation="ListNodegroups", code="AccessDeniedException", times=1)
    assert "1 pool done; 1 pool did not finish." in yard.cli("apply", *spec, "--yes", status=1).out


def test_credentials_for_another_account_still_stop_every_cluster(yard, tmp_path):
    spec = with_another_cluster(yard, tmp_path, "staging", accountId="210987654321")
    assert "is for account 210987654321" in yard.cli("apply", *spec, "--yes", status=1).err
    assert not yard.writes()


def with_a_namesake(yard, tmp_path, **fields):
    """The arguments for a spec with a cluster demo and a pool web in each of two Regions."""
    yard.pool(nodes=1, cluster="demo")
    cluster = {"region": "eu-west-1", "eksName": "demo"}
    pools = {"web": small_pool("AutoScaling", "demo", 1, cluster="demo-eu", **fields)}
    return write_spec(tmp_path / "europe.yaml", "demo-eu", cluster, pools), yard.write(), "--no-kubernetes"


def test_pools_of_one_name_in_clusters_of_one_name_are_told_apart(yard, tmp_path):
    spec, saved = with_a_namesake(yard, tmp_path), tmp_path / "plan.json"
    yard.cli("sandbox", "seed", spec[0])
    yard.cli("plan", *spec, "--out", saved)
    applied = yard.cli("apply", *spec, "--plan", saved)
    assert "2 pools done." in applied.out and "demo/web (demo-eu): done" in applied.err
    yard.cli("status", *spec, "--check")

    spec = with_a_namesake(yard, tmp_path, subnets=NOWHERE)
    for command in (["plan"], ["status"], ["apply", "--yes"]):
        assert "no subnet" in yard.cli(*command, *spec, status=2).err


def test_a_plan_in_a_file_has_its_errors_and_a_screen_shows_them_once(yard, monkeypatch):
    yard.pool(subnets=NOWHERE)
    assert "no subnet" in yard.run("plan", status=2).out
    monkeypatch.setattr(terminal, "screen", lambda stderr=False: os.terminal_size((500, 50)))
    shown = yard.run("plan", status=2)
    assert shown.text.count("no subnet") == 1 and "cannot be planned" in shown.out
