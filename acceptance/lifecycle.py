"""One pool's life, from create to destroy. Each step is judged by what EC2 and Kubernetes show afterwards."""

from collections.abc import Callable

from acceptance.pool import Pool, Trial, expect


def lifecycle(pool_type: str) -> Callable[[Trial], str]:
    def test(trial: Trial) -> str:
        pool, clock, times = trial.pool(pool_type, 2), trial.site.clock, []
        for name, step in _STEPS.items():
            began = clock.now()
            trial.begin(name)
            step(pool)
            times.append(f"{name} {clock.now() - began:.0f} s")
        return ", ".join(times)

    return test


def _create(pool: Pool) -> None:
    pool.run("apply")
    _serving(pool, hop_limit=1)


def _empty_plan(pool: Pool) -> None:
    pool.run("plan", "--check")


def _roll(pool: Pool) -> None:
    """The hop limit is an edit that costs nothing, and that EC2 shows on each instance."""
    old = _ids(pool)
    pool.template["metadataService"] = {"hopLimit": 2}
    pool.run("roll")
    expect(old.isdisjoint(_serving(pool, hop_limit=2)), "an old node is still running")
    _empty_plan(pool)


def _scale_in(pool: Pool) -> None:
    old, pool.nodes = _ids(pool), 1
    pool.run("apply")
    expect(_serving(pool, hop_limit=2) < old, "a node was replaced")
    _empty_plan(pool)


def _rollback(pool: Pool) -> None:
    pool.run("rollback")
    _serving(pool, hop_limit=1)


def _destroy(pool: Pool) -> None:
    pool.run("destroy")
    pool.trial.until(
        lambda: not (pool.instances() or pool.scaling_groups() or pool.node_groups() or pool.templates()),
        "the pool's resources to go",
    )


def _ids(pool: Pool) -> set[str]:
    return {each["InstanceId"] for each in pool.instances()}


def _serving(pool: Pool, *, hop_limit: int) -> set[str]:
    """The ids of the pool's instances, once they are as many as asked for, Ready, and of this version."""
    instances = pool.await_instances(pool.nodes)
    limits = {each["MetadataOptions"]["HttpPutResponseHopLimit"] for each in instances}
    expect(limits == {hop_limit}, "an instance runs another version than it should")
    ids = {each["InstanceId"] for each in instances}
    usable = {node.instance_id for node in pool.trial.site.nodes() if node.ready and not node.cordoned}
    expect(ids <= usable, "nodeyard was done, but a node is missing, cordoned or not Ready")
    return ids


_STEPS = {
    "create": _create,
    "empty plan": _empty_plan,
    "roll": _roll,
    "scale-in": _scale_in,
    "rollback": _rollback,
    "destroy": _destroy,
}
