"""kOps' InstanceGroups, as AutoScaling pools of a self-managed cluster."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

from nodeyard.importers.common import readers, requirements
from nodeyard.importers.common.draft import ClusterDraft, Draft, Rule, mapped
from nodeyard.importers.common.flags import Flags
from nodeyard.importers.common.readers import count_or_percent, flag, number, only, text, text_map, texts
from nodeyard.importers.common.source import Source, kind_of, name_of
from nodeyard.spec.places import did_you_mean
from nodeyard.state.tags import AUTOSCALER_HINT
from nodeyard.template.trees import at

KINDS = frozenset(
    f"{group}/{kind}" for group in ("kops.k8s.io", "kops") for kind in ("Cluster", "InstanceGroup")
)

_BY_NODE_AGENT = "kOps' node agent applies this, through the user data that you supply"
_AGENT_FIELDS = (
    "kubelet",
    "hooks",
    "fileAssets",
    "sysctlParameters",
    "packages",
    "containerd",
    "updatePolicy",
)
REASONS = {
    **dict.fromkeys(
        (*_AGENT_FIELDS, "volumeMounts", "additionalUserData", "compressUserData"), _BY_NODE_AGENT
    ),
    **dict.fromkeys(("suspendProcesses", "loadBalancerName"), readers.STAYS_ON_GROUP),
    "warmPool": "family Custom cannot keep a warm instance out of the cluster; an adopted group keeps it",
    "instanceRequirements": "the listed instances decide",
    "autoscalePriority": "set this in the autoscaler's own configuration",
}

_RAW = "template.launchTemplateData"
_ZONE = re.compile(r"([a-z]{2}(?:-[a-z]+)+-\d+)(?:[a-z]|-.+)")
_NVIDIA = re.compile(r"(?!g4ad)(g|gr|p)\d")
_LEAST_IOPS = {"gp3": 3000, "io1": 100, "io2": 100}
_CLUSTER: tuple[Rule, ...] = (
    ("networkID|networking.networkID", "selfManaged.vpcId", text),
    ("kubernetesVersion", "kubernetesVersion", readers.minor_version),
    ("cloudLabels", "tags", text_map),
)
_ROLLOUT: tuple[Rule, ...] = (
    ("rollingUpdate.maxSurge", "rollout.maxSurge", count_or_percent),
    ("rollingUpdate.maxUnavailable", "rollout.maxUnavailable", count_or_percent),
    (
        "rollingUpdate.drainAndTerminate",
        "rollout.mode",
        lambda each: "Automatic" if each.flag() else "Manual",
    ),
)
_GROUP: tuple[Rule, ...] = (
    ("minSize", "size.min", number),
    ("maxSize", "size.max", number),
    ("machineType", "instanceTypes", lambda each: each.text().replace(",", " ").split()),
    ("mixedInstancesPolicy.instances", "instanceTypes", texts),
    ("mixedInstancesPolicy.spotAllocationStrategy", "spot.strategy", text),
    ("mixedInstancesPolicy.spotInstancePools", "spot.instancePools", number),
    ("maxPrice", "spot.maxPrice", text),
    ("capacityRebalance", "spot.capacityRebalance", flag),
    ("maxInstanceLifetime", "maxNodeAge", readers.node_age),
    ("cloudLabels", "tags", text_map),
    ("iam.profile", "template.instanceProfile", text),
    ("instanceMetadata.httpTokens", "template.metadataService.httpTokens", text),
    ("instanceMetadata.httpPutResponseHopLimit", "template.metadataService.hopLimit", number),
    ("detailedInstanceMonitoring", "template.detailedMonitoring", flag),
    ("tenancy", "template.placement.tenancy", text),
    ("cpuCredits", f"{_RAW}.CreditSpecification.CpuCredits", text),
    ("rootVolumeOptimization|rootVolume.optimization", f"{_RAW}.EbsOptimized", flag),
    ("instanceProtection", "", only("false", readers.STAYS_ON_GROUP)),
    ("instanceInterruptionBehavior", "", only("terminate", "interrupted nodes are terminated")),
    ("autoscale", "", only("true", "an autoscaler may size any pool between its min and max")),
    *_ROLLOUT,
)
_ROOT_VOLUME: tuple[Rule, ...] = (
    ("rootVolumeSize|rootVolume.size", "sizeGiB", lambda each: each.number() or None),
    ("rootVolumeType|rootVolume.type", "type", text),
    ("rootVolumeIops|rootVolume.iops", "iops", number),
    ("rootVolumeThroughput|rootVolume.throughput", "throughput", number),
    ("rootVolumeEncryption|rootVolume.encryption", "encrypted", flag),
)
_VOLUME: tuple[Rule, ...] = (
    ("device", "deviceName", text),
    ("size", "sizeGiB", number),
    ("type", "type", text),
    ("iops", "iops", number),
    ("throughput", "throughput", number),
    ("encrypted", "encrypted", flag),
    ("key", "kmsKeyId", text),
    ("deleteOnTermination", "", readers.DELETED_WITH_NODE),
)


def convert(documents: Sequence[Source], flags: Flags) -> Iterator[Draft]:
    clusters = {name_of(each): each for each in documents if kind_of(each).endswith("/Cluster")}
    for group in documents:
        if kind_of(group).endswith("/InstanceGroup"):
            label = group["metadata.labels"].key("kops.k8s.io/cluster")
            name = label.text(next(iter(clusters)) if len(clusters) == 1 else flags.cluster or "")
            cluster = clusters.get(name, Source())["spec"]
            if not name:
                label.refuse("is required", "add it, give the Cluster's file too, or pass --cluster")
            elif clusters and name not in clusters:
                label.refuse(f"the input has no Cluster {name!r}", did_you_mean(name, clusters))
            elif _is_aws_workers(group, cluster):
                if not cluster:
                    label.note(f"the input has no Cluster {name!r}, so its settings are not imported")
                yield _pool(group, name, cluster, flags)
    for each in clusters.values():
        for field in (*_AGENT_FIELDS, "warmPool"):
            each["spec"][field].leave(REASONS[field])
        if isinstance(each["spec.cloudProvider"].raw, dict):
            each["spec.cloudProvider.aws.warmPool"].leave(REASONS["warmPool"])
        each["spec"].leave_cluster_settings()


def _is_aws_workers(group: Source, cluster: Source) -> bool:
    provider, role = cluster["cloudProvider"], group["spec.role"].text("Node")
    if role.lower() != "node":
        group.note(f"skipped: {name_of(group)} has the role {role}, and nodeyard manages only workers")
    elif provider and "aws" not in (provider.raw if isinstance(provider.raw, dict) else [provider.text()]):
        group.leave(f"{name_of(group)} is not on AWS")
    elif group["spec.manager"].text() == "Karpenter":
        group.leave(f"Karpenter runs {name_of(group)}: import its NodePool")
    else:
        return True
    group.use()
    return False


def _pool(group: Source, cluster_name: str, cluster: Source, flags: Flags) -> Draft:
    spec = group["spec"]
    subnets = {each["name"].text(): each for each in cluster["subnets|networking.subnets"]}
    target = ClusterDraft(cluster_name, mapped(cluster, _CLUSTER, selfManaged={}))
    zones = [*(each["zone"].text() for each in subnets.values()), *spec["subnets"].texts()]
    target.spec["region"] = next((found[1] for found in map(_ZONE.fullmatch, zones) if found), None)

    draft = Draft(name_of(group), group, target, flags, {"type": "AutoScaling", "size": {"min": 2, "max": 2}})
    draft.live_name = f"{draft.source_name}.{cluster_name}"
    draft.copy(cluster, _ROLLOUT)
    draft.copy(spec, _GROUP)
    if draft.get("rollout.maxSurge") in (0, "0%"):
        draft.default("rollout.maxUnavailable", 1)
    _market(draft, spec)
    _network(draft, spec, subnets)
    _disks(draft, group)
    _identity(draft, spec, cluster)
    _metadata(draft)
    _add_ons(draft, spec, cluster)
    image = spec["image"].text()
    draft.put("template.ami.id", image if image.startswith("ami-") else None)
    draft.put("template.ami.ssmParameter", image.removeprefix("ssm:") if image.startswith("ssm:") else None)
    draft.need_custom_user_data(
        f"the user data of the launch template {draft.live_name}",
        f"the id of the image {image or 'that kOps chose'}",
    )
    spec.use("zones", "rootVolumeDeleteOnTermination")  # Neither has an effect on AWS.
    return draft


def _metadata(draft: Draft) -> None:
    """kOps requires IMDSv2 by default only from Kubernetes 1.27 on."""
    version = draft.cluster.spec.get("kubernetesVersion")
    if readers.older_than(version, 27):
        draft.default("template.metadataService.httpTokens", "optional")
    elif not version and not draft.get("template.metadataService.httpTokens"):
        draft.remark("IMDSv2 is required; before Kubernetes 1.27, kOps allowed IMDSv1 by default")


def _add_ons(draft: Draft, spec: Source, cluster: Source) -> None:
    """kOps tags its groups for the termination handler, which is on by default, and for NVIDIA's plugin."""
    provider = cluster["cloudProvider"]
    handler = (provider["aws"] if isinstance(provider.raw, dict) else cluster)["nodeTerminationHandler"]
    by_default = at(cluster.raw, "karpenter", "enabled") is not True
    if handler["enabled"].flag(by_default) and handler["enableSQSTerminationDraining"].flag(True):
        draft.put("tags", {handler["managedASGTag"].text("aws-node-termination-handler/managed"): ""})
        if not draft.flags.adopt:  # An adopted group keeps the handler's own lifecycle hook.
            draft.put("drainOnTerminate", True)
            draft.remark(
                "drainOnTerminate stands in for the termination handler's hook, and needs the operator"
            )
    if not draft.flags.adopt:
        draft.remark("unlike one that kOps made, a new group has no group metrics")
    # These are read without marking them as used, since the rest of `containerd` is left behind.
    nvidia = [at(each.raw, "containerd", "nvidiaGPU", "enabled") for each in (spec, cluster)]
    if any(nvidia) and any(_NVIDIA.match(each) for each in draft.instance_types[:1]):
        draft.put("tags", {f"{AUTOSCALER_HINT}/label/kops.k8s.io/gpu": "1"})
        if (taint := f"{AUTOSCALER_HINT}/taint/nvidia.com/gpu") not in draft.get("tags"):
            draft.put("tags", {taint: ":NoSchedule"})


def _market(draft: Draft, spec: Source) -> None:
    policy = spec["mixedInstancesPolicy"]
    if policy:
        readers.share_markets(draft, policy["onDemandBase"], policy["onDemandAboveBase"])
        if (strategy := policy["onDemandAllocationStrategy"].text()) and draft.get("capacityType") != "Spot":
            draft.put("mix.onDemandStrategy", strategy)
    else:
        draft.put("capacityType", "Spot" if draft.get("spot.maxPrice") else None)
        if len(types := draft.get("instanceTypes") or ()) > 1:
            draft.put("instanceTypes", types[:1])
            spec["machineType"].leave("without a mixedInstancesPolicy, kOps launches only the first type")
    if policy["instanceRequirements"] and not policy["instances"]:
        draft.pop("instanceTypes")
        _requirements(draft, policy["instanceRequirements"])
    else:
        draft.need("--instance-type", "", ["t4g.medium" if "arm64" in spec["image"].text() else "t3.medium"])


def _requirements(draft: Draft, source: Source) -> None:
    """As kOps sends them to AWS: with burstable types, and with memory in decimal megabytes taken for MiB."""
    if requirements.named_by_flag(draft, source):
        return
    sent: dict[str, Any] = {
        name: {end: _rounded_up(source[f"{field}.{end.lower()}"], unit) for end in ("Min", "Max")}
        for name, field, unit in (("VCpuCount", "cpu", 1), ("MemoryMiB", "memory", 10**6))
    }
    sent["ExcludedInstanceTypes"] = source["excludedInstanceTypes"].texts()
    # The image decides the architecture, here as in Auto Scaling.
    wanted, _ = requirements.from_ec2(sent | {"BurstablePerformance": "included"}, ["x86_64", "arm64"])
    draft.put("instanceRequirements", wanted)
    draft.remarks.extend(requirements.left_out(wanted or {}, metal=False))


def _rounded_up(source: Source, unit: int) -> int | None:
    amount = readers.quantity(source)
    return None if amount is None else math.ceil(amount / unit)


def _network(draft: Draft, spec: Source, subnets: dict[str, Source]) -> None:
    cluster = draft.cluster.name
    chosen = {name: subnets.get(name, Source()) for name in spec["subnets"].texts()}
    draft.put(
        "subnets",
        [
            {"id": each["id"].text()} if each["id"] else {"name": f"{name}.{cluster}"}
            for name, each in chosen.items()
        ],
    )
    draft.need("--subnet", "the nodes' subnets, as a list of id items")
    public = spec["associatePublicIp|associatePublicIP"]
    if kinds := {each["type"].text() for each in chosen.values() if each}:
        draft.put("template.publicIP", public.flag(True) and kinds <= {"Public", "Utility"})
    elif public.flag() is False:
        draft.put("template.publicIP", False)
    else:
        public.leave("it depends on the subnets' type, which is in the Cluster; the subnets now decide")
    for each in subnets.values():
        each.use("id", "type", "cidr")
    own = spec["securityGroupOverride"].text()
    first = {"id": own} if own else {"name": f"nodes.{cluster}"}
    draft.put("template.securityGroups", [first, *readers.ids(spec["additionalSecurityGroups"])])
    arns = [each["targetGroupArn|targetGroupARN"].text() for each in spec["externalLoadBalancers"]]
    draft.put("targetGroupARNs", list(filter(None, arns)))


def _disks(draft: Draft, group: Source) -> None:
    spec = group["spec"]
    if spec["rootVolume"] and group["apiVersion"].text().endswith("v1alpha2"):
        spec["rootVolume"].note("imported, but kOps ignores it in v1alpha2, so the running disks differ")
    disk = mapped(spec, _ROOT_VOLUME, sizeGiB=128)
    key = spec["rootVolumeEncryptionKey|rootVolume.encryptionKey"]
    if disk.get("encrypted"):
        disk["kmsKeyId"] = key.text() or None
    else:
        key.leave("kOps uses the key only where encryption is written as true")
    draft.put("template.disk", _as_kops_sends(disk))
    draft.put("template.volumes", [_as_kops_sends(mapped(each, _VOLUME)) for each in spec["volumes"]])


def _as_kops_sends(volume: dict[str, Any]) -> dict[str, Any]:
    """kOps raises IOPS and throughput to the type's minimum, and omits them for types that have none."""
    kind = volume.get("type", "gp3")
    iops, throughput = volume.pop("iops", 0), volume.pop("throughput", 0)
    if kind in _LEAST_IOPS and (iops or kind != "gp3"):
        volume["iops"] = max(iops, _LEAST_IOPS[kind])
    if kind == "gp3" and throughput:
        volume["throughput"] = max(throughput, 125)
    return volume


def _identity(draft: Draft, spec: Source, cluster: Source) -> None:
    """kOps' controller admits and labels a node by its role and tags."""
    name = draft.cluster.name
    if not draft.get("template.instanceProfile"):
        draft.put("template.role", draft.flags.take("--role", draft.name))
    if not draft.get("template.role"):
        draft.default("template.instanceProfile", f"nodes.{name}"[:64])
    draft.put("template.keyName", cluster["sshKeyName"].text())
    if not cluster["sshKeyName"]:
        draft.remark(f"for SSH, set keyName to the key pair kubernetes.{name}-<fingerprint>")
    tags = {
        "Name": draft.live_name,
        "KubernetesCluster": name,
        "kops.k8s.io/instancegroup": draft.source_name,
        "k8s.io/role/node": "1",
        f"{AUTOSCALER_HINT}/label/node-role.kubernetes.io/node": "",
        **{f"{AUTOSCALER_HINT}/label/{key}": value for key, value in spec["nodeLabels"].text_map().items()},
    }
    for each in spec["taints"].texts():
        pair, colon, effect = each.partition(":")
        key, _, value = pair.partition("=")
        tags[f"{AUTOSCALER_HINT}/taint/{key}"] = f"{value}{colon}{effect}"
    draft.put("tags", tags)
    for field in ("nodeLabels", "taints"):
        if spec[field]:
            spec[field].note("kept as tags; it is kOps that puts them on nodes, so keep the InstanceGroup")
