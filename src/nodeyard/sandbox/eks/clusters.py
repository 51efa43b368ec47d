"""EKS clusters, their access entries, and EKS's tags."""

import base64
import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from typing import TypeVar

from .. import account, tags
from ..base import Json, Refusal, operation, pick, refuse_if
from ..ec2 import network
from ..ec2.catalog import VERSIONS
from ..moto_backend import ask
from ..state import OPERATION_SECONDS, Cluster, Region, Tags
from ..wire.listing import page

_T = TypeVar("_T")
UNREACHABLE_URL = "https://127.0.0.1:1"
NODE_ENTRY_TYPES = ("EC2_LINUX", "EC2_WINDOWS")
_ENTRY_TYPES = (*NODE_ENTRY_TYPES, "STANDARD", "FARGATE_LINUX", "HYBRID_LINUX", "EC2")


def invalid_if(condition: object, message: str) -> None:
    refuse_if(condition, "InvalidParameterException", message)


def find(region: Region, name: str) -> Cluster:
    refuse_if(name not in region.clusters, "ResourceNotFoundException", f"No cluster found for name: {name}.")
    return region.clusters[name]


def names_page(region: Region, params: Json, key: str, names: Iterable[str]) -> Json:
    return page(
        region, params, key, names, str, sizes=(1, 100), default=100, code="InvalidParameterException"
    )


def find_subnets(region: Region, ids: list[str]) -> list[Json]:
    invalid_if(not ids, "At least one subnet is required.")
    try:
        return network.find_subnets(region, ids)
    except Refusal as refusal:
        raise Refusal("InvalidParameterException", refusal.message) from None


def _certificate(region: Region) -> str:
    """A valid CA certificate for clients to load. Ed25519 signatures are deterministic, as replays need."""
    from cryptography import x509
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
    from cryptography.hazmat.primitives.serialization import Encoding

    key = Ed25519PrivateKey.from_private_bytes(region.world.random.randbytes(32))
    name = x509.Name.from_rfc4514_string("CN=kubernetes")
    validity = datetime(2025, 1, 1, tzinfo=UTC), datetime(2045, 1, 1, tzinfo=UTC)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, *validity)
    signed = builder.add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True).sign(
        key, None
    )
    return base64.b64encode(signed.public_bytes(Encoding.PEM)).decode()


def create_security_group(region: Region, vpc: str, name: str, own_tags: Tags) -> str:
    """Create a security group whose members can reach each other."""
    specifications = [{"ResourceType": "security-group", "Tags": tags.as_list(own_tags)}]
    created = ask(
        region,
        "ec2",
        "CreateSecurityGroup",
        GroupName=name,
        Description=name,
        VpcId=vpc,
        TagSpecifications=specifications,
    )
    allow_all(region, created["GroupId"], created["GroupId"])
    return str(created["GroupId"])


def allow_all(region: Region, into: str, source: str) -> None:
    rule = {"IpProtocol": "-1", "UserIdGroupPairs": [{"GroupId": source}]}
    ask(region, "ec2", "AuthorizeSecurityGroupIngress", GroupId=into, IpPermissions=[rule])


def _create_cluster(region: Region, params: Json) -> Cluster:
    name, config = params["name"], params.get("resourcesVpcConfig", {})
    invalid_if(
        not re.fullmatch(r"[0-9A-Za-z][\w-]*", name, re.ASCII), f"The cluster name '{name}' is invalid."
    )
    refuse_if(name in region.clusters, "ResourceInUseException", f"Cluster already exists with name: {name}")
    subnets = find_subnets(region, config.get("subnetIds", []))
    invalid_if(
        len({s["AvailabilityZone"] for s in subnets}) < 2,
        "Subnets specified must be in at least two different AZs",
    )
    version = params.get("version", VERSIONS[-1])
    invalid_if(not re.fullmatch(r"1\.\d\d", version), f"unsupported Kubernetes version {version}")
    tags.check(params.get("tags", {}), service="eks")
    vpc, addressing = subnets[0]["VpcId"], {"ipFamily": "ipv4"} | params.get("kubernetesNetworkConfig", {})
    if addressing["ipFamily"] == "ipv6":
        addressing["serviceIpv6Cidr"] = "fd30:1c53:5f8a::/108"
    else:
        addressing.setdefault("serviceIpv4Cidr", "172.20.0.0/16")
    suffix = region.world.random.randrange(10**9)
    owned = {f"kubernetes.io/cluster/{name}": "owned", "Name": f"eks-cluster-sg-{name}-{suffix}"}
    group = create_security_group(region, vpc, owned["Name"], owned)
    reach = {"endpointPublicAccess": True, "endpointPrivateAccess": False, "publicAccessCidrs": ["0.0.0.0/0"]}
    view = pick(params, "name", "roleArn") | {
        "arn": region.arn("eks", f"cluster/{name}"),
        "version": version,
        "platformVersion": "eks.1",
        "status": "CREATING",
        "createdAt": region.now,
        "endpoint": UNREACHABLE_URL,
        "certificateAuthority": {"data": _certificate(region)},
        "resourcesVpcConfig": {
            "securityGroupIds": [],
            **reach,
            **config,
            "vpcId": vpc,
            "clusterSecurityGroupId": group,
        },
        "kubernetesNetworkConfig": addressing,
        "accessConfig": {"authenticationMode": "CONFIG_MAP"} | params.get("accessConfig", {}),
        "identity": {"oidc": {"issuer": f"{UNREACHABLE_URL}/id/{region.world.random.getrandbits(128):032X}"}},
    }
    cluster = region.clusters[name] = Cluster(view, dict(params.get("tags", {})))
    region.after(OPERATION_SECONDS, _activate, cluster)
    return cluster


def _activate(region: Region, cluster: Cluster) -> None:
    cluster.view["status"] = "ACTIVE"


def once_per_token(region: Region, scope: str, params: Json, make: Callable[[], _T]) -> _T:
    return region.once(scope, params.get("clientRequestToken"), params, make, "InvalidParameterException")


@operation("eks")
def create_cluster(region: Region, params: Json) -> Json:
    cluster = once_per_token(region, "CreateCluster", params, lambda: _create_cluster(region, params))
    return {"cluster": cluster.view | {"tags": cluster.tags}}


@operation("eks")
def describe_cluster(region: Region, params: Json) -> Json:
    cluster = find(region, params["name"])
    return {"cluster": cluster.view | {"tags": cluster.tags}}


@operation("eks")
def list_clusters(region: Region, params: Json) -> Json:
    return names_page(region, params, "clusters", region.clusters)


@operation("eks")
def delete_cluster(region: Region, params: Json) -> Json:
    cluster = find(region, params["name"])
    refuse_if(cluster.nodegroups, "ResourceInUseException", "Cluster has nodegroups attached")
    del region.clusters[params["name"]]
    return {"cluster": cluster.view | {"status": "DELETING"}}


def add_entry(region: Region, cluster: Cluster, principal: str, kind: str) -> Json:
    name, node = cluster.view["name"], kind in NODE_ENTRY_TYPES
    groups = ["system:nodes", "eks:kube-proxy-windows"] if kind == "EC2_WINDOWS" else ["system:nodes"]
    resource = f"access-entry/{name}/role/{region.account}/{principal.rpartition('/')[2]}/{region.new_uuid()}"
    cluster.entries[principal] = {
        "clusterName": name,
        "principalArn": principal,
        "accessEntryArn": region.arn("eks", resource),
        "type": kind,
        "kubernetesGroups": groups if node else [],
        "username": "system:node:{{EC2PrivateDNSName}}" if node else principal,
        "createdAt": region.now,
        "modifiedAt": region.now,
        "tags": {},
    }
    return cluster.entries[principal]


def _with_entries(region: Region, params: Json) -> Cluster:
    """The cluster, if its access entries can be used. In CONFIG_MAP mode they stand for aws-auth."""
    cluster = find(region, params["clusterName"])
    refuse_if(
        cluster.view["accessConfig"]["authenticationMode"] == "CONFIG_MAP",
        "InvalidRequestException",
        "The cluster's authentication mode must be set to one of [API, API_AND_CONFIG_MAP] for this.",
    )
    return cluster


def _entry(region: Region, params: Json) -> Json:
    entries, principal = _with_entries(region, params).entries, params["principalArn"]
    refuse_if(
        principal not in entries,
        "ResourceNotFoundException",
        "The specified principalArn could not be found.",
    )
    return entries[principal]


@operation("eks")
def create_access_entry(region: Region, params: Json) -> Json:
    def create() -> Json:
        cluster, principal, kind = (
            _with_entries(region, params),
            params["principalArn"],
            params.get("type", "STANDARD"),
        )
        invalid_if(kind not in _ENTRY_TYPES, f"The type must be one of {_ENTRY_TYPES}.")
        known = principal.startswith("arn:") and (kind == "STANDARD" or account.find_role(region, principal))
        invalid_if(not known, f"The specified principalArn is invalid: invalid principal {principal}.")
        given = {key: value for key, value in pick(params, "kubernetesGroups", "username").items() if value}
        invalid_if(kind != "STANDARD" and given, f"An entry of type {kind} takes no groups and no username.")
        message = "The specified access entry resource is already in use on this cluster."
        refuse_if(principal in cluster.entries, "ResourceInUseException", message)
        tags.check(params.get("tags", {}), service="eks")
        entry = add_entry(region, cluster, principal, kind)
        entry |= given | {"tags": dict(params.get("tags", {}))}
        return entry

    return {"accessEntry": once_per_token(region, "CreateAccessEntry", params, create)}


@operation("eks")
def describe_access_entry(region: Region, params: Json) -> Json:
    return {"accessEntry": _entry(region, params)}


@operation("eks")
def list_access_entries(region: Region, params: Json) -> Json:
    return names_page(region, params, "accessEntries", _with_entries(region, params).entries)


@operation("eks")
def delete_access_entry(region: Region, params: Json) -> Json:
    del _with_entries(region, params).entries[_entry(region, params)["principalArn"]]
    return {}


def _tags_of(region: Region, arn: str) -> Tags:
    for cluster in region.clusters.values():
        known = {cluster.view["arn"]: cluster.tags}
        known |= {nodegroup.view["nodegroupArn"]: nodegroup.tags for nodegroup in cluster.nodegroups.values()}
        known |= {entry["accessEntryArn"]: entry["tags"] for entry in cluster.entries.values()}
        if arn in known:
            return known[arn]
    raise Refusal("NotFoundException", f"No resource found for {arn}.")


@operation("eks")
def tag_resource(region: Region, params: Json) -> Json:
    existing = _tags_of(region, params["resourceArn"])
    tags.check(params["tags"], existing, "eks")
    existing.update(params["tags"])
    return {}


@operation("eks")
def untag_resource(region: Region, params: Json) -> Json:
    existing = _tags_of(region, params["resourceArn"])
    tags.check(dict.fromkeys(params["tagKeys"], ""), service="eks")
    for key in params["tagKeys"]:
        existing.pop(key, None)
    return {}


@operation("eks")
def list_tags_for_resource(region: Region, params: Json) -> Json:
    return {"tags": _tags_of(region, params["resourceArn"])}
