"""EKS refuses a maxUnavailable above a node group's maximum size."""


def limit(yard):
    (group,) = yard.nodegroups()
    return group["updateConfig"]["maxUnavailable"]


def test_it_follows_the_maximum_down_and_up(yard):
    yard.pool("Managed", nodes=1, rollout={"maxUnavailable": 4})
    for maximum, sent in ((3, 3), (2, 2), (10, 4)):
        yard.edit(size={"max": maximum})
        yard.apply()
        assert limit(yard) == sent


def test_a_blue_green_lowers_it_with_the_old_groups_maximum(kube_yard, kubernetes):
    yard = kube_yard
    yard.pool("Managed", nodes=1, rollout={"maxUnavailable": 4})
    yard.apply()
    kubernetes.keep_running("web", 1, {"app": "web"})
    yard.edit(instanceTypes=["m6a.large"])
    yard.apply()
    (frozen,) = yard.writes("UpdateNodegroupConfig")
    assert (frozen.params["scalingConfig"]["maxSize"], frozen.error, limit(yard)) == (1, None, 4)
