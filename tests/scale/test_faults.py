"""Random specs and edits under faults, kills and rival runs. Once those stop, one apply must converge.

Each seed is one schedule. `make soak` runs a thousand; SCHEDULES=417:418 repeats one.
"""

import itertools
import os
from random import Random

import pytest

from tests.support.edits import command
from tests.support.yard import POOL_TYPES, tags_of

SEEDS = range(*map(int, os.environ.get("SCHEDULES", "0:12").split(":")))
FLAGS = ("--prune", "--allow-undrained")
TYPES = (["m5.large"], ["m6a.large", "m5.large"], ["m6g.large"])

FAULTS = (
    lambda dice: ("throttle", {"rate": 0.3}),
    lambda dice: ("lost-reply", {"rate": dice.choice([0.2, 0.6])}),
    lambda dice: ("error", {"rate": 0.15}),
    lambda dice: ("lag", {"seconds": dice.choice([3, 20, 90])}),
    lambda dice: ("hide", {"times": dice.randint(1, 5)}),
    lambda dice: ("shuffle", {}),
    lambda dice: ("short-pages", {}),
    lambda dice: ("capacity", {"available": dice.randint(0, 2), "market": dice.choice(["spot", None])}),
)


class Schedule:
    def __init__(self, yard, seed):
        self.yard, self.dice = yard, Random(seed)
        self.foreign = self.foreign_resources()

    def capacity(self, pool_type):
        types, market = self.dice.choice(TYPES), self.dice.choice(["OnDemand", "Spot"])
        if pool_type == "Machines" and self.dice.random() < 0.7:
            entries = [{"instanceType": name, "capacityType": market} for name in types]
            entries += [{"instanceType": "m5.xlarge"}] * self.dice.randint(0, 1)
            return {"fallback": entries, "instanceTypes": None, "capacityType": None}
        return {"fallback": None, "instanceTypes": types, "capacityType": market}

    def size(self):
        low, desired, high = sorted(self.dice.randint(0, 3) for _ in range(3))
        return {"min": low, "max": max(high, 1), "desired": self.dice.choice([desired, high, None])}

    def edit(self, name):
        yard, dice = self.yard, self.dice
        if name not in yard.pools:
            pool_type = dice.choice(POOL_TYPES)
            yard.pool(pool_type, name, size=self.size(), template={"keepVersions": dice.choice([1, 5])})
            yard.edit(name, **self.capacity(pool_type))
            return
        other_type = dice.choice(POOL_TYPES)
        edits = [
            {"size": self.size()},
            command(f"echo {dice.randint(1, 3)}"),
            {"tags": {"team": dice.choice(["a", "b", None])}},
            {"labels": {"tier": dice.choice(["a", "b", None])}},
            {"rollout": {"maxSurge": dice.choice([0, 1, 2]), "maxUnavailable": 1}},
            self.capacity(yard.pools[name]["type"]),
            {"type": other_type, **self.capacity(other_type)},
        ]
        if dice.random() < 0.1:
            del yard.pools[name]
        else:
            for edit in sorted(dice.sample(edits, 2), key=lambda edit: "type" in edit):
                yard.edit(name, **edit)

    def troubled_apply(self):
        yard, dice = self.yard, self.dice
        for kind, options in (fault(dice) for fault in dice.sample(FAULTS, dice.randint(0, 3))):
            yard.sandbox.inject(kind, seed=dice.randrange(1000), **options)
        flags, steps, at = (*FLAGS, "--timeout", "1m"), itertools.count(1), dice.randint(1, 8)
        rival_writes = dice.randint(1, 12)

        def rival_cuts_in():
            """Between a plan and one of its steps, so that the step is taken on what is no longer true."""
            if next(steps) == at:
                yard.killed_after(rival_writes, "apply", *flags, status=None)
            return True

        match dice.choice(["plain", "killed", "killed", "rival"]):
            case "plain":
                yard.run("apply", *flags, status=None)
            case "killed":
                yard.killed_after(at, "apply", *flags, status=None)
            case "rival":
                yard.run("apply", *flags, status=None, may_write=rival_cuts_in)
        yard.sandbox.clear_faults()

    def converge(self):
        yard = self.yard
        yard.run("apply", *FLAGS)
        yard.run("plan", "--check", "--prune")
        yard.clock.sleep(3)
        for name in ("one", "two"):
            self.check(name, yard.pools.get(name))
        assert self.foreign_resources() == self.foreign

    def check(self, name, spec):
        yard = self.yard
        instances, pool_type = yard.instances(name), spec and spec["type"]
        found = (len(yard.templates(name)), len(yard.nodegroups(name)), len(yard.scaling_groups(name)))
        if spec is None:
            assert (instances, found) == ([], (0, 0, 0))
            return
        size = spec["size"]
        types = spec.get("instanceTypes") or [entry["instanceType"] for entry in spec["fallback"]]
        architectures = len({each.startswith("m6g") for each in types})
        assert found == (architectures, pool_type == "Managed", pool_type != "Machines")
        assert size.get("desired", size["min"]) <= len(instances) <= size.get("desired", size["max"])
        assert {each["InstanceType"] for each in instances} <= set(types)
        assert {tags_of(each).get("team") for each in instances} <= {spec.get("tags", {}).get("team")}

    def foreign_resources(self):
        aws = self.yard.aws
        groups = aws.autoscaling.describe_auto_scaling_groups()["AutoScalingGroups"]
        templates = aws.ec2.describe_launch_templates()["LaunchTemplates"]
        names = (
            (each.get("AutoScalingGroupName") or each["LaunchTemplateName"], each)
            for each in groups + templates
        )
        return {name: each for name, each in names if "nodeyard:pool" not in tags_of(each)}


@pytest.mark.parametrize("seed", SEEDS)
def test_one_apply_converges_once_the_faults_stop(yard, seed):
    schedule = Schedule(yard, seed)
    for last in (False, False, True):
        for name in schedule.dice.sample(["one", "two"], schedule.dice.randint(1, 2)):
            schedule.edit(name)
        schedule.troubled_apply()
        if last or schedule.dice.random() < 0.5:
            schedule.converge()
