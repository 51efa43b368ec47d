"""A plan gives advice when a setting is chosen, and an unchanged plan of a healthy spec has no notes."""

CAUTIONS = ("machines match", "restore the spot share", "at risk without draining")


def notices(yard):
    pools = yard.run("plan", "-o", "json").json["clusters"][0]["pools"]
    return " ".join(each["message"] for pool in pools for each in pool["notices"])


def test_advice_comes_with_a_new_pool_or_a_changed_setting_and_from_the_doctor(yard):
    yard.pool(
        size={"min": 1, "desired": None},
        instanceTypes=["m5.large", "c5.large"],
        mix={"onDemandBase": 1, "onDemandPercent": 0},
        spot={"capacityRebalance": True},
    )
    yard.pool("Machines", "batch", nodes=1, repair={})
    first = notices(yard)
    assert all(each in first for each in (*CAUTIONS, "without the operator", "access to Kubernetes"))
    yard.apply()
    assert notices(yard) == ""
    report = yard.run("doctor", "--no-kubernetes", status=None).out
    assert all(each in report for each in CAUTIONS)

    yard.edit(template={"disk": {"sizeGiB": 30}})
    assert not any(each in notices(yard) for each in CAUTIONS)
    yard.edit(mix={"onDemandBase": 2})
    edited = notices(yard)
    assert [each for each in CAUTIONS if each in edited] == ["restore the spot share"]
