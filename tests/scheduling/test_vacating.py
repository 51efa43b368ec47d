"""Whether a node's pods fit on the others, and that no room is counted twice."""

import pytest

from nodeyard.model.scheduling import CPU, PODS, ClusterView, NodeShape, PodShape, ShapedPod
from nodeyard.model.well_known import CORDON
from nodeyard.scheduling.vacating import SpareRoom


def node(name, cpus=10, taints=()):
    return NodeShape(name, {}, {CPU: cpus, PODS: 100}, taints)


def view(pending=(), cordoned="", **nodes):
    """Each node has 10 CPUs, and pods that ask for these numbers of them."""
    pods = (
        ShapedPod("default", f"{name}{index}", PodShape(requests=((CPU, cpus), (PODS, 1))), name)
        for name, sizes in {**nodes, "": pending}.items()
        for index, cpus in enumerate(sizes)
    )
    return ClusterView(
        {name: node(name, taints=(CORDON,) * (name in cordoned)) for name in nodes}, tuple(pods)
    )


def test_room_that_one_node_counts_on_is_gone_for_the_next():
    spare = SpareRoom(view(a=[6], b=[6], c=[4]), closed="ab")
    assert spare.can_vacate("a") and spare.can_vacate("b")
    assert spare.vacate("a") and not spare.vacate("b")
    assert spare.is_needed("c")


def test_pending_pods_have_their_room_first():
    assert SpareRoom(view(a=[5], b=[5]), closed="a").can_vacate("a")
    assert not SpareRoom(view(a=[5], b=[5], pending=[1]), closed="a").can_vacate("a")


@pytest.mark.parametrize(("pending", "needed"), [(2, False), (7, True), (11, False)])
def test_a_cordoned_node_is_needed_by_a_pod_that_fits_only_there(pending, needed):
    spare = SpareRoom(view(a=[], b=[5], pending=[pending], cordoned="a"), closed="a")
    assert spare.is_needed("a") is needed


def test_a_fit_that_depends_on_the_order_of_the_pods_does_not_count():
    """The scheduler would give the small pod the emptier node, and leave the large one pending."""
    assert not SpareRoom(view(a=[2, 6], b=[4], c=[8])).can_vacate("a")
    assert SpareRoom(view(a=[2, 6], b=[4], c=[4])).can_vacate("a")


def test_a_successor_needs_room_only_for_what_fits_nowhere_else():
    spare = SpareRoom(view(a=[4, 4], b=[6]))
    assert sum(spare.left_over("a").values()) == 1
    assert spare.can_vacate("a", node("new", 4)) and not spare.can_vacate("a", node("new", 3))
