"""The real scheduler and controllers on the sandbox's nodes, and the record that the other tests rely on."""

import pytest

from tests.support.kubernetes import NODES, PODS


def evict(cluster, pod):
    name = pod["metadata"]["name"]
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
    cluster.request("POST", f"{PODS}/{name}/eviction", eviction)


def cordon(cluster, name):
    cluster.request("PATCH", f"{NODES}/{name}", {"spec": {"unschedulable": True}})


def test_pods_start_on_the_fake_clock_and_their_troubles_are_recorded(site, cluster, clock):
    site.start("Machines", 2)
    cluster.deployment("web", 3, ready_after=25)
    cluster.daemon_set("logs")
    cluster.job("report")
    site.record()
    cluster.deployment("broken", 1, ready_after="never")

    for pod in (*cluster.pods_of("web")[:2], *cluster.pods_of("report")):
        evict(cluster, pod)
    clock.sleep(24)
    assert cluster.history["web"].ready == 1
    clock.sleep(2)

    web = cluster.history["web"]
    assert (web.ready, web.lowest_ready, web.evictions) == (3, 1, 2)
    assert (cluster.history["logs"].lowest_ready, cluster.history["broken"].ready) == (2, 0)
    assert cluster.jobs("Failed") == ["report"]


@pytest.mark.slow
def test_pods_wait_for_a_node_with_room(site, cluster, yard, clock):
    site.start("Machines", 1, fallback=[{"instanceType": "g5.xlarge"}])
    cluster.deployment("train", 2, gpus=1)
    cluster.deployment("wide", 1, cpu="4")
    cluster.record()
    clock.sleep(5)
    assert cluster.history["train"].ready == 1

    yard.edit(size={"desired": 2})
    yard.run("apply")
    clock.sleep(5)
    assert (cluster.history["train"].ready, cluster.history["wide"].ready) == (2, 0)


@pytest.mark.slow
@pytest.mark.parametrize(("terminated", "seconds"), [(False, 12), (True, 362)])
def test_a_pod_waits_until_its_volume_has_left_the_last_node(site, cluster, aws, clock, terminated, seconds):
    site.start("Machines", 2)
    cluster.stateful_set("db", 1)
    site.record()
    [pod] = cluster.pods_of("db")
    [(instance_id, node)] = [each for each in site.nodes().items() if "volumesAttached" in each[1]["status"]]
    assert node["metadata"]["name"] == pod["spec"]["nodeName"]
    assert node["status"]["volumesInUse"] == ["kubernetes.io/csi/ebs.csi.aws.com^vol-data-db-0"]

    cordon(cluster, pod["spec"]["nodeName"])
    evict(cluster, pod)
    if terminated:
        aws.ec2.terminate_instances(InstanceIds=[instance_id])
    clock.sleep(seconds - 1)
    assert cluster.history["db"].ready == 0
    clock.sleep(2)
    assert cluster.history["db"].ready == 1
    assert [key for key, each in site.nodes().items() if "volumesAttached" in each["status"]] != [instance_id]
