"""Which nodes go first."""

from collections import Counter
from dataclasses import replace

from nodeyard.planning.disruption.removal_order import for_replacement, for_scale_in
from nodeyard.spec import WorkerPoolSpec
from tests.planning.disruption.builders import ids, member, members


def spec(**fields):
    return WorkerPoolSpec.model_validate({"type": "Machines", "size": {"min": 0, "max": 9}, **fields})


def test_a_replacement_takes_the_draining_then_the_unready_then_the_oldest():
    pool = [
        member("young"),
        member("old", age=9),
        member("unready", ready=False),
        member("begun", draining=True),
    ]
    assert ids(for_replacement(pool)) == ["begun", "unready", "old", "young"]


def test_a_scale_in_takes_the_unready_then_the_draining_then_the_outdated():
    pool = [
        member("old", age=9),
        member("outdated", outdated="another image"),
        member("begun", draining=True),
        member("unready", ready=False),
    ]
    assert ids(for_scale_in(pool, 4, spec())) == ["unready", "begun", "outdated", "old"]


def test_later_fallback_entries_go_first_unless_a_priority_says_otherwise():
    pool = [member("first", entry=0, age=9), member("second", entry=1)]
    entries = [{"instanceType": "m5.large"}, {"instanceType": "m6a.large"}]
    assert ids(for_scale_in(pool, 1, spec(fallback=entries))) == ["second"]
    entries[0]["deletionPriority"] = 5
    assert ids(for_scale_in(pool, 1, spec(fallback=entries))) == ["first"]


def test_a_scale_in_evens_out_the_zones_before_it_goes_by_age():
    pool = [*members("a", 4, zone="a"), member("b", zone="b", age=99), member("c", zone="c", age=99)]
    assert ids(for_scale_in(pool, 3, spec())) == ["a0", "a1", "a2"]
    assert ids(for_scale_in(pool, 3, spec(scaleInOrder="Newest"))) == ["a3", "a2", "a1"]


def test_a_scale_in_keeps_the_spot_share():
    pool = [*members("spot", 4, spot=True), member("base", age=99)]
    chosen = for_scale_in(pool, 3, spec(mix={"onDemandBase": 1, "onDemandPercent": 0}))
    assert Counter(each.instance.spot for each in chosen) == {True: 3}


def test_a_random_order_is_the_same_on_every_pass():
    pool, random = members("node", 8), spec(scaleInOrder="Random")
    assert for_scale_in(pool, 4, random) == for_scale_in(pool[::-1], 4, random) != pool[:4]


def test_no_surplus_removes_nothing():
    assert for_scale_in(members("node", 3), -1, spec()) == []


def test_protected_nodes_go_last():
    pool = [member("protected", age=9, outdated="another image", protection="a pod"), member("young")]
    assert ids(for_replacement(pool)) == ids(for_scale_in(pool, 2, spec())) == ["young", "protected"]


def test_a_zones_only_node_stays_for_its_volumes_while_it_starts_but_not_when_it_is_down():
    def with_volume(each):
        return replace(each, ready=False, node=replace(each.node, volumes_attached=("vol-1",)))

    idle = member("idle", zone="b")
    assert ids(for_scale_in([with_volume(member("starting")), idle], 1, spec())) == ["idle"]
    assert ids(for_scale_in([with_volume(member("down", ready=False)), idle], 1, spec())) == ["down"]


def test_a_node_that_has_not_joined_goes_before_one_that_takes_pods_but_is_not_usable_yet():
    joined = replace(member("joined", age=9), ready=False)
    booting = replace(member("booting", ready=False), node=None)
    assert ids(for_scale_in([joined, booting], 1, spec())) == ["booting"]
