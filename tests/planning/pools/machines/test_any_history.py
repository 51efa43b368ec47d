"""Whatever goes wrong, in whatever order: never a machine too many, and never one outside the list."""

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from tests.support.machines import ON_DEMAND_A, SPOT_A, SPOT_B, THREE, ZONES, Ec2, kind

POOLS = {
    "list": ({"fallback": THREE}, {SPOT_A, SPOT_B, ON_DEMAND_A}),
    "fleet": ({"instanceTypes": ["m6a.large"], "mix": {"onDemandPercent": 50}}, {SPOT_A, ON_DEMAND_A}),
}


def fault(name, **options):
    return st.tuples(st.just(name), st.fixed_dictionaries(options))


FAULTS = st.one_of(
    fault(
        "capacity",
        market=st.sampled_from(["spot", None]),
        zone=st.sampled_from([None, *ZONES]),
        available=st.integers(0, 2),
        code=st.sampled_from(["InsufficientInstanceCapacity", "VcpuLimitExceeded"]),
    ),
    fault(
        "lost-reply",
        operation=st.sampled_from(["RunInstances", "CreateFleet", None]),
        times=st.integers(1, 6),
    ),
    fault("lag", seconds=st.sampled_from([20, 200])),
    fault("hide", times=st.integers(1, 4)),
    fault("throttle", times=st.integers(1, 3)),
)


class History(RuleBasedStateMachine):
    def __init__(self, yard):
        super().__init__()
        self.yard, self.sandbox = yard, yard.sandbox

    @initialize(shape=st.sampled_from(["list", "list", "fleet"]))
    def start(self, shape):
        self.sandbox.watchers.clear()
        self.sandbox.reset()
        pool, self.allowed = POOLS[shape]
        self.ec2, self.size, self.known, self.wrong = Ec2(self.sandbox), 0, set(), []
        # A launch that was cut short is replayed unchanged, even if the pool has shrunk since.
        self.ceiling = 0
        self.yard.pool("Machines", nodes=0, **pool)
        self.yard.run("apply")
        self.sandbox.watchers.append(self.watch)

    def watch(self):
        """After every request, so that a duplicate is seen even if a later pass removes it."""
        live = self.ec2.live()
        if new := [each for each in live if each.id not in self.known]:
            self.known |= {each.id for each in new}
            if len(live) > self.ceiling or not set(map(kind, new)) <= self.allowed:
                self.wrong.append((self.ceiling, list(map(kind, live))))

    @rule(faults=st.lists(FAULTS, max_size=3), size=st.integers(0, 6), writes=st.integers(1, 9))
    def resize_and_get_killed(self, faults, size, writes):
        self.prepare(faults, size)
        self.yard.killed_after(writes, "apply", "--timeout", "30s", status=None)
        assert not self.wrong

    @rule(faults=st.lists(FAULTS, max_size=3), size=st.integers(0, 6))
    def resize(self, faults, size):
        self.prepare(faults, size)
        outcome = self.yard.run("apply", "--timeout", "30s", status=None)
        assert outcome.status in (0, 4), outcome.text
        assert not self.wrong
        if outcome.status == 0:
            assert len(self.ec2.live()) == size
            self.ceiling = size

    @rule(seconds=st.sampled_from([0, 100, 5000]))
    def lose_a_machine_and_wait(self, seconds):
        for machine in self.ec2.live()[:1]:
            self.sandbox.clear_faults()
            self.yard.aws.ec2.terminate_instances(InstanceIds=[machine.id])
        self.yard.clock.sleep(seconds)

    def prepare(self, faults, size):
        for name, options in faults:
            self.sandbox.inject(name, **options)
        self.size, self.ceiling = size, max(size, self.ceiling)
        self.yard.edit(size={"desired": size})

    def teardown(self):
        self.sandbox.clear_faults()
        self.yard.apply()
        assert (len(self.ec2.live()), self.wrong) == (self.size, [])


@pytest.mark.slow
def test_no_history_gives_a_duplicate_or_a_machine_outside_the_list(yard):
    run_state_machine_as_test(
        lambda: History(yard),
        settings=settings(
            max_examples=12,
            stateful_step_count=6,
            derandomize=True,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )
