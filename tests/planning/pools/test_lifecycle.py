"""Each pool type from creation to destruction, through the command line."""

import pytest

from tests.support.edits import each_type
from tests.support.yard import POOL_TYPES, tags_of

pytestmark = pytest.mark.wire


@each_type
def test_create_edit_resize_prune_and_destroy(yard, pool_type):
    yard.pool(pool_type)
    yard.pool(pool_type, "spare", nodes=1)
    yard.run("plan", "--check", status=3)
    assert not yard.writes()
    yard.apply()
    first = yard.instance_ids()
    assert len(first) == 2

    yard.edit(template={"disk": {"sizeGiB": 80}})
    assert "2 nodes replaced" in yard.apply().out
    assert len(yard.instance_ids()) == 2
    assert not first & yard.instance_ids()
    assert [version["VersionDescription"].split(" [")[0] for version in yard.versions()] == [
        "first version",
        "changed disks",
    ]

    for size in (4, 1):
        yard.edit(size={"desired": size})
        yard.apply()
        assert len(yard.instances()) == size

    del yard.pools["spare"]
    assert "not in the spec: pool spare" in yard.apply().out
    assert yard.instances("spare")
    yard.apply("--prune")
    assert yard.is_gone("spare")
    assert len(yard.instances()) == 1

    yard.run("destroy")
    assert yard.is_gone()
    assert "No changes" in yard.run("destroy").out


@each_type
def test_a_tag_edit_replaces_no_node(yard, pool_type):
    yard.pool(pool_type, tags={"team": "a", "old": "x"})
    yard.apply()
    before = yard.instance_ids()
    yard.edit(tags={"team": "b", "old": None})
    yard.apply()
    assert yard.instance_ids() == before
    assert [(tags_of(each)["team"], "old" in tags_of(each)) for each in yard.instances()] == [
        ("b", False)
    ] * 2


@pytest.mark.parametrize(
    ("old", "new"), [(old, new) for old in POOL_TYPES for new in POOL_TYPES if old != new]
)
def test_a_pool_changes_its_type(yard, old, new):
    yard.pool(old)
    yard.apply()
    before = yard.instance_ids()
    yard.pool(new)
    assert f"type: {old} -> {new}" in yard.apply().out
    assert len(yard.instance_ids() - before) == len(yard.instances()) == 2
    assert len(yard.nodegroups()) == (new == "Managed")
    assert len(yard.scaling_groups()) == (new != "Machines")
