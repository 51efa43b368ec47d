"""Going back to an earlier launch template version."""

from tests.support.edits import command, each_type, rolled_by_nodeyard


def versions_in_use(yard):
    return {node["version"] for node in yard.status()["nodes"]}


@each_type
def test_rollback_holds_until_the_spec_changes(yard, pool_type):
    yard.pool(pool_type)
    yard.apply()
    yard.edit(**command("echo bad"))
    yard.apply()
    outcome = yard.run("rollback", "--pool", "web")
    assert "2 nodes replaced" in outcome.out
    assert "the spec still asks for what was rejected" in outcome.out
    assert versions_in_use(yard) == {1}

    held = yard.instance_ids()
    yard.apply()
    yard.edit(template={"bootstrap": None})
    yard.apply()
    assert yard.instance_ids() == held
    assert "held" not in yard.run("plan").out


@rolled_by_nodeyard
def test_rollback_drains_like_any_roll_and_roll_undoes_it(site, pool_type):
    yard = site.yard
    site.start(pool_type)
    for text in ("echo two", "echo three"):
        yard.edit(**command(text))
        yard.apply()
    yard.run("rollback", "--pool", "web", "--to", 1)
    assert versions_in_use(yard) == {1}
    yard.run("roll")
    assert versions_in_use(yard) == {3}
    assert site.fewest_serving == 2
    site.assert_at_rest(2)


def test_an_edit_after_rolling_back_an_image_keeps_the_image_that_works(yard, sandbox):
    yard.pool("AutoScaling")
    yard.apply()
    good = yard.instances()[0]["ImageId"]
    sandbox.publish_images()
    yard.apply("--upgrade-images")
    yard.run("rollback", "--pool", "web")
    yard.edit(**command("echo unrelated"))
    yard.apply()
    assert {each["ImageId"] for each in yard.instances()} == {good}


def test_eks_is_not_asked_to_go_back_a_release(yard, sandbox):
    yard.pool("Managed")
    yard.apply()
    sandbox.publish_images()
    yard.edit(**command("echo two"))
    yard.apply("--upgrade-images")
    sandbox.calls.clear()
    assert "EKS cannot go back" in yard.run("rollback", "--pool", "web", status=1).err
    assert not yard.writes()


def test_a_rollback_to_another_architecture_is_refused(yard):
    yard.pool("AutoScaling", nodes=0)
    yard.apply()
    yard.edit(instanceTypes=["m6g.large", "m7g.large"])
    yard.apply()
    assert "is for x86_64" in yard.run("rollback", "--pool", "web", status=1).err


def test_a_version_that_is_not_there_is_bad_input(yard):
    yard.pool("AutoScaling")
    yard.apply()
    assert "no earlier version" in yard.run("rollback", "--pool", "web", status=2).err
    assert "has no version 7" in yard.run("rollback", "--pool", "web", "--to", 7, status=2).err
