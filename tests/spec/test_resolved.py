"""The resolved form, from files and from the API server's objects."""

import subprocess
import sys

import pytest
import yaml

from nodeyard.errors import SpecError
from nodeyard.spec import Duration, Rollout, load, resolve
from tests.spec.builders import cluster, loaded, pool, template

SECRET = {"secret": {"name": "join", "namespace": "capi"}}


def test_maps_merge_lists_replace_and_null_unsets():
    shared = template(
        keyName="ops",
        disk={"sizeGiB": 50, "iops": 4000},
        bootstrap={
            "preCommands": ["a", "b"],
            "userDataFrom": SECRET,
            "kubeletConfig": {"a": {"b": 1, "c": 2}},
        },
    )
    overlay = {
        "keyName": None,
        "disk": {"sizeGiB": 200},
        "bootstrap": {
            "preCommands": ["c"],
            "userDataFrom": {"secret": {"key": "other"}},
            "kubeletConfig": {"a": {"b": None, "d": 3}},
        },
    }
    own, plain = loaded(
        cluster(), shared, pool("a", overlay, templateRef="base"), pool("b", templateRef="base")
    ).pools
    assert (own.node.key_name, own.node.disk.size_gib, own.node.disk.iops) == (None, 200, 4000)
    assert own.node.bootstrap.pre_commands == ("c",)
    assert own.node.bootstrap.kubelet_config == {"a": {"c": 2, "d": 3}}
    assert own.node.bootstrap.user_data_from.secret.model_dump() == {**SECRET["secret"], "key": "other"}
    assert (plain.node.key_name, plain.node.disk.size_gib) == ("ops", 50)


def test_a_pool_takes_its_defaults_from_its_cluster():
    parts = (
        cluster(eksName="Prod_1", kubernetesVersion="1.33", tags={"a": "1", "b": "1"}),
        pool(tags={"b": "2"}),
    )
    (found,) = loaded(*parts).clusters
    assert (found.name, found.resource_name, found.pools[0].cluster_name) == ("Prod_1", "demo", "Prod_1")
    assert found.discovery_tag == ("nodeyard.dev/discovery/Prod_1", "Prod_1")
    assert (found.pools[0].tags, found.pools[0].kubernetes_version) == ({"a": "1", "b": "2"}, "1.33")


@pytest.mark.parametrize(
    ("ami", "family"),
    [
        ({}, "AL2023"),
        ({"family": "ubuntu"}, "Ubuntu"),
        ({"type": "AL2_x86_64_GPU"}, "AL2"),
        ({"type": "WINDOWS_FULL_2022_x86_64"}, "Windows2022"),
    ],
)
def test_the_family_follows_the_ami_type(ami, family):
    assert loaded(cluster(), pool(node={"ami": ami})).pools[0].family == family


@pytest.mark.parametrize(
    ("pool_type", "bootstrap", "keeps"),
    [
        ("AutoScaling", {"userDataFrom": SECRET}, True),
        ("AutoScaling", {"userDataFrom": SECRET, "onUserDataChange": "Roll"}, False),
        ("AutoScaling", {"userData": "a"}, False),
        ("Machines", {"userData": "a", "onUserDataChange": "Keep"}, True),
        ("Managed", {"userDataFrom": SECRET}, False),
    ],
)
def test_when_new_user_data_keeps_the_nodes(pool_type, bootstrap, keeps):
    assert (
        loaded(cluster(), pool(type=pool_type, node={"bootstrap": bootstrap})).pools[0].keeps_user_data
        is keeps
    )


def test_a_user_data_file_is_found_beside_the_file_that_names_it(tmp_path):
    (tmp_path / "shared").mkdir()
    (tmp_path / "shared/base.yaml").write_text(
        yaml.safe_dump(template(bootstrap={"userDataFrom": {"file": "join.sh"}}))
    )
    (tmp_path / "pools.yaml").write_text(yaml.safe_dump_all([cluster(), pool(templateRef="base")]))
    with pytest.raises(
        SpecError, match=r"base\.yaml:\d+: spec\.bootstrap\.userDataFrom\.file: .* cannot be read"
    ):
        load(tmp_path)
    (tmp_path / "shared/join.sh").write_bytes(b"")
    with pytest.raises(SpecError, match="is empty"):
        load(tmp_path)
    (tmp_path / "shared/join.sh").write_bytes(b"token\xff\r\n")
    spec = load(tmp_path)
    assert spec.pools[0].sourced_user_data == b"token\xff\r\n"
    assert "token\\xff" not in repr(spec)


def test_rollout_limits_round_towards_safety_but_never_stall():
    rollout = Rollout(max_surge="25%", max_unavailable="25%")
    assert [(rollout.surge(size), rollout.unavailable(size)) for size in (0, 1, 4, 7)] == [
        (0, 0),
        (1, 0),
        (1, 1),
        (2, 1),
    ]
    assert Rollout(max_surge=0, max_unavailable="10%").unavailable(3) == 1


@pytest.mark.parametrize(("text", "seconds"), [("0", 0), ("500ms", 0.5), ("1.5m", 90), ("1h30m5s", 5405)])
def test_durations(text, seconds):
    assert Duration(text).seconds == seconds


def test_selecting_narrows_but_remembers_what_was_declared():
    spec = loaded(
        cluster(),
        cluster("prod"),
        *(pool(name, cluster=owner) for owner, name in [("demo", "web"), ("prod", "web"), ("prod", "db")]),
    )
    assert [(each.cluster_name, each.name) for each in spec.select(pool="web").pools] == [
        ("demo", "web"),
        ("prod", "web"),
    ]
    (narrowed,) = spec.select(pool="db").clusters
    assert (narrowed.narrowed, narrowed.declared) == (True, {"web", "db"})
    (whole,) = spec.select(cluster="prod").clusters
    assert (whole.narrowed, len(whole.pools)) == (False, 2)
    with pytest.raises(SpecError, match=r"did you mean prod\?"):
        spec.select(cluster="prd")
    with pytest.raises(SpecError, match="no pool 'db'"):
        spec.select(cluster="demo", pool="db")


def stored(document, day=1):
    metadata = {
        "uid": "1",
        "generation": 2,
        "creationTimestamp": f"2026-01-0{day}T00:00:00Z",
        "labels": {"a": "b"},
    }
    return {**document, "metadata": {**document["metadata"], **metadata}, "status": {"ready": 1}}


def test_a_bad_object_disturbs_no_other_and_is_not_taken_for_deleted():
    objects = [
        cluster(),
        template(keepVersions=0),
        pool("good"),
        pool("bad", fallback=[{"instanceType": "m5.large"}]),
        pool("orphan", templateRef="base"),
        pool("stray", cluster="gone"),
        pool("reader", {"bootstrap": {"userDataFrom": {"file": __file__}}}),
    ]
    spec, found = resolve(map(stored, objects))
    assert [each.name for each in spec.pools] == ["good"]
    assert spec.clusters[0].declared == {"good", "bad", "orphan", "stray", "reader"}
    assert {name: problems[0].field for (_, name), problems in found.items()} == {
        "base": "spec.keepVersions",
        "bad": "spec.fallback",
        "orphan": "spec.templateRef",
        "stray": "spec.cluster",
        "reader": "spec.template.bootstrap.userDataFrom.file",
    }


def test_the_pools_of_a_bad_cluster_say_why_they_wait():
    spec, found = resolve(
        [cluster(), cluster("bad", region="x"), pool("a", cluster="demo"), pool("b", cluster="bad")]
    )
    assert [(each.name, len(each.pools)) for each in spec.clusters] == [("demo", 1)]
    assert "TargetCluster bad is not valid" in found["WorkerPool", "b"][0].message


def test_of_two_objects_that_clash_the_older_wins():
    newer, older = (stored(pool(name, adopt={"name": "old"}), day) for name, day in [("a", 2), ("b", 1)])
    spec, found = resolve([cluster(), newer, older])
    assert ([each.name for each in spec.pools], list(found)) == (["b"], [("WorkerPool", "a")])


def test_the_spec_package_loads_no_aws_client():
    code = "import sys, nodeyard.spec; sys.exit('botocore' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
