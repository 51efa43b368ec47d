"""Puts a launch template's data together."""

import base64
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from nodeyard.errors import Problem, SpecError
from nodeyard.model.facts import ControlPlane, Image
from nodeyard.model.words import some
from nodeyard.spec import NodeTemplateSpec, Placement, Pool
from nodeyard.state.digest import digest
from nodeyard.template import disks, passthrough, userdata, warming
from nodeyard.template.boot import Boot, asked_max_pods, finds_own_max_pods, minor_of
from nodeyard.template.catalog import image_kubernetes_version, offers_drivers
from nodeyard.template.checks import bootstrap_problems
from nodeyard.template.families import FORMATS
from nodeyard.template.fingerprint import checksum, fingerprint
from nodeyard.template.hardware import type_field
from nodeyard.template.images import Variant, image_problems, names_own_image
from nodeyard.template.mode import eks_supplies_image, holds_instance_type
from nodeyard.template.pods import address_limit, expression, max_pods, own_max_pods_problems
from nodeyard.template.trees import present

# Never spot-instances-request: naming it fails every on-demand launch.
_TAGGED = ("instance", "network-interface", "volume")
_NOTABLY_MORE_PODS = 1.5


@dataclass(frozen=True)
class Unlabelled:
    """What the first release of nodeyard made of the same inputs, which lacks nodeyard's own labels."""

    content: str
    boot: Boot = field(repr=False)

    @cached_property
    def user_data(self) -> bytes:
        return userdata.build(replace(self.boot, labelled=False)).content


@dataclass(frozen=True)
class Rendered:
    data: dict[str, Any] = field(repr=False)
    """A complete LaunchTemplateData."""
    fingerprint: str
    """Changes when nodes must be replaced."""
    content: str
    """Changes when the template needs a new version."""
    secret: bool
    """The user data must not be shown."""
    max_pods: int
    warnings: tuple[str, ...]
    rescued: bool
    """Nodes cannot join with the user data that an older nodeyard rendered from the same inputs."""
    unlabelled: Unlabelled | None = field(compare=False)
    """None if the user data has none of those labels anyway."""


def render(
    pool: Pool,
    variant: Variant,
    *,
    control_plane: ControlPlane,
    image: Image,
    security_group_ids: tuple[str, ...],
    profile_arn: str | None,
    tags: Mapping[str, str],
    kubernetes_version: str | None = None,
) -> Rendered:
    """`kubernetes_version` is the nodes', where that is neither the spec's nor the control plane's.

    Every pass asks again, and gets the same object for as long as the inputs are equal. Never change it.
    """
    inputs = variant, control_plane, image, security_group_ids, profile_arn, dict(tags), kubernetes_version
    last: tuple[object, Rendered] | None = pool.renderings.get(variant.name)
    if last is None or last[0] != inputs:
        last = pool.renderings[variant.name] = inputs, _render(pool, *inputs)
    return last[1]


def _render(
    pool: Pool,
    variant: Variant,
    control_plane: ControlPlane,
    image: Image,
    security_group_ids: tuple[str, ...],
    profile_arn: str | None,
    tags: Mapping[str, str],
    kubernetes_version: str | None,
) -> Rendered:
    ipv6 = control_plane.ip_family == "ipv6"
    problems = [
        *image_problems(pool, variant, image),
        *disks.disk_problems(pool, image),
        *passthrough.passthrough_problems(pool, image, ipv6=ipv6),
        *(_ipv6_problems(pool, variant) if ipv6 else ()),
    ]
    try:
        SpecError.raise_any([*bootstrap_problems(pool), *_missing_inputs(pool, control_plane)])
        SpecError.raise_any(own_max_pods_problems(pool, ipv6=ipv6, image=image))
        limits = (max_pods(pool, each, control_plane) for each in variant.instance_types)
        pods = min(limits, default=asked_max_pods(pool) or 0)  # No type may match its hardware yet.
        version = kubernetes_version or pool.kubernetes_version or control_plane.version
        if names_own_image(pool):
            version = image_kubernetes_version(image)  # Only a published image's name tells.
        boot = replace(
            _boot(pool, control_plane, pods), minor=minor_of(version), published_image=bool(version)
        )
        script = userdata.build(boot)
    except SpecError as error:
        raise SpecError(*problems, *error.problems) from None
    SpecError.raise_any(problems)

    image_id = None if eks_supplies_image(pool) else image.id
    instance_type = pool.instance_types[0] if holds_instance_type(pool) else None
    profile = None if pool.capabilities.run_by_eks else profile_arn
    groups = sorted(set(security_group_ids))
    volumes = disks.volumes(pool, image)
    data = {
        "ImageId": image_id,
        "InstanceType": instance_type,
        "IamInstanceProfile": profile and {"Arn": profile},
        "BlockDeviceMappings": [disks.mapping(name, disk) for name, disk in volumes.items()],
        **_network(pool.node, groups, ipv6),
        **_machine(pool.node, ipv6),
        "InstanceMarketOptions": {"MarketType": "capacity-block"} if pool.capacity_block else None,
        "HibernationOptions": {"Configured": True} if warming.must_hibernate(pool) else None,
        "TagSpecifications": [
            {"ResourceType": kind, "Tags": [{"Key": key, "Value": tags[key]} for key in sorted(tags)]}
            for kind in _TAGGED
            if tags
        ],
        "UserData": base64.b64encode(script.content).decode(),
    }
    mark = fingerprint(
        boot, image_id=image_id, volumes=volumes, security_group_ids=groups, profile_arn=profile, ipv6=ipv6
    )
    # Nodes that cannot join need today's user data now. Others wait for the next version.
    rescue = ["rescued"] if script.rescued else []
    # Being warm leaves no trace on a node in service, so it needs a new version and outdates no node.
    warm = [["warm", warming.must_hibernate(pool)]] if warming.must_wait(pool) else []
    content = digest(mark, dict(tags), checksum(boot.user_data), instance_type, *rescue, *warm, length=8)
    unlabelled = Unlabelled(content, boot) if script.labelled else None
    if unlabelled:
        content = digest(content, boot.own_labels, boot.asks_for_market, length=8)
    return Rendered(
        data=passthrough.merge(present(data), pool.node.launch_template_data),
        fingerprint=mark,
        content=content,
        secret=pool.node.bootstrap.user_data_from is not None,
        max_pods=pods,
        rescued=script.rescued,
        unlabelled=unlabelled,
        warnings=(*map(str, script.warnings), *_warnings(pool, variant, control_plane, len(script.content))),
    )


def user_data(data: Mapping[str, Any]) -> bytes:
    """The user data in a LaunchTemplateData."""
    return base64.b64decode(data.get("UserData", ""))


def _boot(pool: Pool, control_plane: ControlPlane, pods: int) -> Boot:
    if pool.family == "Custom":
        return Boot(pool, None, None)
    if finds_own_max_pods(pool):
        cluster = None if eks_supplies_image(pool) else control_plane
        return Boot(pool, cluster, None, max_pods_expression=expression(pool, control_plane))
    if not eks_supplies_image(pool):
        return Boot(pool, control_plane, pods)
    # EKS works out max pods too. Ours goes on top where the spec knows better and the family allows it.
    network = pool.cluster.network
    knows_better = asked_max_pods(pool) or network.prefix_delegation or network.custom_networking
    allowed = "maxPods" in (FORMATS[pool.family].merges or ())
    return Boot(pool, None, pods if knows_better and allowed else None)


def _network(node: NodeTemplateSpec, groups: list[str], ipv6: bool) -> dict[str, Any]:
    """Once a template has an interface, EC2 wants the security groups there and nowhere else."""
    if node.public_ip is None and not ipv6 and not node.launch_template_data.get("NetworkInterfaces"):
        return {"SecurityGroupIds": groups}
    interface = {
        "DeviceIndex": 0,
        "Groups": groups,
        "DeleteOnTermination": True,
        "AssociatePublicIpAddress": node.public_ip,
        "Ipv6AddressCount": 1 if ipv6 else None,
    }
    return {"NetworkInterfaces": [present(interface)]}


def _machine(node: NodeTemplateSpec, ipv6: bool) -> dict[str, Any]:
    placement, reservation = node.placement or Placement(), node.capacity_reservation
    tenancy = None if placement.tenancy == "default" else placement.tenancy
    # All spelled out, since images and accounts have defaults of their own. With tags in the
    # metadata, EC2 refuses to launch under any tag key with a slash, such as kubernetes.io/cluster/.
    metadata = {
        "HttpEndpoint": "enabled",
        "HttpTokens": node.metadata_service.http_tokens,
        "HttpPutResponseHopLimit": node.metadata_service.hop_limit,
        "HttpProtocolIpv6": "enabled" if ipv6 else None,
        "InstanceMetadataTags": "disabled",
    }
    return {
        "MetadataOptions": present(metadata),
        "KeyName": node.key_name,
        "Monitoring": {"Enabled": node.detailed_monitoring},
        "EnclaveOptions": {"Enabled": True} if node.nitro_enclaves else None,
        "Placement": present({"GroupName": placement.group_name, "Tenancy": tenancy}),
        "CapacityReservationSpecification": reservation
        and {"CapacityReservationTarget": {"CapacityReservationId": reservation.id}},
    }


def _missing_inputs(pool: Pool, control_plane: ControlPlane) -> Iterator[Problem]:
    if pool.node.bootstrap.user_data_from and pool.sourced_user_data is None:
        yield pool.problem(
            "template.bootstrap.userDataFrom",
            "the source has not been read",
            "a Secret needs access to Kubernetes",
        )
    needs_details = pool.family != "Custom" and not pool.cluster.self_managed and not eks_supplies_image(pool)
    if needs_details and not all(
        (control_plane.endpoint, control_plane.certificate, control_plane.service_cidr)
    ):
        yield pool.problem(
            "cluster",
            f"EKS gives no endpoint, certificate or service range for {control_plane.name}",
            "wait until the cluster is ACTIVE",
        )


def _ipv6_problems(pool: Pool, variant: Variant) -> Iterator[Problem]:
    if pool.is_windows:
        yield pool.problem("template.ami.family", "Windows nodes cannot join an IPv6 cluster")
    for each in variant.instance_types:
        if not each.nitro:
            yield pool.problem(
                type_field(pool, each.name), f"an IPv6 cluster needs Nitro instances, and {each.name} is not"
            )


def _warnings(pool: Pool, variant: Variant, control_plane: ControlPlane, size: int) -> Iterator[str]:
    yield from _too_few_addresses(pool, variant, control_plane)
    yield from _small_number_for_all(pool, variant, control_plane)
    if pool.node.instance_store and (
        lacking := [each.name for each in variant.instance_types if not each.local_nvme]
    ):
        yield f"instanceStore has no effect on {some(lacking)}, for lack of local NVMe disks"
    with_gpu = [each.name for each in variant.instance_types if each.accelerator == "nvidia"]
    if with_gpu and not names_own_image(pool) and not offers_drivers(pool.family):
        yield f"the {pool.family} image has no drivers for the GPU of {with_gpu[0]}"
    if eks_supplies_image(pool) and size > userdata.LIMIT - userdata.ROOM_FOR_EKS:
        yield f"user data has {size:,} of {userdata.LIMIT:,} bytes, which may leave too few for what EKS adds"


def _too_few_addresses(pool: Pool, variant: Variant, control_plane: ControlPlane) -> Iterator[str]:
    if not (asked := asked_max_pods(pool)):
        return
    limits = [(address_limit(pool, each, control_plane), each.name) for each in variant.instance_types]
    short = [(limit, name) for limit, name in limits if asked > limit]
    if pool.requirements and len(short) > 1:
        limit, name = min(short)
        short = [(limit, f"{name}, and too few on {len(short) - 1} more")]
    for limit, name in short:
        yield f"maxPods is {asked}, but the VPC CNI has addresses for only {limit} pods on {name}"


def _small_number_for_all(pool: Pool, variant: Variant, control_plane: ControlPlane) -> Iterator[str]:
    if pool.requirements or pool.family == "Custom" or len(variant.instance_types) < 2:
        return
    own = {each.name: max_pods(pool, each, control_plane) for each in variant.instance_types}
    smallest, largest = min(own, key=own.__getitem__), max(own, key=own.__getitem__)
    if own[largest] >= own[smallest] * _NOTABLY_MORE_PODS:
        yield (
            f"every node takes at most {own[smallest]} pods, as {smallest} does, although {largest} has room "
            f"for {own[largest]}; with instanceRequirements, each node gets its own type's number"
        )
