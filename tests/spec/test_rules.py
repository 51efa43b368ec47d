"""What AWS would refuse, and what would have no effect, is refused by name."""

import pytest

from tests.spec.builders import cluster, loaded, pool, problem

MANAGED = {"type": "Managed"}
SPOT = {"capacityType": "Spot"}
ENTRY = {"instanceType": "m5.large"}
FALLBACK = {"type": "Machines", "instanceTypes": None, "fallback": [{**ENTRY, **SPOT}, ENTRY]}
TARGETS = "arn:aws:elasticloadbalancing:us-east-1:123456789012:targetgroup/web/0123456789abcdef"
SECRET = {"secret": {"name": "join", "namespace": "capi"}}
VOLUME = {"deviceName": "/dev/xvdc", "sizeGiB": 10}


def types(count):
    return {"instanceTypes": [f"m{number}.large" for number in range(count)]}


def pairs(count):
    return {f"k{number}": "v" for number in range(count)}


def taint(key="a", effect="NoSchedule"):
    return {"key": key, "effect": effect}


def disk(**fields):
    return {"node": {"disk": fields}}


def bootstrap(**fields):
    return {"node": {"bootstrap": fields}}


REFUSED = [
    ("fallback", {"fallback": [ENTRY]}),
    ("fallback", {**MANAGED, "instanceTypes": None, "fallback": [ENTRY]}),
    ("fallback[1]", {**FALLBACK, "fallback": [ENTRY, {**ENTRY, "capacityType": "OnDemand"}]}),
    ("fallback[0].maxPrice", {**FALLBACK, "fallback": [{**ENTRY, "maxPrice": "1"}]}),
    ("instanceTypes", {**FALLBACK, **types(1)}),
    ("capacityType", {**FALLBACK, **SPOT}),
    ("mix", {**FALLBACK, "mix": {}}),
    ("spot.maxPrice", {**FALLBACK, "spot": {"maxPrice": "1"}}),
    ("returnToPreferred", {"returnToPreferred": True}),
    ("returnToPreferred", {"type": "Machines", "returnToPreferred": True}),
    ("rollout.returnHoldOff", {**FALLBACK, "rollout": {"returnHoldOff": "5m"}}),
    ("targetGroupARNs", {**MANAGED, "targetGroupARNs": [TARGETS]}),
    ("targetGroupARNs", {**FALLBACK, "targetGroupARNs": [TARGETS]}),
    ("targetGroupARNs[1]", {"targetGroupARNs": [TARGETS, TARGETS]}),
    ("targetGroupARNs[0]", {"targetGroupARNs": [TARGETS.replace("east", "west")]}),
    ("mix", {**MANAGED, "mix": {"onDemandPercent": 50}}),
    ("mix", {**SPOT, "mix": {"onDemandPercent": 50}}),
    ("spot.strategy", {"spot": {"strategy": "price-capacity-optimized"}}),
    ("spot.maxPrice", {"mix": {"onDemandPercent": 100}, "spot": {"maxPrice": "1"}}),
    ("spot.maxPrice", {**MANAGED, **SPOT, "spot": {"maxPrice": "1"}}),
    ("spot.maxPrice", {**SPOT, "spot": {"maxPrice": "0"}}),
    ("spot.strategy", {**SPOT, "spot": {"strategy": "diversified"}}),
    ("spot.instancePools", {**SPOT, "spot": {"instancePools": 3}}),
    ("spot.capacityRebalance", {"type": "Machines", **SPOT, "spot": {"capacityRebalance": True}}),
    ("instanceTypes", types(0)),
    ("instanceTypes", types(41)),
    ("instanceTypes", {**MANAGED, **types(21)}),
    ("instanceTypes[1]", {"instanceTypes": ["m5.large"] * 2}),
    ("size.max", {**MANAGED, "size": {"min": 0, "max": 0}}),
    ("size.min", {"size": {"min": -1, "max": 0}}),
    ("size.desired", {"size": {"min": 1, "max": 2, "desired": 3}}),
    ("rollout.maxSurge", {"rollout": {"maxSurge": "0%"}}),
    ("rollout.maxSurge", {"rollout": {"maxSurge": "101%"}}),
    ("rollout.maxUnavailable", {**MANAGED, "rollout": {"maxUnavailable": 101}}),
    ("rollout.drainTimeout", {"rollout": {"drainTimeout": 15}}),
    ("rollout.readyTimeout", {"rollout": {"readyTimeout": "0s"}}),
    ("subnets[0]", {"subnets": [{}]}),
    ("subnets[0]", {"subnets": [{"id": "subnet-1", "name": "a"}]}),
    ("subnets[0].id", {"subnets": [{"id": "sg-1"}]}),
    ("adopt.name", {**MANAGED, "adopt": {"name": "a b"}}),
    ("adopt.allowCloudFormation", {**FALLBACK, "adopt": {"name": "old", "allowCloudFormation": True}}),
    ("labels.a b", {"labels": {"a b": "c"}}),
    ("labels.a", {"labels": {"a": "b,c=d"}}),
    ("labels.node-role.kubernetes.io/worker", {"labels": {"node-role.kubernetes.io/worker": ""}}),
    ("labels.k8s.io/a", {**FALLBACK, "labels": {"k8s.io/a": "b"}}),
    ("labels.node.kubernetes.io/a", {**MANAGED, "labels": {"node.kubernetes.io/a": "b"}}),
    ("labels.a", {**MANAGED, "labels": {"a": ""}}),
    (f"labels.a/{'b' * 62}", {**MANAGED, "labels": {f"a/{'b' * 62}": "c"}}),
    ("labels", {"labels": pairs(39)}),
    ("taints[1]", {"taints": [taint(), taint()]}),
    ("taints[1].key", {"taints": [taint(), taint(effect="NoExecute")]}),
    ("taints[0].key", {"taints": [taint(f"{'a' * 41}/{'b' * 41}")]}),
    ("taints[0].key", {**MANAGED, "taints": [taint(f"a/{'b' * 62}")]}),
    ("taints", {**MANAGED, "taints": [taint(key) for key in pairs(51)]}),
    ("tags", {**MANAGED, "tags": pairs(39)}),
    ("tags", {"tags": pairs(30), "labels": pairs(8), "taints": [taint()]}),
    ("tags.AWS:a", {"tags": {"AWS:a": "b"}}),
    ("tags.nodeyard:pool", {"tags": {"nodeyard:pool": "b"}}),
    ("tags.a", {"tags": {"a": "b" * 257}}),
    ("tags.a", {"tags": {"a": "b*"}}),
    ("tags.a", {**MANAGED, "tags": {"a": "aws:b"}}),
    ("template.role", {"template": None}),
    ("template.instanceProfile", {**MANAGED, "node": {"instanceProfile": "a"}}),
    ("template.instanceProfile", {**MANAGED, "node": {"role": None, "instanceProfile": "a"}}),
    ("template.disk.iops", disk(type="gp2", iops=3000)),
    ("template.disk.iops", disk(iops=2999)),
    ("template.disk.iops", disk(type="io2")),
    ("template.disk.iops", disk(type="io1", sizeGiB=20, iops=1001)),
    ("template.disk.throughput", disk(type="io2", iops=3000, throughput=125)),
    ("template.disk.throughput", disk(throughput=751)),
    ("template.disk.kmsKeyId", disk(encrypted=False, kmsKeyId="alias/a")),
    ("template.volumes[0].sizeGiB", {"node": {"volumes": [{**VOLUME, "type": "st1"}]}}),
    ("template.volumes[1].deviceName", {"node": {"volumes": [VOLUME, {**VOLUME, "deviceName": "xvdc"}]}}),
    ("template.capacityReservation", {**FALLBACK, "node": {"capacityReservation": {"id": "cr-1"}}}),
    ("template.placement.tenancy", {**SPOT, "node": {"placement": {"tenancy": "host"}}}),
    ("template.bootstrap.onUserDataChange", {**MANAGED, **bootstrap(userData="a", onUserDataChange="Keep")}),
    ("template.bootstrap.onUserDataChange", bootstrap(onUserDataChange="Keep")),
    ("template.bootstrap.userDataFrom", bootstrap(userData="a", userDataFrom=SECRET)),
    ("template.bootstrap.userDataFrom", bootstrap(userDataFrom={**SECRET, "file": "a"})),
    ("template.bootstrap.files[0].path", bootstrap(files=[{"path": "a", "content": ""}])),
    ("template.bootstrap.files[1].path", bootstrap(files=[{"path": "/a", "content": ""}] * 2)),
]

ALLOWED = [
    {**MANAGED, **types(20), **SPOT, "tags": pairs(38), "labels": pairs(40)},
    {**MANAGED, "targetGroupARNs": [], "returnToPreferred": False, "spot": {"capacityRebalance": False}},
    {**types(40), "size": {"min": 0, "max": 0}, "targetGroupARNs": [TARGETS]},
    {"tags": pairs(30), "labels": pairs(7), "taints": [taint(f"{'a' * 41}/{'b' * 40}")]},
    {"labels": {"node.kubernetes.io/a": "", "topology.kubernetes.io/zone": "a", "notk8s.io/a": "b"}},
    {"mix": {"onDemandPercent": 99}, "spot": {"strategy": "lowest-price", "instancePools": 3}},
    {"type": "Machines", **SPOT, "spot": {"strategy": "diversified"}},
    {**FALLBACK, "returnToPreferred": True, "rollout": {"returnHoldOff": "1h"}},
    {**FALLBACK, "taints": [taint(), taint(effect="NoExecute")]},
    {"node": {"role": None, "instanceProfile": "a", "ami": {"release": "latest"}}},
    disk(sizeGiB=1, iops=3000, throughput=750),
    disk(type="io1", sizeGiB=20, iops=1000),
]


@pytest.mark.parametrize(("field", "fields"), REFUSED, ids=[field[:40] for field, _ in REFUSED])
def test_refused_by_name(field, fields):
    assert problem(cluster(), pool(**fields)).field == f"spec.{field}"


@pytest.mark.parametrize("fields", ALLOWED)
def test_allowed_up_to_the_limit(fields):
    spec = loaded(cluster(), pool(**fields))
    assert (len(spec.pools), spec.warnings) == (1, ())


def test_the_clusters_tags_count_towards_the_limit():
    assert problem(cluster(tags=pairs(38)), pool(tags={"more": "x"})).hint == "remove 1"


def test_a_self_managed_cluster_has_nothing_from_eks():
    kops = cluster("k.example.com", selfManaged={"vpcId": "vpc-1"})
    assert problem(kops, pool(**MANAGED)).field == "spec.type"
    assert (
        problem(kops, pool(node={"clusterSecurityGroup": True})).field == "spec.template.clusterSecurityGroup"
    )
    assert loaded(kops, pool()).pools[0].cluster_name == "k.example.com"


def test_a_managed_pools_name_must_suit_eks():
    assert problem(cluster(), pool("a.b", **MANAGED)).field == "metadata.name"


@pytest.mark.parametrize(
    ("field", "fields"),
    [
        ("template.bootstrap.userDataFrom.secret", {**MANAGED, **bootstrap(userDataFrom=SECRET)}),
        ("mix.onDemandBase", {"mix": {"onDemandBase": 1}}),
        ("mix.onDemandStrategy", {"mix": {"onDemandPercent": 0, "onDemandStrategy": "lowest-price"}}),
    ],
)
def test_warned_of(field, fields):
    assert [each.field for each in loaded(cluster(), pool(**fields)).warnings] == [f"spec.{field}"]
