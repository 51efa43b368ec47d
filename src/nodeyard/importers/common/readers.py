"""Ways to read a value that several tools share. Tables of mappings name them."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from typing import Any, get_args

from nodeyard.importers.common.draft import Draft, Rule
from nodeyard.importers.common.instance_types import is_accelerated
from nodeyard.importers.common.result import gap
from nodeyard.importers.common.source import Source
from nodeyard.scheduling import quantities
from nodeyard.spec import AmiType, family_of
from nodeyard.spec.base import Duration, Invalid
from nodeyard.template.families import FORMATS
from nodeyard.template.trees import present

text, number, flag = Source.text, Source.number, Source.flag
texts, text_map, tree = Source.texts, Source.text_map, Source.tree

OWN_TEMPLATE = "a launch template cannot be read offline: copy its settings, or use import --from-aws"
STAYS_ON_GROUP = "nodeyard does not manage this; a group that it adopts keeps it"
NO_IAM = "nodeyard creates no IAM role: give the nodes one that has this"
NO_RULES = "nodeyard creates no security group: attach one that allows SSH"
REPAIRED_BY_NODEYARD = "in a new group, repair takes the place of EKS's: it needs the operator, or an apply"
LABELS_OF_TOOL = "nodes no longer get the labels {}: check that no workload selects on them"

_EFFECTS = {effect.lower(): effect for effect in ("NoSchedule", "PreferNoSchedule", "NoExecute")}


def one_of(choices: Mapping[str, Any]) -> Callable[[Source], Any]:
    return lambda source: source.choice(choices)


def only(usual: str, reason: str) -> Callable[[Source], None]:
    """For a setting that nodeyard always has at one value."""
    return lambda source: None if source.text().lower() == usual.lower() else source.leave(reason)


def listed(source: Source) -> list[str]:
    return [source.text()] if source.text() else []


def ids(source: Source) -> list[dict[str, str]]:
    return [{"id": each} for each in source.texts()]


def percent(source: Source) -> str:
    return f"{source.number(0)}%"


def count_or_percent(source: Source) -> int | str | None:
    return source.text() if source.text().endswith("%") else source.number()


def quantity(source: Source) -> Fraction | None:
    """As Kubernetes writes one, such as 500m, 1k or 16Gi."""
    if re.fullmatch(r"\d{1,15}(\.\d{1,9})?(m|k|Ki|[MGTP]i?|)", source.text()):
        return quantities.number(source.text())
    if source.text():
        source.refuse("must be a quantity", "such as 4 or 16Gi")
    return None


def seconds(source: Source) -> int | None:
    """From a duration such as 1h30m, or a number of seconds."""
    if not (written := source.text()):
        return None
    try:
        return math.ceil(Duration(f"{written}s" if written.isdecimal() else written).seconds)
    except Invalid:
        source.refuse("must be a duration", "such as 90s, 15m or 1h30m")
        return None


def duration(length: int) -> str:
    """Seconds as a person would write them. Only whole days are given as days."""
    if length and length % 86400 == 0:
        return f"{length // 86400}d"
    parts = {"h": length // 3600, "m": length // 60 % 60, "s": length % 60}
    return "".join(f"{count}{unit}" for unit, count in parts.items() if count) or "0s"


def node_age(source: Source) -> str | None:
    """Both Never and 0 turn expiry off."""
    length = None if source.text() == "Never" else seconds(source)
    if length and length < 3600:
        source.note("maxNodeAge is 1h, which is the least that it takes")
    return duration(max(length, 3600)) if length else None


def minor_version(source: Source) -> str | None:
    """Both v1.31.0 and 1.31 are 1.31."""
    found = re.match(r"v?(1\.\d{1,4})", source.text().rpartition("/")[2])
    if source.text() and not found:
        source.leave("is not a version number, so nodes follow the control plane")
    return found[1] if found else None


def ami_of_type(source: Source) -> dict[str, Any]:
    name: AmiType | None = source.choice({each: each for each in get_args(AmiType)})
    return {"family": family_of(name), "type": name} if name and name != "CUSTOM" else {}


def taint(source: Source, key: str, value: str, effect: str) -> dict[str, str]:
    known = _EFFECTS.get(re.sub("[-_]", "", effect).lower())
    if not known:
        source.refuse("the taint's effect must be NoSchedule, PreferNoSchedule or NoExecute")
    return present({"key": key, "value": value, "effect": known})


def taints(source: Source) -> list[dict[str, str]]:
    return [taint(each, *(each[name].text() for name in ("key", "value", "effect"))) for each in source]


def taint_of_text(source: Source, written: str) -> dict[str, str]:
    """From `key=value:Effect` or `key:Effect`."""
    pair, _, effect = written.rpartition(":")
    key, _, value = pair.partition("=")
    return taint(source, key, value, effect)


def market(base: int | None, percentage: int | None) -> dict[str, Any]:
    """The fields for an Auto Scaling group's on-demand base and percentage."""
    if percentage in (None, 100):
        return {}
    if not base and not percentage:
        return {"capacityType": "Spot"}
    return {"mix": present({"onDemandBase": base or None, "onDemandPercent": percentage})}


def share_markets(draft: Draft, base: Source, percentage: Source) -> None:
    shares = market(base.number(), percentage.number())
    draft.spec |= shares
    if shares:
        draft.default("spot.strategy", "lowest-price")  # Auto Scaling's default, which is not nodeyard's


def keep_to_zones(draft: Draft, zones: list[str]) -> None:
    """Narrow the pool's subnets to these zones, unless `--subnet` names the subnets themselves."""
    if named := draft.flags.take("--subnet", draft.name):
        draft.pop("subnets")
        draft.put("subnets", named)
    else:
        draft.put("zones", list(dict.fromkeys(zones)))


def subnets_of_kind(
    draft: Draft, known: Iterable[tuple[str, str]], zones: list[str], *, public: bool | None
) -> None:
    """Choose among the listed subnets, each an id and a zone. Unlisted ones are found by their role tag."""
    if draft.get("subnets") is not None:
        return
    chosen = [{"id": subnet} for subnet, zone in known if subnet and (not zones or zone in zones)]
    roles = {True: ["elb"], False: ["internal-elb"], None: ["internal-elb", "elb"]}[public]
    tagged = [{"tags": {f"kubernetes.io/role/{role}": "1"}} for role in roles]
    draft.need("--subnet", "", chosen or tagged)
    if zones and draft.get("subnets") == tagged:
        keep_to_zones(draft, zones)


def in_capacity_block(draft: Draft) -> None:
    draft.default("template.capacityReservation.id", gap("the id of the capacity block"))
    draft.put("template.capacityReservation.type", "CapacityBlock")


def keep_plain_image(draft: Draft) -> None:
    """For a tool that, unlike nodeyard, does not pick an image with drivers for an accelerated type."""
    ami = draft.get("template.ami") or {}
    names_image = ami.keys() & {"id", "type"} or draft.family == "Custom"
    if any(map(is_accelerated, draft.instance_types)) and not names_image:
        draft.default("template.ami.gpu", False)


def metadata_left_to_aws(draft: Draft, *, has_template: bool) -> None:
    """With no metadata options the image decides, or EKS where there is no launch template."""
    if draft.get("template.metadataService"):
        return
    only_v2 = draft.family in ("AL2023", "Bottlerocket")
    if draft.family == "AL2023" and not has_template:
        hops = 1
    else:
        hops = 2 if only_v2 or draft.spec["type"] == "Managed" else 1
    tokens = "required" if only_v2 else "optional"
    draft.put("template.metadataService", {"httpTokens": tokens, "hopLimit": hops})
    draft.remark("metadataService is what AWS usually gives; the image or the account may have set another")


def disk_left_to_aws(draft: Draft, *, has_template: bool) -> None:
    """What a manifest does not say of the disk comes from the image, or from EKS."""
    draft.default("template.disk.encrypted", False)
    ami = draft.get("template.ami") or {}
    known_gp3 = has_template and draft.family == "AL2023" and not ami.keys() & {"id", "ssmParameter"}
    if not known_gp3 and not draft.get("template.disk.type"):
        draft.remark("the disk is gp3; before, the image or EKS chose its type, which is often gp2")


def pod_device(draft: Draft) -> str:
    """The device of the volume where pods live, in the family's published images."""
    family = FORMATS[draft.family]
    return family.data_device or family.root_device or "/dev/xvda"


def older_than(version: object, minor: int) -> bool:
    """Whether a Kubernetes version such as 1.26 is known and is before 1.`minor`."""
    return isinstance(version, str) and int(version.partition(".")[2]) < minor


def metadata_rules(block: str) -> tuple[Rule, ...]:
    """For a block that spells EC2's metadata options in camel case."""
    ipv6 = one_of({"enabled": "enabled", "disabled": None})
    return (
        (f"{block}.httpTokens", "template.metadataService.httpTokens", text),
        (f"{block}.httpPutResponseHopLimit", "template.metadataService.hopLimit", number),
        (f"{block}.httpEndpoint", "", only("enabled", "nodes read their user data from the endpoint")),
        (f"{block}.instanceMetadataTags", "", only("disabled", "it rules out tag keys with a /")),
        (
            f"{block}.httpProtocolIpv6|{block}.httpProtocolIPv6",
            "template.launchTemplateData.MetadataOptions.HttpProtocolIpv6",
            ipv6,
        ),
    )


DELETED_WITH_NODE = only("true", "nodeyard deletes every volume with its node")
UPDATE_CONFIG: tuple[Rule, ...] = (
    ("updateConfig.maxUnavailable", "rollout.maxUnavailable", number),
    ("updateConfig.maxUnavailablePercentage", "rollout.maxUnavailable", percent),
)
EKS_REPAIR_AFTER = "30m"
"""How long EKS lets a node be unhealthy, for every condition but a faulty accelerator."""


def node_repair(draft: Draft, config: Source) -> None:
    """EKS's node repair. Its other settings are reported, unless it is off."""
    if not config["enabled"].flag():
        config.use()
        return
    draft.put("repair.after", EKS_REPAIR_AFTER)
    limit = "maxUnhealthyNodeThreshold"
    rules = (
        (f"{limit}Count", "repair.maxUnhealthy", number),
        (f"{limit}Percentage", "repair.maxUnhealthy", percent),
    )
    draft.copy(config, rules)
    draft.remark(REPAIRED_BY_NODEYARD)
