"""Plans that the release saved."""

from tests.release.world import read


def test_every_goal_is_what_the_release_saved(world):
    world.restore("settled")
    pools = world.run("plan", "-o", "json").json["clusters"][0]["pools"]
    assert {pool["name"]: pool["goal"] for pool in pools} == read("settled/goals.yaml")


def test_a_saved_plan_applies_and_still_approves_nothing_else(world):
    world.restore("edited")
    yard, plan = world.yard, world.saved_plan()
    yard.file.write_text((world.folder / "spec.yaml").read_text().replace("sizeGiB: 80", "sizeGiB: 81"))
    world.run("apply", "--plan", plan, spec=yard.file, status=1)
    assert not yard.writes()

    replaced = {
        each for pool in ("managed", "blue-green", "group", "machines") for each in yard.instance_ids(pool)
    }
    world.run("apply", "--plan", plan)
    world.run("plan", "--check", "--prune")
    assert len(replaced) == 8 and not replaced & world.running()
    sizes = {"managed": 3, "group": 1, "machines": 3, "pruned": 0, "adopted": 1, "new-machines": 1}
    assert {pool: len(yard.instances(pool)) for pool in sizes} == sizes
