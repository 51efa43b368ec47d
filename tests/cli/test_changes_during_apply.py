"""What turns up after the plan was approved is not carried out under that approval."""

from tests.support.edits import command


def after_the_first_write(action):
    """An `on_call` that acts once, as someone else would while the apply runs."""
    pending = [action]

    def on_call(operation, error):
        if operation.writes and pending:
            pending.pop()()

    return on_call


def test_drift_during_an_apply_stops_it_and_is_left_for_the_next_plan(yard, aws):
    yard.pool()
    yard.apply()
    name = yard.scaling_groups()[0]["AutoScalingGroupName"]
    yard.edit(tags={"team": "a"})

    def raise_the_maximum():
        aws.autoscaling.update_auto_scaling_group(AutoScalingGroupName=name, MaxSize=20)

    message = yard.run("apply", on_call=after_the_first_write(raise_the_maximum), status=4).err
    assert "stopped, because it would also resize" in message
    assert yard.scaling_groups()[0]["MaxSize"] == 20
    yard.apply()
    assert yard.scaling_groups()[0]["MaxSize"] == 10


def test_a_spot_share_changed_during_an_apply_is_not_put_back_undrained(yard, aws):
    """The flag accepts what the plan showed, and this plan showed nothing undrained."""
    yard.pool(instanceTypes=["m5.large", "m6a.large"], mix={"onDemandPercent": 100})
    yard.apply()
    name = yard.scaling_groups()[0]["AutoScalingGroupName"]
    yard.edit(**command("echo two"))

    def change_the_share():
        policy = {"InstancesDistribution": {"OnDemandPercentageAboveBaseCapacity": 50}}
        aws.autoscaling.update_auto_scaling_group(AutoScalingGroupName=name, MixedInstancesPolicy=policy)

    outcome = yard.run(
        "apply", "--allow-undrained", on_call=after_the_first_write(change_the_share), status=4
    )
    assert "stopped, because it would also" in outcome.err
    distribution = yard.scaling_groups()[0]["MixedInstancesPolicy"]["InstancesDistribution"]
    assert distribution["OnDemandPercentageAboveBaseCapacity"] == 50
