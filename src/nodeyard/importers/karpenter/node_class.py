"""Karpenter's EC2NodeClass, and the older AWSNodeTemplate, as a pool's template and subnets."""

import itertools
import math
import re
from fractions import Fraction
from typing import Any

from nodeyard.importers.common import readers
from nodeyard.importers.common.draft import Draft, Rule, mapped
from nodeyard.importers.common.readers import flag, number, one_of, text, text_map
from nodeyard.importers.common.result import gap
from nodeyard.importers.common.source import Source
from nodeyard.model.scheduling import DISK
from nodeyard.scheduling import quantities

_FAMILIES = {
    name: name
    for name in (
        "AL2",
        "AL2023",
        "Bottlerocket",
        "Ubuntu",
        "Windows2019",
        "Windows2022",
        "Windows2025",
        "Custom",
    )
}
_ID_KEYS = ("aws-ids", "aws::ids")
_DISCOVERY = re.compile(r"karpenter\.sh/discovery(/.*)?|kubernetes\.io/cluster/(?P<name>.+)")
_SET_BY_KARPENTER = re.compile(r"(?<!-)\b(max-pods|maxPods|node-taints|registerWithTaints)\b")


def _gib(source: Source) -> int | None:
    if re.fullmatch(r"\d{1,9}(\.\d{1,9})?[GT]i?", source.text()):
        return math.ceil(Fraction(quantities.amount(DISK, source.text()), 2**30))
    source.refuse("must be a size in Gi, G, Ti or T", "such as 100Gi")
    return None


def _user_data(source: Source) -> str:
    """Add a missing closing MIME boundary, which Karpenter does without and nodeyard requires."""
    content = source.text()
    found = re.search(
        r'^content-type: *multipart/.*boundary="?([^";\s]+)', content, re.IGNORECASE | re.MULTILINE
    )
    if not found or not content.lower().startswith(("mime-", "content-")) or f"--{found[1]}--" in content:
        return content
    source.note("the closing MIME boundary was missing, and is added")
    return f"{content.rstrip().removesuffix(f'--{found[1]}').rstrip()}\n--{found[1]}--\n"


_CLASS: tuple[Rule, ...] = (
    ("amiFamily", "template.ami.family", one_of(_FAMILIES)),
    ("role", "template.role", text),
    ("instanceProfile", "template.instanceProfile", text),
    ("userData", "template.bootstrap.userData", _user_data),
    ("instanceStorePolicy", "template.instanceStore", one_of({"RAID0": "RAID0"})),
    ("tags", "tags", text_map),
    ("detailedMonitoring", "template.detailedMonitoring", flag),
    ("associatePublicIPAddress", "template.publicIP", flag),
    ("placementGroupSelector.name", "template.placement.groupName", text),
    ("placementGroupSelector.id", "template.launchTemplateData.Placement.GroupId", text),
    *readers.metadata_rules("metadataOptions"),
)
_TERM: tuple[Rule, ...] = (("id", "id", text), ("name", "name", text), ("tags", "tags", text_map))
_VOLUME: tuple[Rule, ...] = (
    ("deviceName", "deviceName", text),
    ("ebs.volumeSize", "sizeGiB", _gib),
    ("ebs.volumeType", "type", text),
    ("ebs.iops", "iops", number),
    ("ebs.throughput", "throughput", number),
    ("ebs.encrypted", "encrypted", flag),
    ("ebs.kmsKeyID", "kmsKeyId", text),
    ("ebs.deleteOnTermination", "", readers.DELETED_WITH_NODE),
)


def node_class(draft: Draft, spec: Source, version: str) -> None:
    """`version` is the class's API version, or v1alpha5 for the settings of a Provisioner."""
    if version == "v1alpha5":
        draft.put("template.ami.family", "AL2")
    if version == "v1alpha5" and spec["metadataOptions"]:
        # A given block took the place of all of Karpenter's defaults, so EC2's apply to the rest.
        draft.put("template.metadataService.httpTokens", "optional")
    elif version in ("v1alpha5", "v1beta1"):
        draft.put("template.metadataService.hopLimit", 2)
    draft.copy(spec, _CLASS)
    for name, target in (("subnet", "subnets"), ("securityGroup", "template.securityGroups")):
        draft.put(target, _selectors(spec, name) or gap(f"a list of {name} selectors"))
    draft.put("template.clusterSecurityGroup", False)  # Karpenter attaches only what is selected.
    _image(draft, spec)
    if version == "v1alpha5" and draft.get("template.ami.release") == "latest":
        # Drift was off by default, so a new image replaced no node. With `latest` it would replace all.
        draft.pop("template.ami.release")
        draft.remark("new nodes keep the pool's image until --upgrade-images; before, each took the newest")
    if draft.family == "Ubuntu":
        draft.put("template.ami.osVersion", "22.04")  # It is the last that Karpenter chose.
    _disks(draft, spec["blockDeviceMappings"])
    _report_overridden_user_data(draft, spec["userData"], version)
    if draft.family == "Custom":
        draft.need_custom_user_data("the nodes' whole user data")


def _report_overridden_user_data(draft: Draft, user_data: Source, version: str) -> None:
    karpenter_wins = draft.family == "Bottlerocket" or (draft.family == "AL2023" and version == "v1")
    if karpenter_wins and (found := _SET_BY_KARPENTER.search(user_data.text())):
        user_data.note(f"its {found[0]} now takes effect; Karpenter overwrote it with its own")


def cluster_name(spec: Source) -> str:
    """The cluster that the discovery tags name, if they agree."""
    names = {
        found["name"] or value
        for kind in ("subnet", "securityGroup")
        for selector in _selectors(spec, kind)
        for key, value in selector.get("tags", {}).items()
        if (found := _DISCOVERY.fullmatch(key))
    } - {"*"}
    return str(names.pop()) if len(names) == 1 else ""


def _selectors(spec: Source, kind: str) -> list[dict[str, Any]]:
    selectors = [mapped(term, _TERM) for term in spec[f"{kind}SelectorTerms"]]
    old = {
        key: value.replace(", ", ",").split(",") for key, value in spec[f"{kind}Selector"].text_map().items()
    }
    if ids := [each for key in _ID_KEYS for each in old.get(key, ())]:
        selectors += [{"id": each} for each in ids]
        for key in sorted(old.keys() - _ID_KEYS):
            spec[f"{kind}Selector"].key(key).leave("the listed ids decide")
    elif old:
        choices = itertools.islice(itertools.product(*old.values()), 201)
        selectors += [{"tags": dict(zip(old, values, strict=True))} for values in choices]
    sought = [value for each in selectors for value in (each.get("name", ""), *each.get("tags", {}).values())]
    if len(selectors) > 200 or any(set(value) & set("*?") and value != "*" for value in sought):
        spec[f"{kind}SelectorTerms|{kind}Selector"].leave("nodeyard matches whole values, not patterns")
        return []
    return selectors


def _image(draft: Draft, spec: Source) -> None:
    terms, old = list(spec["amiSelectorTerms"]), spec["amiSelector"]
    first = terms[0] if len(terms) == 1 else Source()
    if alias := first["alias"].text():
        family, _, version = alias.partition("@")
        named = Source(family, first["alias"].path, first.reading).choice(_FAMILIES)
        draft.default("template.ami.family", named)
        draft.put("template.ami.release", version.removeprefix("v"))
    elif parameter := first["ssmParameter"].text():
        draft.put("template.ami", {"ssmParameter": parameter, "release": "latest"})
    elif terms or old:
        named_id = first["id"].text() or "".join(old.key(key).text() for key in _ID_KEYS)
        if named_id and "," not in named_id:
            draft.put("template.ami.id", named_id)
        else:
            spec["amiSelectorTerms|amiSelector"].leave(
                "nodeyard takes one image, by its id or an SSM parameter"
            )
            draft.need("--ami", "the id of the image that the class selects")
    else:
        draft.put("template.ami.release", "latest")


def _disks(draft: Draft, mappings: Source) -> None:
    """Karpenter's default disks are nodeyard's. A given list replaces them, encryption included."""
    usual = readers.pod_device(draft)
    for mapping in mappings:
        volume = mapped(mapping, _VOLUME)
        volume.setdefault("encrypted", "kmsKeyId" in volume)
        is_marked = mapping["rootVolume"].flag()
        if volume.get("deviceName") == usual or (is_marked and draft.family == "Custom"):
            draft.put("template.disk", {**volume, "deviceName": None})
        else:
            draft.extend("template.volumes", [volume | {"type": volume.get("type", "gp2")}])
            if is_marked:
                mapping["rootVolume"].leave(f"pods live on {usual}, unless your user data moves them")
    if mappings.raw or draft.family == "Custom":  # Family Custom has no default disks.
        readers.disk_left_to_aws(draft, has_template=True)
