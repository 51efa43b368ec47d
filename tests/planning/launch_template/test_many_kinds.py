"""A hold on a pool that runs more kinds of machines than a tag can list."""

TYPES = ("m5.large", "m5.xlarge", "m6a.large", "m6i.large", "c5.large")


def test_an_abort_keeps_every_kind_and_launches_no_other_architecture(yard):
    def entries(*names):
        return [{"instanceType": name} for name in names]

    yard.pool("Machines", nodes=0, instanceTypes=None, fallback=entries(*TYPES, "m6g.large"), size={"max": 9})
    for number, name in enumerate(TYPES, 1):
        yard.edit(size={"desired": number})
        yard.run("apply")
        yard.sandbox.inject("capacity", instance_type=name)
    before = yard.instance_ids()
    yard.edit(template={"disk": {"sizeGiB": 77}}, rollout={"mode": "Manual"})
    yard.run("apply")

    yard.run("abort")

    assert yard.instance_ids() == before
    assert not [each for each in yard.changes() if each["verb"] == "replace"]
    yard.edit(size={"desired": 6})
    yard.run("apply", "--timeout", "1m", status=4)
    assert yard.instance_ids() == before
