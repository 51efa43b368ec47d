"""Sizes and choices as other tools write them mean what the usual spelling means."""

import pytest
from jsonschema import Draft202012Validator

from nodeyard.spec import canonical_json, json_schema
from tests.spec.builders import cluster, loaded, pool, problem

EDITOR = Draft202012Validator(json_schema())


def written(disk, volume, least, most, limit, on_demand, spot, effect, architecture, family, day):
    wanted = {"memoryGiB": {"min": least, "max": most}, "architectures": [architecture]}
    found = pool(
        type="Machines",
        fallback=[
            {"instanceRequirements": wanted, "capacityType": spot},
            {"instanceType": "m5.large", "capacityType": on_demand},
        ],
        autoscale={"limits": {"memoryGiB": limit}},
        taints=[{"key": "a", "effect": effect}],
        rollout={"windows": [{"days": [day], "start": "22:00", "duration": "1h"}]},
        node={
            "ami": {"family": family},
            "disk": {"sizeGiB": disk},
            "volumes": [{"deviceName": "/dev/xvdc", "sizeGiB": volume}],
        },
    )
    del found["spec"]["instanceTypes"]
    return found


SIZES = ("100Gi", "1.5Ti", "8192Mi", "16 GiB", "1Ti")
USUAL = written(100, 1536, 8, 16, 1024, "OnDemand", "Spot", "NoSchedule", "x86_64", "AL2023", "Tue")
OTHERS = [
    written(*SIZES, "on-demand", "spot", "no-schedule", "amd64", "al2023", "Tuesday"),
    written(*SIZES, "ON_DEMAND", "SPOT", "NO_SCHEDULE", "amd64", "AmazonLinux2023", "Tue"),
]
BAD_SIZES = {
    "100G": ("ambiguous", "write 100Gi"),
    "1 TB": ("ambiguous", "write 1Ti"),
    "1.5Gi": ("whole number of GiB", "write 1Gi or 2Gi"),
    "100Pi": ("Mi, Gi or Ti", "100Gi"),
    "-5Gi": ("whole number", "100Gi"),
    "large": ("whole number", "100Gi"),
    1.5: ("whole number", "100Gi"),
    0: ("at least 1", "100Gi"),
}


@pytest.mark.parametrize("other", OTHERS)
def test_no_digest_can_tell_the_spellings_apart_and_an_editor_takes_them(other):
    usual, found = (loaded(cluster(), each).pools[0] for each in (USUAL, other))
    assert canonical_json(found.spec) == canonical_json(usual.spec)
    EDITOR.validate(other)


@pytest.mark.parametrize(("size", "words"), BAD_SIZES.items())
def test_a_size_that_is_ambiguous_or_not_whole_is_refused(size, words):
    document = pool(node={"disk": {"sizeGiB": size}})
    found = problem(cluster(), document)
    assert found.field == "spec.template.disk.sizeGiB"
    assert words[0] in found.message and words[1] in found.hint
    assert not EDITOR.is_valid(document)


@pytest.mark.parametrize(("size", "words"), [("1500Mi", "1Gi or 2Gi"), ("9999999Ti", "at most")])
def test_a_size_is_checked_once_it_is_in_gib(size, words):
    assert words in str(problem(cluster(), pool(node={"disk": {"sizeGiB": size}})))


def test_respelling_a_spec_changes_nothing_and_keeps_a_saved_plan_good(yard, tmp_path):
    yard.pool(nodes=1, capacityType="OnDemand")
    yard.edit(template={"disk": {"sizeGiB": 100}})
    yard.run("plan", "--out", tmp_path / "plan.json")
    yard.edit(capacityType="on-demand", template={"disk": {"sizeGiB": "100Gi"}})
    yard.run("apply", "--plan", tmp_path / "plan.json")
    yard.edit(capacityType="OnDemand", template={"disk": {"sizeGiB": 100}})
    yard.run("plan", "--check")
