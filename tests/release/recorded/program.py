"""A program written against the release. It uses every public name, and each attribute that the docs name."""

import tempfile
from pathlib import Path

from nodeyard import (
    AccessDenied,
    AwsError,
    CredentialsError,
    KubernetesError,
    NoCapacity,
    NodeTemplate,
    NodeyardError,
    Problem,
    QuotaExceeded,
    Refused,
    RetryLater,
    Spec,
    SpecError,
    TargetCluster,
    Unfinished,
    WorkerPool,
    apply,
    load,
    plan,
)

CLUSTER = TargetCluster(metadata={"name": "prod"}, spec={"region": "us-east-1"})
BASE = NodeTemplate(metadata={"name": "base"}, spec={"role": "prod-node", "keyName": "prod"})
POOL = {"type": "Machines", "fallback": [{"instanceType": "m5.large"}], "templateRef": "base"}


def web(desired):
    size = {"min": 0, "max": 2, "desired": desired}
    return WorkerPool(metadata={"name": "web"}, spec={**POOL, "size": size})


def raised(kind, function, *args, **options):
    try:
        function(*args, **options)
    except kind as error:
        return error
    raise AssertionError(f"no {kind.__name__}")


unset = {**POOL, "size": {"min": 0, "max": 1}, "template": {"keyName": None}}
document = {"apiVersion": "nodeyard.dev/v1alpha1", "kind": "WorkerPool", "metadata": {"name": "idle"}}
spec = load(CLUSTER, BASE, web(1), {**document, "spec": unset})
assert isinstance(spec, Spec)

first = plan(spec, kubernetes=False, prune=False, upgrade_images=True, allow_undrained=False)
assert first.changes and all(change.summary and change.nodes == 0 for change in first.changes)
raised(Refused, apply, load(CLUSTER, BASE, web(2)), first)

events = []
apply(spec, first, timeout=1800, on_event=lambda event: events.append((event.pool, event.text)))
assert {pool for pool, _ in events} == {"prod/web", "prod/idle"}
assert all(isinstance(text, str) for _, text in events)
assert not plan(spec, kubernetes=False, kubeconfig=None, context=None).changes

smaller = load(CLUSTER, BASE, web(0))
assert sum(change.nodes for change in plan(smaller, kubernetes=False).changes) == 1
apply(smaller, kubernetes=False, prune=True)
assert not plan(smaller, kubernetes=False, prune=True).changes

with tempfile.TemporaryDirectory() as folder:
    file = Path(folder, "spec.yaml")
    file.write_text(
        "apiVersion: nodeyard.dev/v1alpha1\nkind: TargetCluster\nmetadata: {name: a}\nspec: {region: x}"
    )
    for path in (folder, file):
        (problem,) = raised(SpecError, load, path).problems
        assert isinstance(problem, Problem) and problem.message and problem.hint
        assert (problem.file, problem.line, problem.field) == (str(file), 4, "spec.region")

elsewhere = TargetCluster(
    metadata={"name": "prod"}, spec={"region": "us-east-1", "accountId": "210987654321"}
)
assert (
    raised(CredentialsError, plan, load(elsewhere, BASE, web(0)), kubernetes=False).reason == "WrongAccount"
)

for kind in (AccessDenied, CredentialsError, NoCapacity, QuotaExceeded, RetryLater):
    assert issubclass(kind, AwsError)
for kind in (AwsError, KubernetesError, Refused, SpecError, Unfinished):
    assert issubclass(kind, NodeyardError)
