"""A plan gives advice when a setting is chosen, and only the risk of undrained nodes after that."""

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
    assert notices(yard).count("warning:") == 2 and "note:" not in notices(yard)
    assert [each for each in CAUTIONS if each in yard.run("status").out] == list(CAUTIONS[1:])
    report = yard.run("doctor", "--no-kubernetes", status=None).out
    assert all(each in report for each in CAUTIONS)

    yard.edit(template={"disk": {"sizeGiB": 30}})
    assert "machines match" not in notices(yard)
    yard.edit(size={"max": 20})
    assert "machines match" in notices(yard)


def test_handing_a_mix_to_the_autoscaler_is_warned_of_although_nothing_changes_in_aws(yard):
    yard.pool(mix={"onDemandBase": 1, "onDemandPercent": 0})
    yard.apply()
    assert notices(yard) == ""
    yard.edit(size={"desired": None})
    assert not yard.changes() and "restore the spot share" in notices(yard)


def test_a_refused_destroy_says_why_once(yard):
    for name in ("a", "b"):
        yard.pool(name=name, nodes=0, deletionProtection=True)
    yard.apply()
    refused = yard.run("destroy", status=None)
    assert refused.status and refused.text.count("deletion protection") == 1
    assert refused.err.startswith("error: demo/a, demo/b: ") and refused.err.count("\n") == 1
    assert "refused" in refused.out and "done" not in refused.out
