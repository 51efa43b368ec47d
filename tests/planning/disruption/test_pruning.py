"""A pool is pruned only once the pools that may take its pods are usable."""

from tests.support.edits import each_type

EVERY_POOL = "prunes EVERY pool"


def rename(yard, pool_type):
    yard.pool(pool_type, "old", nodes=3)
    yard.apply()
    yard.pools["new"] = yard.pools.pop("old")


@each_type
def test_a_rename_during_a_shortage_keeps_the_old_pool(yard, sandbox, pool_type):
    rename(yard, pool_type)
    before = yard.instance_ids("old")
    sandbox.inject("capacity", available=1)
    for _ in range(2):
        outcome = yard.run("apply", "--prune", status=None)
        assert yard.instance_ids("old") == before
        assert outcome.status != 0
        assert "demo/old: not pruned while pool new" in outcome.err

    sandbox.clear_faults()
    yard.run("apply", "--prune", status=None)  # EKS's failed group may take a run of its own to replace.
    yard.apply("--prune")
    assert (len(yard.instances("old")), len(yard.instances("new"))) == (0, 3)


@each_type
def test_a_rename_never_has_fewer_nodes_than_before(yard, sandbox, pool_type):
    rename(yard, pool_type)
    running = []

    def measure():
        machines = sandbox.machines()
        running.append(sum(each.state == "running" for each in machines))

    measure()
    sandbox.watchers.append(measure)
    yard.apply("--prune")
    assert min(running) == running[0] == running[-1]
    assert not yard.templates("old")


def test_pruning_waits_for_a_pool_that_grows(yard, sandbox):
    yard.pool(name="old")
    yard.pool("Machines", nodes=1)
    yard.apply()
    del yard.pools["old"]
    yard.edit(size={"desired": 3})
    sandbox.inject("capacity")
    assert "pool web (1 of 3 nodes usable)" in yard.run("apply", "--prune", status=4).err
    assert len(yard.instances("old")) == 2


def test_an_empty_pool_is_pruned_whatever_the_others_lack(yard, sandbox):
    yard.pool(name="old", nodes=0)
    yard.apply()
    yard.pools.clear()
    yard.pool()
    sandbox.inject("capacity")
    yard.run("apply", "--prune", status=4)
    assert not yard.templates("old")


def test_a_plan_that_prunes_every_pool_says_so_first_and_last(yard):
    yard.pool(name="a")
    yard.pool(name="b")
    yard.apply()
    del yard.pools["a"]
    assert EVERY_POOL not in yard.run("plan", "--prune").out
    del yard.pools["b"]
    assert EVERY_POOL not in yard.run("plan").out
    lines = yard.run("plan", "--prune").out.splitlines()
    assert EVERY_POOL in lines[1] and EVERY_POOL in lines[-1]
    assert EVERY_POOL in str(yard.run("plan", "--prune", "-o", "json").json["clusters"][0]["notices"])
