"""What makes kubelet exit at start although every value has the right type."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from nodeyard.template.shapes import (
    DURATION,
    EFFECT,
    LABEL_KEY,
    LABEL_VALUE,
    QUANTITY,
    ListOf,
    MapOf,
    Scalar,
    Shape,
    at_least,
    between,
    matching,
    one_of,
    percentage,
    seconds,
)

Config = Mapping[str, Any]


def _is_threshold(value: str) -> bool:
    if (share := percentage(value)) is not None:
        return share <= 100
    return bool(QUANTITY.accepts(value) and re.match(r"[+0.]*[1-9]", value))


_SIGNAL = one_of(
    "memory.available",
    "allocatableMemory.available",
    "pid.available",
    *(
        f"{disk}fs.{measure}"
        for disk in ("node", "image", "container")
        for measure in ("available", "inodesFree")
    ),
)
_THRESHOLDS = MapOf(Scalar("a quantity above 0, or a percentage up to 100%", _is_threshold), key=_SIGNAL)
_RESERVED = MapOf(QUANTITY, key=one_of("cpu", "memory", "ephemeral-storage", "pid"))
_GRACE = Scalar("0s, or at least 1s", lambda value: seconds(value) == 0 or seconds(value) >= 1)
_LOG_SIZE = Scalar("a quantity, such as 50Mi", lambda value: QUANTITY.accepts(value.removeprefix("-")))
_SYSCTL = matching("a namespaced sysctl, such as net.core.somaxconn", r"(net|kernel|user|fs[./]mqueue)[./].*")
_ENFORCED = [f"{owner}-reserved{kind}" for owner in ("kube", "system") for kind in ("", "-compressible")]

VALUES: Mapping[str, Shape] = {
    **dict.fromkeys(
        (
            "eventBurst",
            "eventRecordQPS",
            "kubeAPIBurst",
            "kubeAPIQPS",
            "maxOpenFiles",
            "maxPods",
            "podsPerCore",
            "registryBurst",
            "registryPullQPS",
        ),
        at_least(0),
    ),
    **dict.fromkeys(("healthzPort", "port", "readOnlyPort"), between(0, 65535)),
    **dict.fromkeys(("imageGCHighThresholdPercent", "imageGCLowThresholdPercent"), between(0, 100)),
    "allowedUnsafeSysctls": ListOf(_SYSCTL),
    "containerLogMaxFiles": at_least(2),
    "containerLogMaxSize": _LOG_SIZE,
    "containerLogMaxWorkers": at_least(1),
    "containerLogMonitorInterval": Scalar("at least 3s", lambda value: seconds(value) >= 3),
    "cpuManagerPolicy": one_of("none", "static"),
    "enforceNodeAllocatable": ListOf(one_of("pods", "none", *_ENFORCED)),
    "evictionHard": _THRESHOLDS,
    "evictionSoft": _THRESHOLDS,
    "evictionSoftGracePeriod": MapOf(DURATION, key=_SIGNAL),
    "hairpinMode": one_of("promiscuous-bridge", "hairpin-veth", "none"),
    "kubeReserved": _RESERVED,
    "maxParallelImagePulls": at_least(1),
    "memoryManagerPolicy": one_of("None", "Static", "BestEffort"),
    "memorySwap": {"swapBehavior": matching("NoSwap or LimitedSwap", "((No|Limited|Unlimited)Swap)?")},
    "memoryThrottlingFactor": between(0, 1),
    "nodeLeaseDurationSeconds": at_least(1),
    "nodeStatusMaxImages": at_least(-1),
    "oomScoreAdj": between(-1000, 1000),
    "registerWithTaints": ListOf({"key": LABEL_KEY, "value": LABEL_VALUE, "effect": EFFECT}),
    "reservedSystemCPUs": matching("a list of CPUs, such as 0-1,4", r"\d+(-\d+)?(,\d+(-\d+)?)*"),
    "shutdownGracePeriod": _GRACE,
    "shutdownGracePeriodCriticalPods": _GRACE,
    "systemReserved": _RESERVED,
    "tlsMinVersion": one_of(*(f"VersionTLS1{minor}" for minor in range(4))),
    "topologyManagerPolicy": one_of("none", "best-effort", "restricted", "single-numa-node"),
    "topologyManagerScope": one_of("container", "pod"),
}
"""The values that a field may have. Zero and empty text mostly stand for the default, and are not checked."""

REMOVED_VALUES = {"--cloud-provider": ("aws", 27), "memorySwap": ({"swapBehavior": "UnlimitedSwap"}, 30)}
"""A value that a flag or a field once took, and the first minor version that refuses it."""


class Conflict(NamedTuple):
    """Two fields that cannot have these values together. The three parts read as a sentence."""

    first: str
    relation: str
    second: str


def conflicts(config: Config) -> Iterator[Conflict]:
    """`config` has the image's defaults, as far as they are known, under the user's settings."""
    yield from _image_conflicts(config)
    yield from _shutdown_conflicts(config)
    yield from _reservation_conflicts(config)
    if config.get("cpuManagerPolicyOptions") and config.get("cpuManagerPolicy") != "static":
        yield Conflict("cpuManagerPolicyOptions", "needs the policy static in", "cpuManagerPolicy")
    graces = config.get("evictionSoftGracePeriod", {})
    for signal, threshold in config.get("evictionSoft", {}).items():
        if signal not in graces and threshold not in ("0%", "100%"):  # These two turn a signal off.
            yield Conflict("evictionSoft", f"needs a period for {signal} in", "evictionSoftGracePeriod")


class MissingGate(NamedTuple):
    field: str
    gate: str
    on_by_default_from: int


def missing_gates(config: Config) -> Iterator[MissingGate]:
    """The fields that kubelet refuses unless a feature gate is on."""
    gates, needed = config.get("featureGates", {}), []
    if not math.isclose(seconds(config.get("cpuCFSQuotaPeriod", "100ms")), 0.1):
        needed.append(MissingGate("cpuCFSQuotaPeriod", "CustomCPUCFSQuotaPeriod", 36))
    if config.get("crashLoopBackOff", {}).get("maxContainerRestartPeriod"):
        needed.append(MissingGate("crashLoopBackOff", "KubeletCrashLoopBackOffMax", 35))
    if config.get("enableSystemLogQuery"):
        needed.append(MissingGate("enableSystemLogQuery", "NodeLogQuery", 36))
    return (each for each in needed if not any(map(gates.get, (each.gate, "AllAlpha", "AllBeta"))))


def _image_conflicts(config: Config) -> Iterator[Conflict]:
    if config["imageGCHighThresholdPercent"] <= config["imageGCLowThresholdPercent"]:
        yield Conflict("imageGCHighThresholdPercent", "must be above", "imageGCLowThresholdPercent")
    if 0 < seconds(config.get("imageMaximumGCAge", "0")) <= seconds(config["imageMinimumGCAge"]):
        yield Conflict("imageMaximumGCAge", "must be above", "imageMinimumGCAge")
    if config.get("maxParallelImagePulls", 0) > 1 and config.get("serializeImagePulls"):
        yield Conflict("maxParallelImagePulls", "cannot be above 1 together with", "serializeImagePulls")


def _shutdown_conflicts(config: Config) -> Iterator[Conflict]:
    whole, critical = "shutdownGracePeriod", "shutdownGracePeriodCriticalPods"
    if whole in config and seconds(config[whole]) < seconds(config.get(critical, "0")):
        yield Conflict(whole, "must be at least", critical)
    for name in (each for each in (whole, critical) if seconds(config.get(each, "0"))):
        if config.get("shutdownGracePeriodByPodPriority"):
            yield Conflict("shutdownGracePeriodByPodPriority", "cannot be set together with", name)
        if config.get("featureGates", {}).get("GracefulNodeShutdown") is False:
            yield Conflict("featureGates", "cannot turn off GracefulNodeShutdown together with", name)


def _reservation_conflicts(config: Config) -> Iterator[Conflict]:
    enforced = config.get("enforceNodeAllocatable", ())
    for owner in ("kube", "system"):
        cgroup = f"{owner}ReservedCgroup"
        if config.get("reservedSystemCPUs") and config.get(cgroup):
            yield Conflict("reservedSystemCPUs", "cannot be set together with", cgroup)
        if config.get(cgroup) == "" and any(each.startswith(owner) for each in filter(None, enforced)):
            yield Conflict("enforceNodeAllocatable", f"cannot hold {owner}-reserved without", cgroup)
