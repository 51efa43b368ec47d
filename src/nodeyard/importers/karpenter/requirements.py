"""Karpenter's requirements, turned into the markets and instance types of a Machines pool."""

import itertools
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass

from nodeyard.importers.common import instance_types
from nodeyard.importers.common.draft import Draft
from nodeyard.importers.common.result import gap
from nodeyard.importers.common.source import Source

_INSTANCE = "karpenter.k8s.aws/instance-"
_TYPE = "node.kubernetes.io/instance-type"
_MARKET = "karpenter.sh/capacity-type"
_ARCH = "kubernetes.io/arch"
_OS = "kubernetes.io/os"
_ZONES = ("topology.kubernetes.io/zone", "topology.k8s.aws/zone-id")
_MARKETS = {"spot": "Spot", "on-demand": "OnDemand"}
"""In Karpenter's order of preference."""
_WELL_KNOWN = re.compile(r"(.*\.)?(kubernetes\.io|k8s\.io|k8s\.aws|karpenter\.sh)/.*")
_LEFT_TO_USERS = re.compile(
    r"(kops\.k8s\.io|node-restriction\.kubernetes\.io|node\.kubernetes\.io)/(?!instance-type$|windows-build$).*"
)
_OLDER_KEYS = {
    "beta.kubernetes.io/arch": _ARCH,
    "beta.kubernetes.io/os": _OS,
    "beta.kubernetes.io/instance-type": _TYPE,
    "failure-domain.beta.kubernetes.io/zone": _ZONES[0],
}
_BOUNDS: dict[str, Callable[[int, int], bool]] = {
    "Gt": operator.gt,
    "Lt": operator.lt,
    "Gte": operator.ge,
    "Lte": operator.le,
}
_OPERATORS = {name: name for name in ("In", "NotIn", "Exists", "DoesNotExist", *_BOUNDS)}


@dataclass(frozen=True)
class Requirement:
    key: str
    operator: str
    values: list[str]
    source: Source

    def allows(self, value: str) -> bool:
        if self.operator in _BOUNDS:
            numbers = [int(each) for each in (value, *self.values) if re.fullmatch(r"\d{1,9}", each)]
            return len(numbers) == 2 and _BOUNDS[self.operator](*numbers)
        if self.operator in ("In", "NotIn"):
            return (value in self.values) == (self.operator == "In")
        return self.operator == "Exists"

    def __str__(self) -> str:
        return f"{self.key.rpartition('/')[2]} {self.operator} {'/'.join(self.values)}".strip()


def _is_well_known(key: str) -> bool:
    return bool(_WELL_KNOWN.fullmatch(key)) and not _LEFT_TO_USERS.fullmatch(key)


def _stated(source: Source, labels: Source) -> list[Requirement]:
    """Karpenter takes a label as a requirement too, so one such as the capacity type limits what launches."""
    stated = [
        (each["key"].text(), each["operator"].choice(_OPERATORS) or "In", each["values"].texts(), each)
        for each in source
    ]
    stated += [(key, "In", [each.text()], each) for key, each in labels.entries() if _is_well_known(key)]
    return [Requirement(_OLDER_KEYS.get(each[0], each[0]), *each[1:]) for each in stated]


def choose_capacity(draft: Draft, source: Source, labels: Source, *, legacy: bool) -> None:
    requirements = _stated(source, labels)
    if legacy:
        requirements += _implied({each.key for each in requirements})
    allowed = [each for each in requirements if each.key == _MARKET]
    markets = [market for name, market in _MARKETS.items() if all(each.allows(name) for each in allowed)]
    if not markets:
        source.refuse("allows neither spot nor on-demand", "allow on-demand, then set capacityReservation")
    on_types = [each for each in requirements if _concerns_types(draft, each)]
    types = _types(draft, source, on_types)
    # Only a fallback list can hold two markets in order, or types that need different images.
    images = {(instance_types.is_arm(each), instance_types.is_accelerated(each)) for each in types}
    if types and (len(markets) > 1 or len(images) > 1):
        if len(types) > 1:
            draft.remark("fallback is tried in its order, where Karpenter chose by price: put the best first")
        draft.put(
            "fallback", [{"instanceType": name, "capacityType": each} for each in markets for name in types]
        )
        return
    wanted = f"that meet: {', '.join(map(str, on_types))}" if on_types else "of your choice"
    if len(markets) > 1:
        what = f"a list of instanceType and capacityType items, Spot before OnDemand, with types {wanted}"
        draft.put("fallback", gap(f"{what}; or import with --instance-type"))
    else:
        draft.put("instanceTypes", types or gap(f"a list of types {wanted}; or import with --instance-type"))
        if markets == ["OnDemand"] and len(types) > 1:
            draft.put("mix.onDemandStrategy", "lowest-price")  # Karpenter launches the cheapest type.
        else:
            draft.put("capacityType", next(iter(markets), None))


def _implied(keys: set[str]) -> list[Requirement]:
    """The requirements that Karpenter adds to a Provisioner by default."""
    implied = [(_MARKET, "In", ["on-demand"]), (_ARCH, "In", ["amd64"])]
    if not keys & {_TYPE, *(_INSTANCE + name for name in ("family", "category", "generation"))}:
        implied += [(f"{_INSTANCE}category", "In", ["c", "m", "r"]), (f"{_INSTANCE}generation", "Gt", ["2"])]
    return [Requirement(*each, Source()) for each in implied if each[0] not in keys]


def _concerns_types(draft: Draft, requirement: Requirement) -> bool:
    """Whether the requirement narrows instance types. Any other is applied to the draft, or reported."""
    key, source = requirement.key, requirement.source
    if key == _MARKET:
        if requirement.operator == "In" and "reserved" in requirement.values:
            source.leave("reserved capacity is not preferred; a pool with capacityReservation uses only that")
    elif key in _ZONES:
        if requirement.operator != "Exists":
            draft.pop("subnets")
            draft.need("--subnet", f"the class's subnets with {requirement}, as a list of id items")
    elif key == _OS:
        if not requirement.allows("windows" if draft.family.startswith("Windows") else "linux"):
            source.leave("the image decides the operating system")
    elif _is_well_known(key):
        return True
    elif requirement.operator == "In" and len(requirement.values) == 1:
        draft.put("labels", {key: requirement.values[0]})
    else:
        source.leave("a pool gives a label one value: add it to labels")
    return False


def _traits(name: str) -> dict[str, str]:
    """The values of Karpenter's labels that follow from an instance type's name."""
    if not (parts := instance_types.NAME.fullmatch(name)):
        return {_TYPE: name}
    named = {_INSTANCE + part: parts[part] for part in ("family", "category", "generation", "size")}
    return {_TYPE: name, _ARCH: "arm64" if instance_types.is_arm(name) else "amd64", **named}


def _combinations(draft: Draft, families: list[str], sizes: list[str]) -> list[str]:
    """The types that exist in these families and sizes. Not every family has every size."""
    known = instance_types.known()
    for family in families if sizes else ():
        if not any(name.startswith(f"{family}.") for name in known):
            reason = "the installed botocore does not know its sizes: list all types with --instance-type"
            draft.leave(f"instance family {family}", reason)
    return [name for name in map(".".join, itertools.product(families, sizes)) if name in known]


def _types(draft: Draft, source: Source, requirements: list[Requirement]) -> list[str]:
    listed = {each.key: each.values for each in requirements if each.operator == "In"}
    families, sizes = (listed.get(_INSTANCE + part, []) for part in ("family", "size"))
    candidates = (
        instance_types.existing(draft, listed.get(_TYPE, ()))
        or instance_types.existing(draft, draft.flags.take("--instance-type", draft.name) or ())
        or ([] if _TYPE in listed else _combinations(draft, families, sizes))
    )
    types = []
    for name in dict.fromkeys(candidates):
        traits = _traits(name)
        if unmet := [
            each for each in requirements if each.key in traits and not each.allows(traits[each.key])
        ]:
            source.note(f"{draft.name} does not get {name}, which does not meet {unmet[0]}")
        else:
            types.append(name)
    for each in requirements:
        if types and each.key not in _traits("m5.large"):
            each.source.leave("cannot be checked offline: make sure that the listed types meet it")
    return types
