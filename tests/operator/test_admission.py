"""The CEL rules on a real API server, for new objects and for those that an earlier release stored."""

import contextlib
import copy
import json

import pytest

from nodeyard.spec import crds, resolve
from nodeyard.spec.admission import RULES
from tests.spec import test_spellings
from tests.support.operator import API, eventually
from tests.support.specs import document, merged

DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
CLUSTER = {"region": "us-east-1"}
POOL = {
    "type": "Machines",
    "size": {"min": 0, "max": 3},
    "instanceTypes": ["m5.large"],
    "template": {"role": "demo-node"},
}
FALLBACK = {"instanceTypes": None, "fallback": [{"instanceType": "m5.large"}]}
ROLE_LABEL = {"labels": {"node-role.kubernetes.io/worker": "true"}}


def pool(change, name="web"):
    return document("WorkerPool", name, merged(POOL, change))


def cluster(change):
    return document("TargetCluster", "demo", merged(CLUSTER, change))


MISTAKES = [
    ("kubelet refuses to start", pool(ROLE_LABEL)),
    ("kubelet refuses to start", pool({"labels": {"k8s.io/role": "x"}})),
    ("whose key holds", pool({"type": "Managed", "labels": {"node.kubernetes.io/role": "x"}})),
    ("empty value", pool({"type": "Managed", "labels": {"team": ""}})),
    ("at least 1", pool({"type": "Managed", "size": {"max": 0}})),
    ("are both 0", pool({"rollout": {"maxSurge": 0, "maxUnavailable": "0%"}})),
    ("are both 0", pool({"rollout": {"maxSurge": "0%", "maxUnavailable": 0}})),
    ("no effect beside fallback", pool({**FALLBACK, "capacityType": "Spot"})),
    ("two or more", pool({**FALLBACK, "returnToPreferred": True})),
    ("only for AutoScaling", pool({"capacityType": "Spot", "spot": {"capacityRebalance": True}})),
    ("EKS decides", pool({"type": "Managed", "capacityType": "Spot", "spot": {"maxPrice": "0.5"}})),
    ("warmPool is not for", pool({"type": "Machines", "warmPool": {"min": 1}})),
    ("autoscale is only", pool({"type": "Managed", "autoscale": {}})),
    ("both size the pool", pool({"type": "Machines", "autoscale": {}, "size": {"desired": 1}})),
    ("drainOnTerminate is only", pool({"type": "Managed", "drainOnTerminate": True})),
    ("are reserved", pool({"tags": {"AWS:mine": "x"}})),
    ("are reserved", cluster({"tags": {"nodeyard:pool": "x"}})),
    (
        "another account",
        cluster({"accountId": "111111111111", "assumeRoleARN": "arn:aws:iam::222222222222:role/a"}),
    ),
]
NEAR_MISSES = [
    pool({"labels": {"node.kubernetes.io/role": "x", "a.kubelet.kubernetes.io/b": "", "k8s.io": "x"}}),
    pool({"labels": {"topology.kubernetes.io/zone": "a", "notkubernetes.io/a": "b"}}),
    pool({"type": "Managed", "labels": {"team": "a"}, "spot": {"capacityRebalance": False}}),
    pool({"rollout": {"maxSurge": 0, "maxUnavailable": "10%"}, "returnToPreferred": False}),
    pool({"tags": {"my-aws:team": "x"}, "size": {"max": 0}}),
    cluster({"accountId": "111111111111", "assumeRoleARN": "arn:aws:iam::111111111111:role/a"}),
]


def problems(item):
    return resolve([item] if item["kind"] == "TargetCluster" else [cluster({}), item])[1]


def test_the_api_server_refuses_only_what_validation_refuses(operator):
    for message, item in MISTAKES:
        assert message in operator.try_apply(item).text, item
        assert problems(item), item
    for item in NEAR_MISSES:
        operator.apply(item)
        assert not problems(item), item
    newer = {rule.message for rules in RULES.values() for rule in rules if not rule.always_enforced}
    assert all(any(message in each for message, _ in MISTAKES) for each in newer)


def test_the_api_server_takes_the_spellings_that_validation_takes(operator):
    for item in (test_spellings.USUAL, *test_spellings.OTHERS, pool({"capacityType": "on-demand"})):
        assert operator.try_apply(item).is_success, item
    for size in test_spellings.BAD_SIZES:
        assert "sizeGiB" in operator.try_apply(pool({"template": {"disk": {"sizeGiB": size}}})).text, size


def test_a_pool_may_leave_any_field_to_the_defaults_or_unset_it(operator):
    defaults = POOL | {"type": "Managed", "labels": {"a": "1", "b": "2"}, "capacityType": "Spot"}
    parts = [
        {},
        {"size": {"max": 5}, "spot": {}},
        {"type": "Managed", "labels": {"a": None}, "capacityType": None, "rollout": {"maxSurge": None}},
        {
            "type": "Machines",
            "instanceTypes": None,
            "capacityType": None,
            "spot": None,
            "fallback": FALLBACK["fallback"],
        },
    ]
    pools = [document("WorkerPool", f"pool-{index}", each) for index, each in enumerate(parts)]
    operator.apply(cluster({"poolDefaults": defaults}), *pools)
    stored = operator.all("targetclusters") + operator.all()
    assert [each["spec"] for each in stored] == [CLUSTER | {"poolDefaults": defaults}, *parts]
    spec, found = resolve(stored)
    assert not found
    assert [
        (each.spec.capacity_type, dict(each.spec.labels)) for each in spec.pools if each.name == "pool-2"
    ] == [(None, {"b": "2"})]
    for mistake in ({"rollout": {"drainTimeout": "soon"}}, {"tags": {"aws:a": "b"}}, {"renamedFrom": "a"}):
        assert not operator.try_apply(cluster({"poolDefaults": mistake})).is_success


@contextlib.contextmanager
def rules_changed(operator, change):
    """Installs the CRDs with each newer rule as `change` leaves it, and waits until they are in force."""

    def edit(node):
        if rules := node.get("x-kubernetes-validations"):
            changed = (change(each) if each.get("optionalOldSelf") else each for each in rules)
            node["x-kubernetes-validations"] = list(filter(None, changed))
        for child in node.get("properties", {}).values():
            edit(child)

    def install(*, edited):
        for kind, probe in (("WorkerPool", pool(ROLE_LABEL)), ("TargetCluster", MISTAKES[-1][1])):
            definition = copy.deepcopy(crds.definition(kind))
            if edited:
                edit(definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"])
            path = f"{DEFINITIONS}/{definition['metadata']['name']}"
            operator.kubernetes.request("PATCH", path, {"spec": definition["spec"]})
            eventually(lambda probe=probe: operator.would_create(probe) == edited, "the CRD to be in force")

    try:
        install(edited=True)
        yield
    finally:
        install(edited=False)


def as_in_kubernetes_1_29(rule):
    return {key: value for key, value in rule.items() if key != "optionalOldSelf"}


@pytest.mark.parametrize("old_server", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_an_object_from_before_a_rule_can_still_be_reported_on_and_deleted(operator, old_server):
    stored = [
        merged(item, {"metadata": {"name": f"old-{index}"}}) for index, (_, item) in enumerate(MISTAKES)
    ]
    with rules_changed(operator, lambda _: None):
        operator.apply(*stored, pool(ROLE_LABEL))

    with rules_changed(operator, as_in_kubernetes_1_29) if old_server else contextlib.nullcontext():
        for item in stored:
            path = f"{API}/{item['kind'].lower()}s/{item['metadata']['name']}"
            operator.apply(item)
            for method, suffix, body in (
                ("PATCH", "", {"metadata": {"finalizers": ["nodeyard.dev/cleanup"]}}),
                ("PATCH", "/status", {"status": {"observedGeneration": 1}}),
                ("DELETE", "", None),
                ("PATCH", "", {"metadata": {"finalizers": None}}),
            ):
                operator.kubernetes.request(method, path + suffix, body)
        operator.kubectl("scale", "workerpool", "web", "--replicas=2")
        operator.apply(pool({"labels": {"role": "worker"}}))
        assert "kubelet refuses" in operator.try_apply(pool(ROLE_LABEL)).text
    assert [each["metadata"]["name"] for each in operator.all()] == ["web"]


def test_no_deployment_tool_prunes_the_installed_crds(operator):
    found = json.loads(operator.kubectl("get", "crds", "--output=json").stdout)["items"]
    assert len(found) == 3
    for annotations in (each["metadata"]["annotations"] for each in found):
        assert annotations["helm.sh/resource-policy"] == "keep"
        assert annotations["argocd.argoproj.io/sync-options"] == "Prune=false,Delete=false"
        assert annotations["kustomize.toolkit.fluxcd.io/prune"] == "disabled"
