"""The sandbox starts with groups of its own, which count toward AWS's quotas."""


def remove_every_group(eks, autoscaling, sleep):
    def groups():
        return [
            each["AutoScalingGroupName"]
            for each in autoscaling.describe_auto_scaling_groups()["AutoScalingGroups"]
        ]

    for name in eks.list_nodegroups(clusterName="demo")["nodegroups"]:
        eks.delete_nodegroup(clusterName="demo", nodegroupName=name)
    while eks.list_nodegroups(clusterName="demo")["nodegroups"]:
        sleep(0.5)
    for name in groups():
        autoscaling.delete_auto_scaling_group(AutoScalingGroupName=name, ForceDelete=True)
    while groups():
        sleep(0.5)
