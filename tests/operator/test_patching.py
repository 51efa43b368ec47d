"""A month of patching with no one watching, by a nightly `apply` and by the operator.

Take each new image once it is a week old; the canary pool first; the rest a day later if it stayed well; only
on Tuesday to Thursday nights. Each night has a new process, so nothing is remembered from one to the next.
"""

import math
import threading
from datetime import date

import pytest

from nodeyard.engine.environment import Environment
from nodeyard.engine.requeue import Timing
from nodeyard.kube import access
from nodeyard.kube.custom import CustomObjects
from nodeyard.operator.controller import Controller
from nodeyard.operator.leadership import Term
from tests.support.clock import UntimedThreads
from tests.support.operator import one_pass
from tests.support.patching import FIRST, ami, at, clock, publish, releases  # noqa: F401
from tests.support.yard import POOL_TYPES, tags_of

GOOD, BAD, CURE, NEXT = "20260113", "20260120", "20260129", "20260202"
REST = [each.lower() for each in POOL_TYPES]
# The nights on which something should happen, and those on which only a rule keeps it from happening.
NIGHTS = [
    *(date(2026, 1, day) for day in (13, 20, 21, 27, 28, 29)),
    *(date(2026, 2, day) for day in (2, 4, 5, 6, 9, 10, 11)),
]
EXPECTED = [
    ("Tue 01-20", "canary", GOOD),
    *(("Wed 01-21", name, GOOD) for name in REST),
    # On 27 January the canary tries the bad image, and is held until the next is a week old.
    ("Thu 02-05", "canary", CURE),
    # After the weekend the rest take what was soaked, although the canary is taking a newer one.
    ("Tue 02-10", "canary", NEXT),
    *(("Tue 02-10", name, CURE) for name in REST),
    *(("Wed 02-11", name, NEXT) for name in REST),
]
HELD = [night for night in NIGHTS if date(2026, 1, 27) <= night < date(2026, 2, 5)]


def fleet(yard, canary_type):
    window = {"days": ["Tue", "Wed", "Thu"], "start": "22:00", "duration": "6h", "timeZone": "Europe/Berlin"}
    yard.cluster["poolDefaults"] = {"rollout": {"windows": [window]}, **ami(release="latest", minAge="7d")}
    yard.pool(canary_type, "canary", nodes=1)
    for name, pool_type in zip(REST, POOL_TYPES, strict=True):
        yard.pool(pool_type, name, nodes=1, rollout={"after": ["canary"], "soak": "1d"})


def month(yard, kubernetes, run):
    """`run` converges the fleet, and says which pools are failing."""
    assert not run()
    kubernetes.keep_running("web", 2, {"app": "web"})
    running, moves, failing, tried_bad = dict.fromkeys(yard.pools, FIRST), [], {}, set()
    bad = None

    def never_join(machine):
        if machine.image_id == bad:
            tried_bad.add(machine.tags["nodeyard:pool"])
        return machine.image_id == bad

    kubernetes.kubelet.never_join = never_join
    for night in NIGHTS:
        # A little later each night of the week, so that a whole day lies between two runs.
        yard.clock.sleep(at(f"{night}T21:00") + night.weekday() * 2700 - yard.clock.now())
        if (release := f"{night:%Y%m%d}") in (GOOD, BAD, CURE, NEXT):
            image = publish(yard, release)
            bad = image if release == BAD else bad
        failing[night] = run()
        for name in yard.pools:
            (now,) = releases(yard, name)
            if now != running[name]:
                running[name] = now
                moves.append((f"{night:%a %m-%d}", name, now))
    assert moves == EXPECTED
    assert tried_bad == {"canary"}
    assert {night: pools for night, pools in failing.items() if pools} == {each: {"canary"} for each in HELD}
    assert "nodeyard:hold" not in tags_of(yard.templates("canary")[0])
    assert not kubernetes.violations


@pytest.mark.slow
def test_a_nightly_apply_patches_the_fleet(kube_yard, kubernetes):
    def run():
        results = kube_yard.run("apply", "-o", "json", status=None).json["results"]
        return {each["pool"].removeprefix("demo/") for each in results if not each["done"]}

    fleet(kube_yard, "AutoScaling")
    month(kube_yard, kubernetes, run)


class TermOnClock(Term):
    def __init__(self, clock):  # noqa: F811
        super().__init__(math.inf)
        self.now, self.sleep = clock.now, clock.sleep


@pytest.mark.slow
def test_the_operator_patches_the_fleet(operator, kubernetes):
    yard, api = operator.yard, access.from_kubeconfig(operator.release.kubeconfig)

    def run():
        environment = Environment(kubernetes=api, paced=False, threads=UntimedThreads())
        term, objects = TermOnClock(yard.clock), CustomObjects(api)
        leader = Controller(objects, environment, term, Timing(0, 0), threading.Event(), read_wait=None)
        try:
            for _ in range(300):
                one_pass(leader)
                plans = [pool.view.plan for pool in leader.pools.values()]
                if all(plan and plan.settled for plan in plans):
                    one_pass(leader)
                    return {
                        each for each in yard.pools if operator.condition(each, "Ready")["status"] != "True"
                    }
                if not any(plan and plan.steps for plan in plans):
                    yard.clock.sleep(45)
                kubernetes.sync()
            pytest.fail(f"the pools did not settle: {plans}")
        finally:
            term.end()
            leader.close()

    fleet(yard, "Machines")
    operator.apply()
    month(yard, kubernetes, run)
    api.close()
