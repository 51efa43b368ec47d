"""`kubectl delete --cascade=orphan` keeps a pool's nodes. These tests play the garbage collector."""

from datetime import UTC, datetime

from nodeyard.kube.custom import CustomMetadata, CustomObject
from nodeyard.operator.deletions import Deletions
from nodeyard.operator.requests import FINALIZER, Catalog
from tests.support.operator import API, eventually
from tests.support.yard import tags_of


def collect_garbage(control_plane):
    return control_plane.http.patch(
        f"{API}/workerpools/web",
        json={"metadata": {"finalizers": [FINALIZER]}},
        headers={"Content-Type": "application/merge-patch+json"},
    )


def test_a_pool_that_is_orphaned_while_the_operator_is_down_keeps_its_nodes(operator, yard, control_plane):
    replica = operator.start()
    yard.pool("Machines", nodes=1)
    operator.apply()
    operator.settle()
    nodes = yard.instance_ids()
    replica.terminate()

    operator.kubectl("delete", "workerpool", "web", "--cascade=orphan", "--wait=false")
    assert "stays until the operator" in collect_garbage(control_plane).text

    operator.start()
    eventually(lambda: operator.get()["metadata"]["finalizers"] == ["orphan"], "the hand-over")
    assert operator.get()["metadata"]["annotations"]["nodeyard.dev/keep-on-delete"] == "true"
    assert yard.instance_ids() == nodes
    assert tags_of(yard.templates()[0])["nodeyard:managed-by"] == "cli"


def deleted(*finalizers):
    metadata = CustomMetadata(
        "web", uid="1", deletion_timestamp=datetime.now(UTC), finalizers=(FINALIZER, *finalizers)
    )
    return CustomObject("WorkerPool", metadata, {"type": "Machines"})


def task(deletions, listed):
    return Catalog([deletions.as_meant(listed)]).requests["web"].task


def test_without_the_policy_the_watch_tells_how_a_pool_was_deleted():
    orphaned, ordinary = Deletions(watched=True), Deletions(watched=True)
    assert task(orphaned, deleted()) == "apply", "the list was ahead of the watch"

    for seen in (deleted("orphan"), deleted()):
        orphaned.note(seen, gone=False)
    ordinary.note(deleted(), gone=False)
    assert (task(orphaned, deleted()), task(ordinary, deleted())) == ("hand-over", "destroy")
    assert (orphaned.lacks_annotation(deleted()), ordinary.lacks_annotation(deleted())) == (True, False)
