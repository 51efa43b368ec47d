"""An interruption's notice on a Node, against a real API server."""

from nodeyard.state.annotations import Interruption

NOTICE = Interruption("web", "spot interruption")


def test_a_plan_from_before_the_notice_does_not_lift_its_cordon(cluster, kube):
    cluster.add_node("one", "i-0a")
    kube.mark("one", draining=False, shielded=True)
    node = kube.interrupt("one", "i-0a", NOTICE, cordon=True)
    assert (node.cordoned, node.shielded, node.interruption) == (True, True, NOTICE)

    kube.mark("one", draining=False, shielded=False)
    assert kube.nodes()["i-0a"].cordoned


def test_a_node_that_has_taken_over_the_name_is_left_alone(cluster, kube):
    cluster.add_node("one", "i-0b")
    assert kube.interrupt("one", "i-0a", NOTICE, cordon=True) is None
    node = kube.nodes()["i-0b"]
    assert (node.cordoned, node.interruption) == (False, None)
