"""Today's nodeyard takes over the pools that the release left, in whatever state it left them."""

import pytest

from tests.release.world import read
from tests.support.yard import tags_of

WEB = {"app": "web"}
MARKS = ("nodeyard.dev/draining", "nodeyard.dev/shielded", "cluster-autoscaler.kubernetes.io/")
ROLLING = ("surge", "surge-ending", "roll", "blue-green")
LAUNCHING = ("launch-recorded", "launch-made", "fleet-made")
HELD = ("canary-group", "canary-machines", "back-managed", "back-group", "back-machines")


def assert_keeps_its_nodes(world, *flags, failed_canaries=()):
    """The release exited with 0 for a pool that was held after a failed canary, which was wrong."""
    before = world.running()
    plan = world.run("plan", "-o", "json", *flags).json
    pools = plan["clusters"][0]["pools"]
    errors = {pool["name"]: pool["error"]["reason"] for pool in pools if pool["error"]}
    assert errors == dict.fromkeys(failed_canaries, "CanaryFailed")
    assert not [pool for pool in pools if pool["refusals"]]
    assert (plan["summary"]["nodesReplaced"], plan["summary"]["nodesRemoved"]) == (0, 0)
    assert not plan["summary"]["changes"]
    world.run("plan", "--check", *flags, status=3 if failed_canaries else 0)
    world.run("apply", "--yes", *flags, status=1 if failed_canaries else 0)
    world.clock.sleep(600)  # AWS may act later on what was written
    assert world.running() == before
    assert not world.yard.writes("UpdateNodegroupVersion")


def test_settled_pools_keep_their_nodes_even_after_new_images(world):
    world.restore("settled")
    world.sandbox.publish_images()
    assert_keeps_its_nodes(world)
    assert_keeps_its_nodes(world, "--prune")
    pools = world.run("status", "-o", "json").json["pools"]
    assert {pool["name"]: pool["outdated"] for pool in pools} == dict.fromkeys(read("settled/goals.yaml"), 0)


def test_no_node_of_a_settled_pool_is_cordoned_or_drained(world, kubernetes):
    world.restore("settled")
    world.join(kubernetes)
    assert world.nodes().keys() == world.running() - world.seeded
    kubernetes.keep_running("web", len(world.nodes()), WEB)
    pods = kubernetes.pods().keys()
    assert_keeps_its_nodes(world)
    assert kubernetes.pods().keys() == pods and not marked(world)


@pytest.mark.slow
def test_records_in_tags_are_still_read(world, subtests):
    world.restore("settled")
    spec = world.folder / "spec.yaml"

    with subtests.test("why entries were passed over"):
        assert "InsufficientInstanceCapacity" in world.run("status", "--pool", "fallback").out
    with subtests.test("which tags are nodeyard's to remove"):
        untagged = world.yard.file
        untagged.write_text(spec.read_text("utf-8").replace("tags: {team: équipe}", ""), "utf-8")
        (untagged.parent / "join.sh").write_bytes((world.folder / "join.sh").read_bytes())
        world.run("apply", "--yes", "--pool", "mixed", spec=untagged)
        for each in (*world.yard.scaling_groups("mixed"), *world.yard.instances("mixed")):
            assert "team" not in tags_of(each)
    with subtests.test("that adopted nodes differ from their spec"):
        for pool in ("adopted-group", "adopted-node-group"):
            old = world.yard.instance_ids(pool)
            world.run("roll", "--yes", "--pool", pool)
            assert old and not old & world.running()


@pytest.mark.slow
def test_holds_stay_until_a_roll(world, kubernetes):
    world.restore("held")
    world.join(kubernetes)
    assert_keeps_its_nodes(world, failed_canaries=("canary-group", "canary-machines"))
    for pool in world.run("plan", "-o", "json").json["clusters"][0]["pools"]:
        assert "held" in str(pool["notices"]), pool["name"]

    lost = {world.yard.instances(pool)[0]["InstanceId"] for pool in HELD}
    world.yard.aws.ec2.terminate_instances(InstanceIds=sorted(lost))
    world.clock.sleep(120)
    world.run("apply", "--yes", status=1)
    for pool in HELD:
        assert scripts(world, pool) == ["one", "one"], pool
    places = {(each["InstanceType"], each["SubnetId"]) for each in world.yard.instances("canary-machines")}
    assert len(places) == 1, "the rejected type or subnet was launched"

    world.run("roll", "--yes", "--pool", "back-machines")
    assert scripts(world, "back-machines") == ["two", "two"]


def scripts(world, pool):
    """What each instance's user data echoes."""
    ids = world.yard.instance_ids(pool)
    data = (each.user_data.decode() for each in world.sandbox.machines() if each.id in ids)
    return [each.partition("\necho ")[2].split()[0] for each in data]


@pytest.fixture
def interrupted(world, kubernetes):
    """With the Nodes as the killed commands left them, and a pod on each."""
    world.restore("interrupted")
    world.clock.sleep(30)
    world.join(kubernetes)
    nodes = world.nodes()
    kubernetes.keep_running("web", len(nodes), WEB)
    for instance, patch in world.renamed(read("interrupted/nodes.yaml")).items():
        kubernetes.request("PATCH", f"/api/v1/nodes/{nodes[instance]['metadata']['name']}", patch)
    yield world
    assert not kubernetes.violations, "a node was terminated undrained"


def marked(world):
    return {
        instance
        for instance, node in world.nodes().items()
        if node["spec"].get("unschedulable")
        or any(key.startswith(MARKS) for key in node["metadata"].get("annotations", ()))
    }


def assert_at_rest(world, pool, spec="spec.yaml"):
    yard = world.yard
    world.clock.sleep(120)
    world.run("plan", "--check", "--pool", pool, spec=spec)
    assert len(yard.instances(pool)) == 2
    assert not marked(world) & yard.instance_ids(pool)
    assert len(yard.nodegroups(pool)) <= 1
    groups = [(each["DesiredCapacity"], each["MaxSize"]) for each in yard.scaling_groups(pool)]
    assert groups in ([], [(2, 2 if pool == "surge" else 3)])


@pytest.mark.slow
def test_rollouts_finish_with_the_successors_that_they_have(interrupted, subtests):
    world = interrupted
    for pool, leaving in world.renamed(read("interrupted/leaving.yaml")).items():
        with subtests.test(pool):
            staying = world.yard.instance_ids(pool) - set(leaving)
            assert staying and leaving
            world.run("apply", "--yes", "--pool", pool)
            assert_at_rest(world, pool)
            assert staying <= world.running() and world.running().isdisjoint(leaving)


@pytest.mark.slow
def test_rollouts_back_out_when_the_spec_is_reverted(interrupted, subtests):
    world = interrupted
    leaving = world.renamed(read("interrupted/leaving.yaml"))
    for pool in ROLLING:
        with subtests.test(pool):
            world.run("apply", "--yes", "--pool", pool, spec="before.yaml")
            assert_at_rest(world, pool, "before.yaml")
            assert set(leaving[pool]) <= world.yard.instance_ids(pool)


def test_a_launch_in_flight_is_made_exactly_once(world, subtests):
    world.restore("interrupted")
    for pool in LAUNCHING:
        with subtests.test(pool):
            # Hidden for a while, so that only the record and its token prevent a second launch.
            for unsettled in world.yard.instances(pool)[1:]:
                world.sandbox.inject("hide", instance_id=unsettled["InstanceId"], times=4)
            world.run("apply", "--yes", "--pool", pool)
            world.sandbox.clear_faults()
            world.run("plan", "--check", "--pool", pool)
            ever = world.yard.aws.ec2.describe_instances(
                Filters=[{"Name": "tag:nodeyard:pool", "Values": [pool]}]
            )
            states = [each["State"]["Name"] for found in ever["Reservations"] for each in found["Instances"]]
            assert states == ["running", "running"]
