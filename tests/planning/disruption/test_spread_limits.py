"""Where holding a pool back, and keeping one from being pruned, begin and end."""

from tests.planning.disruption.test_obstacles import start
from tests.planning.disruption.test_spread import HELD_BACK, images, two_pools
from tests.support.edits import command


def test_a_failed_image_stops_a_rollout_that_has_passed_its_own_canary(yard, sandbox):
    before = two_pools(yard, "AutoScaling", nodes=3)
    sandbox.publish_images()
    while before <= yard.instance_ids("m"):
        assert yard.killed_after(2, "apply", "--upgrade-images", "--pool", "m")
        yard.clock.sleep(5)
    left = before & yard.instance_ids("m")
    assert left and len(images(yard)) == 2
    yard.run("apply", "--upgrade-images", "--pool", "a", status=1)
    assert f"{HELD_BACK} a" in yard.run("apply", "--upgrade-images", "--pool", "m", status=4).err
    assert left & yard.instance_ids("m")


def test_an_empty_pool_keeps_an_image_that_it_had_long_before_the_failure(yard, sandbox):
    two_pools(yard, "AutoScaling", nodes=0)
    working = {each["ImageId"] for each in yard.instances("a")}
    sandbox.publish_images()
    yard.run("apply", "--upgrade-images", "--pool", "m")
    yard.clock.sleep(3600)
    yard.run("apply", "--upgrade-images", "--pool", "a", status=1)
    yard.edit("m", size={"desired": 1})
    yard.run("apply", "--pool", "m")
    assert images(yard) != working


def test_no_node_goes_whose_successor_would_not_be_added_to_the_load_balancer(yard, aws):
    vpc = aws.eks.describe_cluster(name="demo")["cluster"]["resourcesVpcConfig"]["vpcId"]
    [created] = aws.elbv2.create_target_group(Name="web", Protocol="HTTP", Port=80, VpcId=vpc)["TargetGroups"]
    pace = {"maxSurge": 0, "maxUnavailable": 1}
    group = start(yard, targetGroupARNs=[created["TargetGroupArn"]], rollout=pace)
    before = yard.instance_ids()
    aws.autoscaling.suspend_processes(**group, ScalingProcesses=["AddToLoadBalancer"])
    yard.edit(**command("echo two"))
    assert "AddToLoadBalancer process is suspended" in yard.run("plan").out
    yard.run("apply", status=4)
    assert yard.instance_ids() == before
