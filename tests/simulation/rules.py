"""What must hold. A rule is a function of the world and one kind of event, which yields its violations."""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial

from tests.simulation import control, specs
from tests.simulation.account import POOLS, tags_of
from tests.simulation.events import Exited, FaultsStopped, Terminated, Wrote

_RULES = defaultdict(list)


@dataclass(frozen=True)
class Violation:
    kind: str
    """A few words that a diagnosis can match."""
    pool: str | None
    detail: str
    instance_id: str | None = None

    @property
    def message(self):
        return ": ".join(filter(None, (self.pool, self.kind, self.detail)))


def rule(*kinds):
    def register(check):
        for kind in kinds:
            _RULES[kind].append(check)
        return check

    return register


def violations(world, event):
    return [(check.__name__, found) for check in _RULES[type(event)] for found in check(world, event)]


# No node with pods is terminated undrained.


@rule(Terminated)
def nodes_are_drained_first(world, event):
    if not (event.node and event.node.pods) or event.machine.id in world.cluster.dead:
        return  # No kubelet is left on a dead node to stop its pods.
    # EKS drains the nodes that its own update replaces, and the cluster in memory leaves that out.
    if "node group update" in event.cause or (not event.run and spot_share_was_edited(world, event.pool)):
        return
    # No client can rule out that a Node registers between its last read and its call.
    if event.run and event.machine.id not in event.run.nodes_seen and not event.node.has_started_pods:
        return
    if _follows_an_overtaken_call(world, event):
        return
    by = event.run.name if event.run else f"AWS ({event.cause})"
    yield Violation("undrained", event.pool, f"{by} terminated {event.machine.id} with {event.node.pods}")


def _follows_an_overtaken_call(world, event):
    """Auto Scaling has no conditional write, so a scale-up may land while a resize or a deletion is sent."""
    for each in world.overtaken_calls:
        params = {**each.call.params, **each.call.params.get("scalingConfig", {})}
        if each.pool == event.pool and world.clock.now() - each.at <= 5:
            if event.run and each is event.run.writes[-1]:
                return params.get("ForceDelete") or each.call.operation == "DeleteNodegroup"
            resized = params.keys() & {"MaxSize", "DesiredCapacity", "maxSize", "desiredSize"}
            if resized and "desired and actual capacity" in event.cause:
                return True
    return False


def spot_share_was_edited(world, pool):
    """Whether the user has let AWS replace nodes to reach a spot share, and the pool is yet to settle."""
    settled = max((index for index, run in enumerate(world.runs) if "--check" in run.flags), default=0)
    runs = [run for run in world.runs[settled:] if pool in run.pools]
    markets = {str([run.pools[pool].get(key) for key in ("mix", "capacityType")]) for run in runs}

    def allowed(run):
        plan = run.planner.plan  # a killed run has printed none
        marked = not plan or any(change["undrained"] for change in plan.get(pool, {}).get("changes", ()))
        updated = any(each.pool == pool and "VPCZoneIdentifier" in each.call.params for each in run.writes)
        return "--allow-undrained" in run.flags and marked and updated

    return len(markets) > 1 and any(map(allowed, runs))


@rule(Terminated)
def only_our_instances_are_terminated(world, event):
    if event.machine.id in world.account.foreign_machines:
        yield Violation("foreign", None, f"{event.machine.id} was terminated")


# Workloads stay up.


@rule(Wrote)
def evictions_do_no_harm(world, event):
    """The last replica stays, do-not-disrupt holds, and load balancers are told first."""
    while world.cluster.harm:
        yield Violation("harm", event.pool, f"{event.run.name}: {world.cluster.harm.pop()}")


@rule(Terminated)
def volumes_are_detached_first(world, event):
    if event.run and event.node and event.node.volumes and not event.node.pods:
        yield Violation(
            "undrained", event.pool, f"{event.run.name} terminated {event.machine.id} with volumes"
        )


# No budget is broken.


@rule(Wrote)
def disruption_budgets_hold(world, event):
    if event.call.service != "kubernetes" or _may_force(world, event):
        return
    for name, margin in world.cluster.margins().items():
        if margin < min(0, event.margins_before[name]):
            detail = f"{event.run.name}'s {event.call.operation} left {name} {-margin} short"
            yield Violation("budget broken", event.pool, detail)


def _may_force(world, event):
    forcing = event.run.pools.get(event.pool, {}).get("rollout", {}).get("onBlocked") == "Force"
    return forcing and drain_is_overdue(world, event.nodes_before.get(event.instance_id))


def drain_is_overdue(world, node):
    since = node and node.annotations.get("nodeyard.dev/draining-since")
    return since and world.clock.now() - float(since) >= specs.DRAIN_TIMEOUT


@rule(Wrote)
def max_unavailable_holds(world, event):
    pool, before = event.run.pools.get(event.pool), event.nodes_before.get(event.instance_id)
    if event.call.operation != "mark" or not (pool and before and before.available):
        return
    nodes = world.cluster.view()
    left = [
        each.id for each in world.account.members(event.pool) if each.id in nodes and nodes[each.id].available
    ]
    floor = specs.size_range(pool)[0] - pool["rollout"].get("maxUnavailable", 0)
    if event.instance_id not in left and len(left) < floor:
        detail = f"{event.run.name} cordoned {event.instance_id}, which leaves {len(left)} of {floor}"
        yield Violation("too few nodes", event.pool, detail)


# Exit status 0 means that the pools match the spec and are Ready.


@rule(Exited)
def success_means_well(world, event):
    run = event.run
    if run.status != 0 or run.command not in ("apply", "roll"):
        return
    nodes = world.cluster.view()
    for name in POOLS:
        members = world.account.members(name)
        if _overtaken(world, run, name):
            continue
        if name in run.pools:
            yield from _differences(world, run, name, members, nodes)
        elif members and "--prune" in run.flags:
            yield Violation("not pruned", name, f"{run.name} left {len(members)} instances")


def _overtaken(world, run, pool):
    """Whether somebody else has had the last word since the run began, perhaps after its last look."""
    writers = world.writers_since(run, pool)
    return bool(writers) and writers[-1] is not run


def _differences(world, run, name, members, nodes):
    pool = run.pools[name]
    low, high = specs.size_range(pool)
    # A rollout that is put off keeps the successors that it has launched.
    halfway = _deferred(world, run, name) and control.is_halfway(world, name)
    if len(members) < low or (len(members) > high and not halfway):
        yield Violation("wrong size", name, f"{run.name} left {len(members)} instances, not {low} to {high}")
    if pool["type"] == "AutoScaling" and "mix" in pool and not _deferred(world, run, name):
        on_demand = sum(not each.spot for each in members)
        if on_demand != specs.on_demand_share(pool["mix"], len(members)):
            yield Violation(
                "wrong spot share", name, f"{run.name} left {on_demand} of {len(members)} on-demand"
            )
    checked = world.uses_kubernetes and not admits_unchecked(run, name)
    for machine in members:
        node, which = nodes.get(machine.id), f"{run.name} left {machine.id}"
        if not (node and node.ready if checked else machine.state == "running"):
            yield Violation("not Ready", name, which, machine.id)
        if checked and node and node.cordoned:
            yield Violation("cordoned", name, which, machine.id)
        if machine.tags.get("team") != pool.get("tags", {}).get("team"):
            yield Violation("wrong tags", name, which, machine.id)
        if not _deferred(world, run, name) and (why := specs.outdated(pool, machine, node)):
            yield Violation("outdated", name, f"{which}, which {why}", machine.id)


def admits_unchecked(run, name):
    """A run that cannot reach Kubernetes may exit with 0, but only if it warns of that for the pool."""
    warning = "readiness was not checked"
    warned = f"demo/{name}: warning: {warning}" in run.err or warning in str(run.plan.get(name))
    return run.reached_kubernetes is False and warned


def _deferred(world, run, name):
    """Whether the user has put off the replacement of the pool's nodes."""
    manual = run.pools[name]["rollout"].get("mode") == "Manual"
    held = any(each.command == "rollback" for each in world.runs) and "rollback" in world.account.hold(name)
    now = world.clock.now()
    stopped = control.is_paused(world, run, name, now) or control.is_aborted(world, name)
    stopped |= "they still had to wait when this one began" in run.err
    return stopped or control.is_closed(run, name, now) or (run.command != "roll" and (manual or held))


@rule(Exited)
def runs_end_in_good_order(world, event):
    run = event.run
    if "error: unexpected" in run.err or "SandboxError" in run.err:
        yield Violation("crash", None, run.err.splitlines()[-1])
    if run.killed and len(run.writes) != run.kill_after:
        yield Violation("endless", None, f"{run.name} made {run.calls} calls")


# When faults stop, one apply converges and leaves nothing behind.


@rule(FaultsStopped)
def one_apply_converges(world, event):
    for run in (event.apply, event.check):
        if run.status != 0:
            last = run.err.strip().rpartition("\n")[2]
            yield Violation("no convergence", None, f"{run.name} exited with {run.status}: {last}")
            return


@rule(FaultsStopped)
def nothing_is_left_behind(world, event):
    account = world.account
    if account.foreign_resources() != account.foreign_at_start:
        yield Violation("foreign", None, "a group or template that is not ours has changed")
    if event.apply.status != 0:
        return
    successors = _successors_of_failed_groups(world, event.apply)
    for instance_id, node in world.cluster.view().items():
        marks = sorted(node.annotations.keys() & (_MARKS - _SHIELD if instance_id in successors else _MARKS))
        if instance_id in account.machines and (node.cordoned or marks):
            yield Violation("marked", None, f"{instance_id} is cordoned or has {marks}")
    for name in POOLS:
        pool, groups = event.apply.pools.get(name), account.scaling_groups(name)
        found = (len(account.templates(name)), len(account.nodegroups(name)), len(groups))
        if found != _resources(pool) and not (pool and _deferred(world, event.apply, name)):
            yield Violation("duplicate or orphan", name, f"templates, node groups and groups: {found}")
        for group in groups if pool else ():
            limits = (group["MinSize"], group["MaxSize"])
            if limits != (pool["size"]["min"], pool["size"]["max"]) or "nodeyard:surge" in tags_of(group):
                yield Violation("raised maximum", name, f"its limits are {limits}, or it has a surge")


_SHIELD = {
    "nodeyard.dev/shielded",
    "nodeyard.dev/usable",
    "cluster-autoscaler.kubernetes.io/scale-down-disabled",
}
_MARKS = _SHIELD | {"nodeyard.dev/draining", "nodeyard.dev/draining-since", "nodeyard.dev/awaited-workloads"}


def _successors_of_failed_groups(world, run):
    """The nodes that stay shielded, since the user has put off draining the failed group beside them.

    EKS cannot update or scale such a group, so even in Manual mode an apply has to create another.
    """
    account, found = world.account, set()
    for name in run.pools:
        describe = partial(account.ask, "eks", "DescribeNodegroup", clusterName="demo")
        groups = [describe(nodegroupName=each)["nodegroup"] for each in account.nodegroups(name)]
        failed = {each["nodegroupName"] for each in groups if each["status"] == "CREATE_FAILED"}
        if failed and _deferred(world, run, name):
            members = account.members(name)
            found |= {each.id for each in members if each.tags.get("eks:nodegroup-name") not in failed}
    return found


def _resources(pool):
    """How many templates, node groups and Auto Scaling groups a pool should have."""
    if not pool:
        return 0, 0, 0
    architectures = {name.startswith("m6g") for name, _ in specs.offerings(pool)}
    return len(architectures), int(pool["type"] == "Managed"), int(pool["type"] != "Machines")
