"""What `plan` and `status` say that pools cost."""

import json

import pytest

from nodeyard.sandbox.pricing import made_up_spot_price
from tests.support.yard import POOL_TYPES

DISK = 20 * 0.08
LARGE, XLARGE, C5 = (hourly * 730 + DISK for hourly in (0.096, 0.192, 0.085))
ZONES = ("us-east-1a", "us-east-1b", "us-east-1c")
PRICE_READS = ("GetProducts", "DescribeSpotPriceHistory")


def about(*amounts):
    return pytest.approx(amounts, abs=0.006)


def figures(cost):
    return cost["monthlyBefore"], cost["monthlyAfter"], cost["monthlyAtMax"]


def plan(yard, *args, **options):
    return yard.run("plan", "-o", "json", *args, **options).json


def total(yard, *args):
    return figures(plan(yard, *args)["summary"]["cost"])


def cost_of(document, pool="web"):
    return next(each["cost"] for each in document["clusters"][0]["pools"] if each["name"] == pool)


def after_with_range(cost):
    return cost["monthlyAfter"], cost["monthlyAfterRange"]["min"], cost["monthlyAfterRange"]["max"]


def spot(name, zones=ZONES):
    return [made_up_spot_price(name, zone) * 730 + DISK for zone in zones]


def price_reads(yard):
    return [call.operation for call in yard.sandbox.calls if call.operation in PRICE_READS]


@pytest.mark.parametrize("pool_type", POOL_TYPES)
def test_the_cost_of_a_pool_from_its_creation_to_its_pruning(yard, pool_type, monkeypatch):
    monkeypatch.setenv("NODEYARD_CACHE_DIR", "off")
    yard.pool(pool_type, instanceTypes=["m5.large"])
    assert total(yard) == about(0, 2 * LARGE, 10 * LARGE)

    yard.sandbox.clear_calls()
    assert "cost: $0.00 -> $143.36 a month (+$143.36), $716.80 at maximum size" in yard.apply().out
    assert plan(yard)["summary"]["cost"] is None
    assert price_reads(yard) == ["GetProducts"] * 2, "only the plan that apply shows may read prices"
    assert yard.status()["cost"] == {"currency": "USD", "monthly": 143.36, "monthlyAboveFirstChoice": None}

    yard.edit(size={"desired": 1, "max": 4})
    assert total(yard) == about(2 * LARGE, LARGE, 4 * LARGE)
    yard.edit(template={"disk": {"sizeGiB": 120}})
    assert total(yard) == about(2 * LARGE, LARGE + 8, 4 * (LARGE + 8))
    yard.edit(instanceTypes=["m5.xlarge"], template={"disk": None})
    assert total(yard) == about(2 * LARGE, XLARGE, 4 * XLARGE)

    yard.pools["other"] = yard.pools.pop("web")
    assert figures(cost_of(plan(yard, "--prune"))) == about(2 * LARGE, 0, 0)


def test_a_choice_of_aws_is_a_range_and_the_totals_take_the_preferred_one(yard):
    types = ["m5.large", "c5.large", "m5.xlarge"]
    yard.pool("Managed", "listed", instanceTypes=types)
    yard.pool(name="cheapest", instanceTypes=types, mix={"onDemandStrategy": "lowest-price"})
    yard.pool(name="mixed", nodes=3, mix={"onDemandBase": 1, "onDemandPercent": 0})
    entries = [{"instanceType": "c5.large", "capacityType": "Spot"}, {"instanceType": "m5.xlarge"}]
    yard.pool("Machines", "fallback", nodes=1, fallback=entries)
    m5, c5 = spot("m5.large"), spot("c5.large")
    expected = {
        "listed": (2 * LARGE, 2 * C5, 2 * XLARGE),
        "cheapest": (2 * C5, 2 * C5, 2 * XLARGE),
        "mixed": (LARGE + 2 * sum(m5) / 3, LARGE + 2 * min(m5), LARGE + 2 * max(m5)),
        "fallback": (sum(c5) / 3, min(c5), XLARGE),
    }
    document = plan(yard)
    for name, amounts in expected.items():
        assert after_with_range(cost_of(document, name)) == about(*amounts), name
    assert (document["summary"]["cost"]["monthlyAfter"],) == about(
        sum(round(each[0], 2) for each in expected.values())
    )
    assert sorted(price_reads(yard)) == ["DescribeSpotPriceHistory", "GetProducts", "GetProducts"]

    text, markdown = yard.run("plan").out, yard.run("plan", "-o", "markdown").out
    for shown in (text, markdown):
        assert "cost: $0.00 -> $143.36 a month (+$143.36; from $127.30 to $283.52)" in shown
        assert shown.count("list prices") == 1
    assert "Cost of 4 pools: $0.00 -> " in text and r"Cost of 4 pools: \$0.00" in markdown
    assert len(price_reads(yard)) == 3, "later runs have the cache"


def test_status_says_what_falling_back_costs_and_an_edit_that_keeps_the_nodes_costs_nothing(yard):
    entries = [{"instanceType": "c5.large", "capacityType": "Spot"}, {"instanceType": "m5.large"}]
    yard.pool("Machines", fallback=entries)
    yard.sandbox.inject("capacity", instance_type="c5.large")
    yard.apply()
    first_choice = sum(spot("c5.large", [each["Placement"]["AvailabilityZone"] for each in yard.instances()]))
    cost = yard.status()["cost"]
    assert (cost["monthly"], cost["monthlyAboveFirstChoice"]) == about(2 * LARGE, 2 * LARGE - first_choice)
    text = yard.run("status").out
    assert f"fallback machines cost ${2 * LARGE - first_choice:.2f} more than the first choice" in text
    assert text.count("list prices") == 1

    yard.edit(tags={"team": "data"})
    assert "cost: $143.36 a month (no change)" in yard.run("plan").out


def test_every_disk_counts_with_its_provisioned_performance(yard):
    disk = {"sizeGiB": 100, "iops": 4000, "throughput": 225}
    volume = {"deviceName": "/dev/xvdc", "sizeGiB": 100, "type": "io2", "iops": 40_000}
    yard.pool(nodes=1, template={"disk": disk, "volumes": [volume]})
    gp3, io2 = 8 + 1000 * 0.005 + 100 * 0.04, 12.5 + 32_000 * 0.065 + 8000 * 0.0455
    assert total(yard)[1:2] == about(0.096 * 730 + gp3 + io2)


def test_denied_reads_cost_one_note_and_neither_the_plan_nor_its_approval(yard, tmp_path, monkeypatch):
    monkeypatch.setenv("NODEYARD_CACHE_DIR", "off")
    yard.pool(capacityType="Spot")
    allowed = plan(yard, "--out", tmp_path / "plan.json")
    yard.sandbox.inject("error", operation="GetProducts", code="AccessDeniedException")
    yard.sandbox.inject("error", operation="DescribeSpotPriceHistory", code="UnauthorizedOperation")

    denied = plan(yard, "--strict")
    (note,) = denied["clusters"][0]["notices"]
    assert note["level"] == "note"
    for said in ("pricing:GetProducts", "ec2:DescribeSpotPriceHistory", "2026-07-20", "on-demand price"):
        assert said in note["message"]
    assert figures(denied["summary"]["cost"]) == about(0, 2 * LARGE, 10 * LARGE)
    pools = [{**each["clusters"][0]["pools"][0], "cost": None} for each in (allowed, denied)]
    assert pools[0] == pools[1] and allowed["summary"] != denied["summary"]
    assert yard.apply("--plan", tmp_path / "plan.json").text.count("pricing:GetProducts") == 1


def test_a_pool_with_no_price_is_left_out_by_name(yard):
    yard.pool(name="dedicated", template={"placement": {"tenancy": "dedicated"}})
    assert plan(yard)["summary"]["cost"] is None
    yard.pool()
    text = yard.run("plan").out
    assert "no price is known for m5.large on dedicated tenancy; pool dedicated is left out" in text
    assert "Cost of 1 of 2 pools: $0.00 -> $143.36" in text


def test_the_built_in_sandbox_owns_up_to_its_spot_prices_and_keeps_them_to_itself(yard, cache_dir):
    yard.pool(capacityType="Spot")
    assert "spot prices are made up" in json.dumps(plan(yard, "--sandbox"))
    assert not cache_dir.exists() and not price_reads(yard)


@pytest.mark.parametrize("pool_type", POOL_TYPES)
def test_a_pool_of_requirements_is_priced_at_its_cheapest_match(yard, pool_type):
    needs = {"families": ["m5", "c5"], "sizes": ["large", "xlarge"]}
    if pool_type == "Machines":
        yard.pool(pool_type, nodes=1, fallback=[{"instanceRequirements": needs}])
    else:
        yard.pool(pool_type, nodes=1, instanceTypes=None, instanceRequirements=needs)
    assert after_with_range(cost_of(plan(yard))) == about(C5, C5, XLARGE)


def test_status_needs_no_spec_to_tell_the_cost(yard):
    yard.pool(nodes=1, template={"disk": {"sizeGiB": 120}})
    yard.apply()
    (pool,) = yard.cli(
        "status", "--cluster", "demo", "--region", "us-east-1", *yard.access, "-o", "json"
    ).json["pools"]
    assert (pool["cost"]["monthly"],) == about(LARGE + 8)


def test_scale_and_destroy_show_their_cost(yard):
    yard.pool(size={"desired": None, "min": 1})
    yard.apply()
    scaled = yard.cli("scale", yard.write(), "--to", 3, "--yes", *yard.access, "-o", "json").json
    assert figures(scaled["summary"]["cost"]) == about(LARGE, 3 * LARGE, 10 * LARGE)
    assert figures(yard.run("destroy", "-o", "json").json["summary"]["cost"]) == about(3 * LARGE, 0, 0)


def test_the_range_of_an_autoscaled_pool_reaches_its_dearest_match(yard):
    yard.pool("Machines", fallback=None, autoscale={}, instanceRequirements={"categories": ["m"]})
    yard.edit(size={"desired": None, "max": 1})
    types = yard.run("types", "-o", "json").json["types"]
    dearest = max(each["onDemandHourly"] or 0 for each in types) * 730 + DISK
    assert cost_of(plan(yard))["monthlyAtMaxRange"]["max"] == pytest.approx(dearest, abs=0.01)


def test_replacing_spot_nodes_with_their_like_neither_saves_nor_costs(yard):
    yard.pool(instanceTypes=["m5.xlarge", "c5.large"], capacityType="Spot")
    yard.pool("Machines", "batch", nodes=1, fallback=[{"instanceType": "m5.large", "capacityType": "Spot"}])
    yard.apply()
    for name in yard.pools:
        yard.edit(name, template={"disk": {"sizeGiB": 40}})
    before, after, _ = total(yard)
    assert (after - before,) == pytest.approx((3 * DISK,), abs=0.02)
