"""One live group as the spec of a pool that adopts it."""

import re
import shlex
from collections.abc import Mapping
from typing import Any

from nodeyard import template
from nodeyard.aws import parsing
from nodeyard.aws.survey import Survey
from nodeyard.errors import Refused
from nodeyard.importers.common import instance_types, requirements
from nodeyard.importers.common.differences import ONE_MAX_PODS
from nodeyard.importers.common.result import Note, gap
from nodeyard.importers.live import group_settings, launch_template, upkeep, user_data
from nodeyard.importers.live.user_data import NodeBootstrap
from nodeyard.model.resources import Group, NodeGroup, ScalingGroup
from nodeyard.planning.migration import conversion
from nodeyard.state import tags
from nodeyard.state.labels import KEYS as OWN_LABELS
from nodeyard.template.catalog import LINES, Line, identify

Json = dict[str, Any]

_NODE_TEMPLATE_TAG = f"{tags.AUTOSCALER_HINT}/"
_RESERVED_TAGS = ("aws:", tags.PREFIX, "eks:", _NODE_TEMPLATE_TAG)
_TAGS_OF_TOOLS = (
    "kubernetes.io/",
    "k8s.io/",
    "kops.k8s.io/",
    "KubernetesCluster",
    "alpha.eksctl.io/",
    "eksctl.",
)
_SET_BY_THE_NODE = re.compile(r"(.*\.)?(kubernetes\.io|k8s\.io|eks\.amazonaws\.com|k8s\.aws)/.*")
_TAG_TEXT = re.compile(r"[\w +\-=.:/@]*")
_USER_DATA = "a file with the group's user data"
_ADDED_BY_EKS = ("ImageId", "UserData", "TagSpecifications")


class LivePool:
    """Raises Refused if what the group launches cannot be read."""

    def __init__(self, survey: Survey, cluster: str, group: Group) -> None:
        self._survey, self._cluster, self._group = survey, cluster, group
        self.notes: list[Note] = []
        self._instance = survey.samples.get(group.name, {})
        self._data = self._own_data()
        self._derived = self._data_of(group.backing) if isinstance(group, NodeGroup) and group.backing else {}
        named = (each.get("ImageId") for each in (self._data, self._derived))
        image_id = next((each for each in named if each and each.startswith("ami-")), None)
        self._image = survey.images.get(image_id or self._instance.get("ImageId", ""), {})
        self._eks_supplies_image = isinstance(group, NodeGroup) and group.ami_type != "CUSTOM"

    def spec(self) -> Json:
        group = self._group
        line, content = self._line(), template.user_data(self._data)
        parsed = user_data.recognise(content, self._cluster) if self._survey.control_plane else None
        family = self._family(line, parsed)
        if parsed and (family == "Custom" or not _can_render(family, parsed)):
            parsed = None
        node = self._node(line.family if line else family) | {"ami": self._ami(line, family)}
        if parsed:
            node["bootstrap"] = parsed.bootstrap
        elif content:
            node["bootstrap"] = self._user_data_gap()
        warm_pool = group_settings.warm_pool(self._survey, group, family, eks_image=self._eks_supplies_image)
        carried = list(upkeep.carried(self._survey, group))
        for each in carried:
            self._note(each.setting, each.note)
        self._report_unsupported([each.setting for each in carried] + (["warm pool"] if warm_pool else []))
        types = self._instance_types()
        if self._is_in_capacity_block():
            node["capacityReservation"]["type"] = "CapacityBlock"
        if parsed and parsed.striped and not instance_types.lack_local_disks(self._named_types()):
            node["instanceStore"] = "RAID0"
        if (
            parsed
            and not self._eks_supplies_image
            and len(group.instance_types) > 1
            and not parsed.sets_max_pods
        ):
            self._note("max pods", f"after a roll, {ONE_MAX_PODS}")
        return {
            "type": group.type,
            # With no `desired`, the size stays as it is, and belongs to whatever scales the group.
            "size": {"min": group.minimum, "max": group.maximum},
            **types,
            "subnets": [{"id": each} for each in group.subnet_ids] or gap("the group's subnets"),
            **(self._managed(group) if isinstance(group, NodeGroup) else {}),
            **(self._scaling(group) if isinstance(group, ScalingGroup) else {}),
            **self._labels_and_taints(parsed),
            "warmPool": warm_pool,
            **{each.field: each.value for each in carried},
            "tags": self._tags(),
            "adopt": {"name": group.name, "allowCloudFormation": tags.STACK in group.tags or None},
            "template": node,
        }

    def _leave(self, field: str, why: str) -> None:
        self.notes.append(Note(f"{self._group.name}: {field}", why))

    def _note(self, field: str, message: str) -> None:
        self.notes.append(Note(f"{self._group.name}: {field}", message, "note"))

    def _report_unsupported(self, carried: list[str]) -> None:
        survey, group = self._survey, self._group
        settings = [
            each for each in group_settings.unsupported_settings(survey, group) if each not in carried
        ]
        if isinstance(group, ScalingGroup):
            local = [key for key in sorted(group.tags) if key not in group.propagated]
            if local := [key for key in local if not key.startswith((*_RESERVED_TAGS, *_TAGS_OF_TOOLS))]:
                settings.append(f"tags that nodes do not get ({', '.join(local)})")
        if settings:
            self._leave(", ".join(settings), "the adopted group keeps this, but a new group would lack it")
        for field in group_settings.unsupported_policy_fields(survey, group):
            self._leave(field, "a pool has no such setting, so the group loses it at its first rollout")

    def _own_data(self) -> Mapping[str, Any]:
        group, survey = self._group, self._survey
        if not isinstance(group, ScalingGroup) or not (name := group.launch_configuration):
            return self._data_of(group)
        if name not in survey.configurations:
            raise Refused(f"its launch configuration {name} no longer exists")
        for remark in conversion.losses(survey.configurations[name]):
            self._leave("launch configuration", remark)
        in_vpc = survey.security_groups.get(next(iter(group.subnet_ids), ""), ())
        return conversion.convert(survey.configurations[name], in_vpc)

    def _data_of(self, group: Group) -> Mapping[str, Any]:
        if group.template and group.template not in self._survey.versions:
            raise Refused(f"version {group.template.version} of its launch template no longer exists")
        return self._survey.versions[group.template].data if group.template else {}

    def _line(self) -> Line | None:
        if self._eks_supplies_image and isinstance(self._group, NodeGroup):
            if self._group.ami_type not in LINES:
                raise Refused(f"nodeyard does not know its amiType, {self._group.ami_type}")
            return LINES[self._group.ami_type]
        known = identify(self._image.get("Name", ""))
        return known[0] if known else None

    def _family(self, line: Line | None, parsed: NodeBootstrap | None) -> str:
        """The family is Custom unless nodeyard can write user data that does what the group's does."""
        if line and self._eks_supplies_image:
            return line.family
        if not parsed or not parsed.family:
            return "Custom"
        family = line.family if line else parsed.family
        return family if _can_render(family, parsed) else "Custom"

    def _ami(self, line: Line | None, family: str) -> Json:
        named = self._data.get("ImageId", "")
        if named.startswith("resolve:ssm:"):
            return {"family": family, "ssmParameter": named.removeprefix("resolve:ssm:")}
        # An amiType with no release keeps the running image, and unlike an id it allows a later upgrade.
        follows_line = self._eks_supplies_image or (
            family != "Custom" and isinstance(self._group, ScalingGroup)
        )
        if line and line.ami_type and follows_line:
            return {"type": line.ami_type}
        if self._image.get("ImageId") == named:
            return {"family": family, "id": named}
        return {"family": family, "id": gap(f"an image's id; {named or 'the old one'} no longer exists")}

    def _node(self, system: str) -> Json:
        group, plane = self._group, self._survey.control_plane
        # The template that EKS derives holds the effect of diskSize, remoteAccess and EKS's defaults.
        data = {
            **self._data,
            **{key: value for key, value in self._derived.items() if key not in _ADDED_BY_EKS},
        }
        data["MetadataOptions"] = self._metadata_defaults() | data.get("MetadataOptions", {})
        pods = "/dev/xvdb" if system == "Bottlerocket" else self._image.get("RootDeviceName")
        pods = pods or ("/dev/sda1" if system.startswith(("Windows", "Ubuntu")) else "/dev/xvda")
        ipv6 = plane is not None and plane.ip_family == "ipv6"
        node = launch_template.node(data, self._image, pods, self._leave, ipv6=ipv6)
        if isinstance(group, NodeGroup):
            node["role"] = group.role_arn
            ssh = self._survey.nodegroups[group.name].get("resources", {}).get("remoteAccessSecurityGroup")
            if ssh:
                self._leave(
                    "remoteAccess", f"{ssh} goes with the node group; allow SSH in a group of your own"
                )
                node["securityGroups"] = [each for each in node["securityGroups"] if each["id"] != ssh]
            # With no selector, the pool would also get the security groups that have the discovery tag.
            usual = {"id": plane and plane.security_group_id}
        else:
            profile = data.get("IamInstanceProfile", {})
            node["instanceProfile"] = profile.get("Name") or profile.get("Arn") or gap("an instance profile")
            usual = {"name": "default"}
        node["securityGroups"] = node["securityGroups"] or [usual]
        if plane and {"id": plane.security_group_id} not in node["securityGroups"]:
            node["clusterSecurityGroup"] = False
        return node

    def _metadata_defaults(self) -> Json:
        """Options that a template omits come from the account or the image, as a running node shows."""
        strict = self._image.get("ImdsSupport") == "v2.0"
        usual = {"HttpTokens": "required" if strict else "optional", "HttpPutResponseHopLimit": 1 + strict}
        return {
            key: self._instance.get("MetadataOptions", {}).get(key, value) for key, value in usual.items()
        }

    def _user_data_gap(self) -> Json:
        group = self._group
        if group.template:
            version = self._survey.versions[group.template]
            source = ["ec2", "describe-launch-template-versions", "--launch-template-id", version.template_id]
            source += ["--versions", str(version.number)]
            query = "LaunchTemplateVersions[0].LaunchTemplateData.UserData"
        else:
            assert isinstance(group, ScalingGroup)
            source = ["autoscaling", "describe-launch-configurations"]
            source += [f"--launch-configuration-names={group.launch_configuration}"]
            query = "LaunchConfigurations[0].UserData"
        source += ["--region", self._survey.region]
        command = shlex.join(["aws", *source, "--query", query, "--output", "text"])
        self._note(
            "UserData", f"may hold a secret, so it is not printed; save it with: {command} | base64 -d"
        )
        return {"userDataFrom": {"file": gap(_USER_DATA)}}

    def _named_types(self) -> list[str]:
        held = self._data.get("InstanceType") or self._derived.get("InstanceType")
        return list(self._group.instance_types or filter(None, [held]))

    def _instance_types(self) -> Json:
        asked = group_settings.instance_requirements(self._survey, self._group, self._data)
        if self._group.instance_types or not asked:
            return {"instanceTypes": self._named_types() or gap("the instance types")}
        # Auto Scaling keeps to the types that can boot the template's image.
        architecture = self._image.get("Architecture") or self._instance.get("Architecture", "x86_64")
        wanted, lost = requirements.from_ec2(asked[0], [architecture])
        if not wanted or len(asked) > 1:
            self._leave("InstanceRequirements", "they do not come to one instanceRequirements")
            return {"instanceTypes": gap("the instance types")}
        for field in lost:
            self._leave(f"InstanceRequirements.{field}", "after a roll, types are chosen without this")
        previous = "InstanceGenerations" not in asked[0]
        for message in requirements.left_out(wanted, burstable=False, metal=False, previous=previous):
            self._note("InstanceRequirements", message)
        return {"instanceRequirements": wanted}

    def _is_in_capacity_block(self) -> bool:
        market = self._data.get("InstanceMarketOptions", {}).get("MarketType", "spot")
        target = self._data.get("CapacityReservationSpecification", {}).get("CapacityReservationTarget", {})
        if market != "spot" and not (market == "capacity-block" and target.get("CapacityReservationId")):
            raise Refused(f"its market is {market}, and it names no capacity block")
        return bool(market != "spot")

    def _managed(self, group: NodeGroup) -> Json:
        percent, most = (group.update_config.get(f"maxUnavailable{unit}") for unit in ("Percentage", ""))
        return {
            "capacityType": "Spot" if group.capacity_type == "SPOT" else None,
            "rollout": {"maxUnavailable": f"{percent}%" if percent else most if most != 1 else None},
        }

    def _scaling(self, group: ScalingGroup) -> Json:
        shares = group.distribution or {}
        market = None if self._is_in_capacity_block() else self._data.get("InstanceMarketOptions")
        options = (market or {}).get("SpotOptions", {})
        for key, value in options.items():
            if key != "MaxPrice" and value not in ("one-time", "terminate"):
                self._leave(f"SpotOptions.{key}", "a pool makes one-time requests, and terminates")
        base = shares.get("OnDemandBaseCapacity", 0)
        percent = shares.get("OnDemandPercentageAboveBaseCapacity", 0 if market else 100)
        found: Json = {"targetGroupARNs": list(group.target_group_arns)}
        cheapest = "lowest-price" if shares.get("OnDemandAllocationStrategy") == "lowest-price" else None
        if (base, percent) == (0, 0):
            found["capacityType"] = "Spot"
        elif percent < 100:
            found["mix"] = {
                "onDemandBase": base or None,
                "onDemandPercent": percent,
                "onDemandStrategy": cheapest,
            }
        else:
            found["mix"] = {"onDemandStrategy": cheapest}
        if percent < 100:
            found["spot"] = {
                "strategy": shares.get("SpotAllocationStrategy"),
                "instancePools": shares.get("SpotInstancePools"),
                "maxPrice": shares.get("SpotMaxPrice") or options.get("MaxPrice") or None,
                "capacityRebalance": group.capacity_rebalance or None,
            }
        return found

    def _labels_and_taints(self, parsed: NodeBootstrap | None) -> Json:
        group = self._group
        labels, taints = (dict(parsed.labels), list(parsed.taints)) if parsed else ({}, [])
        if isinstance(group, NodeGroup):
            # EKS labels its own nodes, and refuses to be given its labels.
            for key in [key for key in labels if _SET_BY_THE_NODE.fullmatch(key)]:
                if not key.startswith("eks.amazonaws.com/"):
                    self._leave(f"label {key}", "EKS refuses this key on a node group")
                del labels[key]
            labels, taints = labels | dict(group.labels), [*taints, *group.taints]
        elif parsed:
            for key, value in _autoscaler_tags(group, "label").items():
                if key not in labels and not _SET_BY_THE_NODE.fullmatch(key):
                    labels[key] = value
                    self._note(f"label {key}", "comes from Cluster Autoscaler's tag, not from the user data")
            for key, value in _autoscaler_tags(group, "taint").items():
                if all(key != each[0] for each in taints):
                    taints.append(user_data.taint(f"{key}={value}"))
                    self._note(f"taint {key}", "comes from Cluster Autoscaler's tag, not from the user data")
        elif _autoscaler_tags(group, "label") or _autoscaler_tags(group, "taint"):
            self._note("labels and taints", "stay in the user data, and in Cluster Autoscaler's tags")
        return {
            # A group that nodeyard once ran has its labels, which the new pool gets by itself.
            "labels": {key: labels[key] for key in sorted(labels) if key not in OWN_LABELS},
            "taints": [
                {"key": key, "value": value or None, "effect": effect}
                for key, value, effect in sorted(set(taints))
            ],
        }

    def _tags(self) -> dict[str, str]:
        """Other tools' tags are not copied into the spec, because an adopted group keeps them anyway."""
        group = self._group
        stay = group.propagated if isinstance(group, ScalingGroup) else frozenset()
        found = {
            key: value
            for each in self._data.get("TagSpecifications", ())
            if each["ResourceType"] == "instance"
            for key, value in parsing.tags(each).items()
            if key not in stay and key != tags.kubernetes_cluster(self._cluster)
        }
        found |= {
            key: value
            for key, value in group.tags.items()
            if (key in stay or isinstance(group, NodeGroup))
            and key != "Name"
            and not key.startswith(_TAGS_OF_TOOLS)
        }
        kept = {key: value for key, value in sorted(found.items()) if not key.startswith(_RESERVED_TAGS)}
        for key in [key for key, value in kept.items() if not _TAG_TEXT.fullmatch(key + value)]:
            self._leave(f"tag {key}", "has a character that some AWS services refuse")
            del kept[key]
        for each in self._data.get("TagSpecifications", ()):
            lost = [key for key, value in parsing.tags(each).items() if kept.get(key) != value]
            lost = [
                key
                for key in lost
                if key != "Name" and not key.startswith((*_RESERVED_TAGS, *_TAGS_OF_TOOLS))
            ]
            if lost and each["ResourceType"] != "instance":
                reason = "a pool gives its instances, volumes and interfaces the same tags"
                self._leave(f"{each['ResourceType']} tags ({', '.join(lost)})", reason)
        return kept


def _can_render(family: str, parsed: NodeBootstrap) -> bool:
    return parsed.family in (None, "AL2" if family == "Ubuntu" else family)


def _autoscaler_tags(group: Group, kind: str) -> dict[str, str]:
    prefix = f"{_NODE_TEMPLATE_TAG}{kind}/"
    return {key.removeprefix(prefix): value for key, value in group.tags.items() if key.startswith(prefix)}
