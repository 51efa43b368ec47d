"""A plan gives advice when a setting is chosen, and an unchanged plan of a healthy spec has no notes."""

CAUTIONS = ("machines match", "restore the spot share", "at risk without draining")


def notices(yard):
    lines = yard.run("plan").out.splitlines()
    return " ".join(each for each in lines if each.strip().startswith(("note:", "warning:")))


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
    assert [each for each in CAUTIONS if each in yard.run("status").out] == list(CAUTIONS[1:])
    report = yard.run("doctor", "--no-kubernetes", status=None).out
    assert all(each in report for each in CAUTIONS)

    yard.edit(template={"disk": {"sizeGiB": 30}})
    assert not any(each in notices(yard) for each in CAUTIONS)
    yard.edit(mix={"onDemandBase": 2})
    edited = notices(yard)
    assert [each for each in CAUTIONS if each in edited] == ["restore the spot share"]


def test_a_refused_destroy_says_why_once(yard):
    for name in ("a", "b"):
        yard.pool(name=name, nodes=0, deletionProtection=True)
    yard.apply()
    refused = yard.run("destroy", status=None)
    assert refused.status and refused.text.count("deletion protection") == 1
    assert refused.err.startswith("error: demo/a, demo/b: ") and refused.err.count("\n") == 1
    assert "refused" in refused.out and "done" not in refused.out
