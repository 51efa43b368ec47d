"""Any valid spec, and any edit of it, converges: apply succeeds, and the next plan is empty."""

import pytest
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

from tests.support.yard import POOL_TYPES, tags_of

WORDS = st.sampled_from(["a", "b", "c"])
TAINT = st.fixed_dictionaries(
    {"key": WORDS, "effect": st.sampled_from(["NoSchedule", "NoExecute"])}, optional={"value": WORDS}
)
TYPES = st.lists(st.sampled_from(["m5.xlarge", "m6a.xlarge", "c5.xlarge"]), min_size=1, unique=True)


def some_of(**fields):
    return st.fixed_dictionaries({}, optional=fields)


def one_of(*values):
    return st.sampled_from(values)


@st.composite
def sizes(draw):
    low, desired, high = sorted(draw(st.tuples(*[st.integers(0, 3)] * 3)))
    return {"min": low, "max": max(high, 1), "desired": draw(one_of(desired, None))}


def templates(family):
    scripts = {"preCommands": st.lists(WORDS, max_size=2)} if family != "Bottlerocket" else {}
    return some_of(
        disk=some_of(sizeGiB=one_of(60, 80), type=one_of("gp2", "gp3"), encrypted=st.booleans()),
        volumes=one_of([], [{"deviceName": "/dev/xvdk", "sizeGiB": 10}]),
        securityGroups=one_of([{"name": "staging-nodes"}], []),
        metadataService=some_of(hopLimit=one_of(1, 2)),
        keyName=st.just("ops"),
        publicIP=st.booleans(),
        detailedMonitoring=st.booleans(),
        nitroEnclaves=st.booleans(),
        bootstrap=some_of(maxPods=one_of(12, 20), **scripts),
        keepVersions=one_of(1, 2),
        launchTemplateData=one_of(
            {"EbsOptimized": False}, {"CpuOptions": {"CoreCount": 2, "ThreadsPerCore": 1}}
        ),
    ).map(lambda template: {"ami": {"family": family}, **template})


def markets(pool_type):
    choices = [{}, {"capacityType": "Spot"}]
    if pool_type != "Managed":
        choices += [
            {"capacityType": "Spot", "spot": {"strategy": "lowest-price", "maxPrice": "0.5"}},
            {"mix": {"onDemandBase": 1, "onDemandPercent": 50}},
        ]
    return st.sampled_from(choices)


@st.composite
def pools(draw, pool_type):
    spec = some_of(
        labels=st.dictionaries(WORDS, WORDS),
        taints=st.lists(TAINT, unique_by=lambda taint: taint["key"]),
        tags=st.dictionaries(one_of("a", "Name", "cost centre"), one_of("", "x", "é y")),
        subnets=one_of([], [{"tags": {"tier": "*"}}]),
        rollout=some_of(mode=one_of("Manual", "Automatic"), maxUnavailable=one_of(1, "50%")),
    )
    template = draw(one_of("AL2023", "Bottlerocket", "Ubuntu").flatmap(templates))
    return {
        "size": draw(sizes()),
        "instanceTypes": draw(TYPES),
        "template": template,
        **draw(spec),
        **draw(markets(pool_type)),
    }


@st.composite
def edits(draw, pool_type, spec):
    """Half of them keep what EKS cannot change in place."""
    edited = draw(pools(pool_type))
    if draw(st.booleans()):
        return edited
    fixed = ("instanceTypes", "subnets", "capacityType", "spot", "mix")
    edited["template"] = draw(templates(spec["template"]["ami"]["family"]))
    kept = {name: value for name, value in spec.items() if name in fixed}
    return {name: value for name, value in edited.items() if name not in fixed} | kept


@pytest.mark.slow
@seed(1)
@settings(
    max_examples=5,
    deadline=None,
    database=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
@given(data=st.data())
def test_any_spec_and_any_edit_of_it_converges(yard, data):
    yard.sandbox.reset()
    yard.sandbox.inject("shuffle")
    yard.cluster["maxConcurrentRollouts"] = 3
    specs = {pool_type: data.draw(pools(pool_type)) for pool_type in POOL_TYPES}
    for _ in range(3):
        for pool_type, spec in specs.items():
            yard.pool(pool_type, pool_type.lower(), **spec)
        yard.apply("--allow-undrained")
        for pool_type, spec in specs.items():
            size, nodes = spec["size"], yard.instances(pool_type.lower())
            assert size["min"] <= len(nodes) <= size["max"]
            assert size["desired"] in (None, len(nodes))
            assert all(spec.get("tags", {}).items() <= tags_of(each).items() for each in nodes)
        specs = {pool_type: data.draw(edits(pool_type, spec)) for pool_type, spec in specs.items()}
