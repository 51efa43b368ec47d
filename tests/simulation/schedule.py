"""A seed's story: three rounds of edits, each applied under faults, kills or rivals, and then in peace.

To add to it, add a row to EDITS or FAULTS, or a function marked `@trouble`.
"""

from tests.simulation import autoscaler, autoscaling, control
from tests.simulation.account import POOLS
from tests.simulation.specs import NEVER_JOINS, REPAIR_AFTER, TAINT, command, command_of, size_range
from tests.simulation.workloads import Budget, Workload
from tests.simulation.world import simulation

POOL_TYPES = ("Managed", "AutoScaling", "Machines")
TYPES = (["m5.large"], ["m6a.large", "m5.large"], ["m6g.large"])
MIXES = ({"onDemandBase": 1, "onDemandPercent": 0}, {"onDemandBase": 0, "onDemandPercent": 50})
_LONGEST_BACK_OFF = 600  # after machines have died as they started, during which an apply exits with 4
_LONGEST_REPAIR_BACK_OFF = 3600
_BAD_NIGHT_EVERY = 20  # seeds
FIRST_AUTOSCALING_SEED = 10_000


def _capacity(dice, pool_type):
    types, market = dice.choice(TYPES), dice.choice(["OnDemand", "Spot"])
    nothing = dict.fromkeys(["fallback", "instanceTypes", "capacityType", "mix"]) | {"type": pool_type}
    if pool_type == "Machines" and dice.random() < 0.7:
        entries = [{"instanceType": name, "capacityType": market} for name in types]
        return nothing | {"fallback": entries + [{"instanceType": "m5.xlarge"}] * dice.randint(0, 1)}
    if pool_type != "Managed" and dice.random() < 0.25:
        return nothing | {"instanceTypes": types, "mix": dice.choice(MIXES)}
    return nothing | {"instanceTypes": types, "capacityType": market}


def _size(dice):
    low, desired, high = sorted(dice.randint(0, 3) for _ in range(3))
    return {"min": low, "max": max(high, 1), "desired": dice.choice([desired, high, None])}


def _one_fewer(dice, pool):
    return {"size": {"min": 0, "desired": max(0, size_range(pool)[0] - 1)}}


# Each takes the dice and the pool, and gives the fields to change.
EDITS = (
    _one_fewer,
    lambda dice, pool: {"size": _size(dice)},
    lambda dice, pool: command(dice.choice(["echo 1", "echo 2", "echo 3", NEVER_JOINS])),
    lambda dice, pool: {"tags": {"team": dice.choice(["a", "b", None])}},
    lambda dice, pool: {"labels": {"tier": dice.choice(["a", "b", None])}},
    lambda dice, pool: {"taints": dice.choice([[TAINT], None])},
    lambda dice, pool: {"rollout": {"maxSurge": dice.choice([0, 1, 2]), "maxUnavailable": 1}},
    lambda dice, pool: {
        "rollout": dice.choice([{"mode": "Manual"}, {"onBlocked": "Skip"}, {"onBlocked": "Force"}])
    },
    lambda dice, pool: _capacity(dice, pool["type"]),
    lambda dice, pool: _capacity(dice, dice.choice(POOL_TYPES)),
)


def _in_aws(kind, options=lambda dice: {}):
    return lambda world, dice: world.inject(kind, seed=dice.randrange(1000), **options(dice))


def _slow_calls(world, dice):
    world.log("fault", "slow calls")
    world.slow_calls = 0.05


def _kubernetes_fails(world, dice):
    world.log("fault", "Kubernetes fails")
    world.kubernetes_failures = 0.1


def _blocking_budget(world, dice):
    world.log("fault", "a budget that allows nothing")
    world.cluster.protect(Budget("frozen", dice.choice(["shop", "db"]), max_unavailable=0))


FAULTS = (
    _in_aws("throttle", lambda dice: {"rate": 0.3}),
    _in_aws("lost-reply", lambda dice: {"rate": dice.choice([0.2, 0.6])}),
    _in_aws("error", lambda dice: {"rate": 0.15}),
    _in_aws("lag", lambda dice: {"seconds": dice.choice([3, 20, 90])}),
    _in_aws("hide", lambda dice: {"times": dice.randint(1, 5)}),
    _in_aws("shuffle"),
    _in_aws("short-pages"),
    _in_aws(
        "capacity", lambda dice: {"available": dice.randint(0, 2), "market": dice.choice(["spot", None])}
    ),
    _in_aws("die-pending", lambda dice: {"times": dice.randint(1, 3)}),
    _slow_calls,
    _kubernetes_fails,
    _blocking_budget,
)

TROUBLES = []


def trouble(weight):
    """A way for an apply to go. It is given the world, the dice and the apply's flags."""

    def register(play):
        TROUBLES.extend([play] * weight)
        return play

    return register


@trouble(weight=2)
def plain(world, dice, flags):
    world.run(dice.choice(["apply", "apply", "roll"]), *flags)


@trouble(weight=1)
def rerun(world, dice, flags):
    """With time to give up first, so that the second run starts from a failure."""
    if world.spec.pools and dice.random() < 0.5:
        change(world, dice.choice(sorted(world.spec.pools)), command(NEVER_JOINS))
    for _ in range(2):
        world.run("apply", "--prune", "--timeout", "6m", *flags[2:])


@trouble(weight=4)
def killed(world, dice, flags):
    writes = dice.randint(1, 12)
    world.run("apply", "--prune", *flags, kill_after=writes, leaves_claims=writes % 2 == 1)


@trouble(weight=1)
def rival_cuts_in(world, dice, flags):
    """Between a plan and one of its steps. The first run keeps its claim, so the rival has to give up."""

    def rival():
        world.finish(
            world.start("apply", "--prune", *flags, "--timeout", "2m", kill_after=dice.randint(1, 12))
        )

    world.run("apply", "--prune", *flags, before_write=once_after(dice.randint(0, 7), rival))


@trouble(weight=2)
def rivals_side_by_side(world, dice, flags):
    for name, pool in world.spec.pools.items():
        if dice.random() < 0.5:
            change(world, name, _one_fewer(dice, pool))
    first = world.start("apply", "--prune", *flags)
    world.clock.sleep(dice.choice([0, 0, 5, 20]))
    if dice.random() < 0.3:
        edit(world, dice, dice.choice(POOLS))
    # Two runs with different specs undo each other's work until one is stopped.
    world.run("apply", "--prune", *flags, kill_after=100, leaves_claims=True)
    world.finish(first)


@trouble(weight=2)
def saved_plan(world, dice, flags):
    """The plan may have aged, and somebody may grow a group while it is applied."""
    plan = world.run("plan", "--prune", *flags[2:])
    if plan.status != 0:
        return
    if dice.random() < 0.4:
        approved = dict(world.spec.pools)
        edit(world, dice, dice.choice(POOLS))
        if dice.random() < 0.5:
            world.run("apply", "--prune", *flags)
            world.spec.pools = approved

    def grow():
        for group in world.account.scaling_groups(name := dice.choice(POOLS)):
            if group["DesiredCapacity"] < group["MaxSize"]:
                autoscaler.resize(world, "somebody", name, group, group["MaxSize"])
        world.clock.sleep(20)

    meddle = dice.choice([None, once_after(dice.randint(0, 3), grow)])
    kill_after = dice.choice([None, dice.randint(1, 12)])
    world.run("apply", "--prune", *flags, saved_plan=plan, before_write=meddle, kill_after=kill_after)


@trouble(weight=1)
def rolled_back(world, dice, flags):
    world.run("apply", "--prune", *flags)
    if world.spec.pools:
        name = dice.choice(sorted(world.spec.pools))
        world.run("rollback", "--pool", name, *flags)


def _outdate_every_pool(world, flags):
    """The round's own edits may replace no node, so they are applied first."""
    world.run("apply", "--prune", *flags)
    for name in sorted(world.spec.pools):
        change(world, name, command(f"echo stopped {len(world.runs)}."))


@trouble(weight=1)
def window_closes(world, dice, flags):
    _outdate_every_pool(world, flags)
    names = sorted(world.spec.pools)
    for name in names:
        change(world, name, control.window(world.clock.now(), dice.choice([60, 75, 100])))
    world.clock.sleep(dice.choice([30, 45, 55]))
    for _ in range(2):
        world.run(dice.choice(["apply", "roll"]), *flags)
    for name in names:
        change(world, name, {"rollout": {"windows": None}})


@trouble(weight=2)
def paused_or_aborted(world, dice, flags):
    """From another process, while the apply goes on."""
    if not world.spec.pools:
        return
    _outdate_every_pool(world, flags)
    name, others = dice.choice(sorted(world.spec.pools)), []
    stop = dice.choice([("pause",), ("pause",), ("abort", "--timeout", "6m")])
    step_in = once_after(dice.randint(1, 14), lambda: others.append(world.start(*stop, "--pool", name)))
    world.run("apply", "--prune", *flags, before_write=step_in)
    for run in others:
        world.finish(run)
    world.run("apply", "--prune", *flags)
    world.stop_faults()
    world.run("resume", "--pool", name, "--timeout", "1m")


def once_after(writes, action):
    """For `before_write`: holds up one of a run's writes until `action` is done."""
    pending = [action]

    def before_write(run, call):
        if pending and len(run.writes) >= writes:
            pending.pop()()

    return before_write


def change(world, name, fields):
    world.spec.edit(name, **fields)
    world.log("user", f"{name} is now {world.spec.pools[name]}")


def edit(world, dice, name):
    spec = world.spec
    if name not in spec.pools:
        pool_type = dice.choice(POOL_TYPES)
        spec.add(pool_type, name, size=_size(dice), template={"keepVersions": dice.choice([1, 5])})
        spec.edit(name, **_capacity(dice, pool_type))
    elif dice.random() < 0.1:
        del spec.pools[name]
    else:
        for fields in dice.sample(EDITS, 2):
            spec.edit(name, **fields(dice, spec.pools[name]))
    world.log("user", f"{name} is now {spec.pools.get(name)}")


def _deploy(world, dice):
    def timing():
        return {"start_seconds": dice.choice([1, 8]), "grace_seconds": dice.choice([1, 8])}

    cluster, replicas = world.cluster, dice.randint(2, 5)
    cluster.deploy(Workload("agent", "DaemonSet", cpus=0.1))
    cluster.deploy(Workload("shop", replicas=replicas, tolerates=("dedicated",), **timing()))
    cluster.deploy(Workload("db", "StatefulSet", dice.randint(1, 3), **timing()))
    cluster.protect(Budget("shop", "shop", min_available=dice.randint(1, replicas - 1)))
    if dice.random() < 0.5:
        cluster.protect(Budget("db", "db", max_unavailable=1, always_allow_unhealthy=dice.random() < 0.5))


def _troubled_apply(world, dice):
    if world.uses_kubernetes:
        world.cluster.remove_spare_nodes()
        world.cluster.deploy(Workload("debug", "Pod"))
        if dice.random() < 0.6:
            world.cluster.add_spare_nodes()
        world.clock.sleep(10)
    for fault in dice.sample(FAULTS, dice.randint(0, 3)):
        if world.uses_kubernetes or fault is not _blocking_budget:
            fault(world, dice)
    flags = ("--timeout", dice.choice(["1m", "1m", "6m"]), *dice.choice([(), *[("--allow-undrained",)] * 3]))
    scaling = world.uses_kubernetes and dice.random() < 0.4
    scaler = world.clock.spawn(lambda: autoscaler.autoscale(world, lambda: scaling))
    dice.choice(TROUBLES)(world, dice, flags)
    scaling = False
    world.clock.join(scaler)
    world.stop_faults()
    world.cluster.budgets.pop("frozen", None)


def _converge(world):
    """Nothing is in the way any more: pods have room, and the user has mended what failed a canary."""
    world.cluster.add_spare_nodes()
    for name, pool in world.spec.pools.items():
        booted = [each.user_data for each in world.account.members(name)] + world.account.held_user_data(name)
        broken = any(NEVER_JOINS.encode() in each for each in booted)
        if broken or command_of(pool) == NEVER_JOINS or "canary" in world.account.hold(name):
            change(world, name, command(f"echo mended {len(world.runs)}") | {"rollout": {"mode": None}})
        elif pool["rollout"].get("mode") == "Manual" and control.is_halfway(world, name):
            change(world, name, {"rollout": {"mode": None}})
    world.clock.sleep(_LONGEST_BACK_OFF)
    world.converge()


def bad_night(world, dice):
    """Some nodes of a pool with `repair` die. The user mends all but one, which is left to nodeyard."""
    name, cluster = dice.choice(POOLS), world.cluster
    if name not in world.spec.pools:
        edit(world, dice, name)
    repair = {"after": f"{REPAIR_AFTER}s", "maxUnhealthy": dice.randint(1, 2)}
    size = {"min": 0, "max": 4, "desired": dice.randint(1, 4)}
    change(world, name, {"repair": repair, "size": size})
    _converge(world)
    pool = world.spec.pools[name]
    world.bad_nights[name] = (pool, world.runs[-1])

    members = [each.id for each in world.account.members(name)]
    for each in dice.sample(members, min(len(members), dice.choice([1, 1, 2, 3]))):
        world.log("fault", f"{each} dies")
        cluster.kill(each, delete_node=dice.random() < 0.25)
    cluster.joins_fail = dice.random() < 0.25
    for _ in range(2):
        world.clock.sleep(dice.choice([REPAIR_AFTER / 2, REPAIR_AFTER, REPAIR_AFTER]))
        _troubled_apply(world, dice)

    cluster.joins_fail = False
    del world.bad_nights[name]
    dead = [each for each in cluster.dead if each in world.account.machines]
    for each in dead[world.spec.pools.get(name) == pool :]:
        cluster.revive(each)
        world.at_rest.pop(name, None)  # Its successor may now stand in for a node of another zone.
    world.clock.sleep(_LONGEST_REPAIR_BACK_OFF)
    _converge(world)


def play(seed, **options):
    if seed >= FIRST_AUTOSCALING_SEED:
        return autoscaling.play(seed - FIRST_AUTOSCALING_SEED, **options)
    with simulation(seed, **options) as world:
        dice = world.dice("setting")
        world.uses_kubernetes = dice.random() < 0.9
        if world.uses_kubernetes:
            _deploy(world, dice)
        for last in (False, False, True):
            dice = world.dice(f"round {dice.random()}")
            for name in dice.sample(POOLS, dice.randint(1, 2)):
                edit(world, dice, name)
            in_peace = last or dice.random() < 0.5
            _troubled_apply(world, dice)
            if in_peace:
                _converge(world)
        if world.uses_kubernetes and seed % _BAD_NIGHT_EVERY == 7:
            bad_night(world, world.dice("bad night"))
    return world
