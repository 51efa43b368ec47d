"""The settings that Bottlerocket's API accepts. One that it refuses stops the boot."""

import difflib
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from nodeyard.template.boot import Boot, kubelet_config
from nodeyard.template.findings import Finding, Source
from nodeyard.template.kubelet.fields import FIELDS, named
from nodeyard.template.kubelet.merged import Merged, Setting
from nodeyard.template.shapes import (
    ADDRESS,
    ANYTHING,
    BOOLEAN,
    LABEL_KEY,
    LABEL_VALUE,
    QUANTITY,
    TEXT,
    ListOf,
    MapOf,
    Scalar,
    Shape,
    fits,
    flaws,
    matching,
    one_of,
    percentage,
    suggestion,
)
from nodeyard.template.trees import Tree, at

SETTING_OF = {
    "allowedUnsafeSysctls": "allowed-unsafe-sysctls",
    "clusterDNS": "cluster-dns-ip",
    "clusterDomain": "cluster-domain",
    "containerLogMaxFiles": "container-log-max-files",
    "containerLogMaxSize": "container-log-max-size",
    "cpuCFSQuota": "cpu-cfs-quota-enforced",
    "cpuManagerPolicy": "cpu-manager-policy",
    "eventBurst": "event-burst",
    "eventRecordQPS": "event-qps",
    "evictionHard": "eviction-hard",
    "evictionMaxPodGracePeriod": "eviction-max-pod-grace-period",
    "evictionSoft": "eviction-soft",
    "evictionSoftGracePeriod": "eviction-soft-grace-period",
    "imageGCHighThresholdPercent": "image-gc-high-threshold-percent",
    "imageGCLowThresholdPercent": "image-gc-low-threshold-percent",
    "kubeAPIBurst": "kube-api-burst",
    "kubeAPIQPS": "kube-api-qps",
    "kubeReserved": "kube-reserved",
    "podPidsLimit": "pod-pids-limit",
    "registryBurst": "registry-burst",
    "registryPullQPS": "registry-qps",
    "shutdownGracePeriod": "shutdown-grace-period",
    "shutdownGracePeriodCriticalPods": "shutdown-grace-period-for-critical-pods",
    "systemReserved": "system-reserved",
    "topologyManagerPolicy": "topology-manager-policy",
    "topologyManagerScope": "topology-manager-scope",
}
"""The fields of `kubeletConfig` that have a setting under settings.kubernetes."""

_FIELD_OF = {setting: name for name, setting in SETTING_OF.items()}
_REFUSED = "or Bottlerocket will refuse its settings"


def _is_threshold(value: object) -> bool:
    share = percentage(value)
    return bool(QUANTITY.accepts(value)) if share is None else share < 100


_INTEGER = Scalar("a whole number", lambda value: type(value) is int)
_DURATION = matching(
    "a duration, such as 90s or 1h30m",
    "(?=.)" + "".join(rf"((\d+\.)?\d+{unit})?" for unit in ("h", "m", "s", "ms")),
)
_SIGNAL = one_of(
    "memory.available",
    "nodefs.available",
    "nodefs.inodesFree",
    "imagefs.available",
    "imagefs.inodesFree",
    "pid.available",
)
_TAINT = matching("value:Effect, such as true:NoSchedule", r"[\w.-]*:(NoSchedule|PreferNoSchedule|NoExecute)")

_KUBERNETES: Mapping[str, Shape] = {
    **named(
        BOOLEAN,
        """cpu-cfs-quota-enforced device-ownership-from-security-context merge-default-eviction-settings
        seccomp-default server-tls-bootstrap single-process-oom-kill standalone-mode static-pods-enabled""",
    ),
    **named(
        _INTEGER,
        """container-log-max-files container-log-max-workers event-burst event-qps
        eviction-max-pod-grace-period kube-api-burst kube-api-qps log-level max-parallel-image-pulls max-pods
        pod-pids-limit registry-burst registry-qps""",
    ),
    **named(
        _DURATION,
        """container-log-monitor-interval cpu-manager-reconcile-period image-maximum-gc-age
        image-minimum-gc-age shutdown-grace-period shutdown-grace-period-for-critical-pods""",
    ),
    **named(
        TEXT,
        """api-server authentication-mode bootstrap-token cloud-provider cluster-certificate cluster-domain
        cluster-name container-runtime-endpoint cpu-manager-policy hostname-override hostname-override-source
        memory-manager-policy memory-reservation-policy memory-swap-behavior pod-infra-container-image
        provider-id reserved-cpus server-certificate server-key topology-manager-policy
        topology-manager-scope""",
    ),
    **named(
        MapOf(ANYTHING),
        """credential-providers kube-reserved-memory-min memory-manager-reserved-memory static-pods
        topology-manager-policy-options""",
    ),
    **named(ANYTHING, "ids-per-pod memory-throttling-factor"),
    **named(ListOf(TEXT), "allowed-unsafe-sysctls cpu-manager-policy-options"),
    **named(
        MapOf(Scalar("a quantity, or a percentage below 100%", _is_threshold), key=_SIGNAL),
        "eviction-hard eviction-soft",
    ),
    **named(
        MapOf(QUANTITY, key=one_of("cpu", "memory", "ephemeral-storage")), "kube-reserved system-reserved"
    ),
    **named(
        Scalar("a whole number", lambda value: re.fullmatch("[0-9]{1,9}", str(value))),
        "image-gc-high-threshold-percent image-gc-low-threshold-percent",
    ),
    "cluster-dns-ip": ListOf(ADDRESS, or_one=True),
    "container-log-max-size": QUANTITY,
    "eviction-soft-grace-period": MapOf(_DURATION, key=_SIGNAL),
    "node-ip": ADDRESS,
    "node-labels": MapOf(LABEL_VALUE, key=LABEL_KEY),
    "node-taints": MapOf(ListOf(_TAINT, or_one=True), key=LABEL_KEY),
}


def review(boot: Boot, theirs: Tree) -> Iterator[Finding]:
    merged = Merged(boot, {"shutdownGracePeriod": "0s"})
    for name, value in kubelet_config(boot.pool).items():
        yield from _add(merged, SETTING_OF[name], Setting(value, Source("kubeletConfig"), name))
    source = boot.user_source()
    tables = {"kubernetes": MapOf(ANYTHING), "kernel": MapOf(ANYTHING)}
    yield from _refusals(Setting(theirs.get("settings"), source, "settings"), tables)
    sysctls = Setting(at(theirs, "settings", "kernel", "sysctl"), source, "settings.kernel.sysctl")
    yield from _refusals(sysctls, MapOf(TEXT))
    kubernetes = at(theirs, "settings", "kubernetes")
    if isinstance(kubernetes, Mapping):
        source = replace(source, path="settings.kubernetes.")
        for key, value in kubernetes.items():
            if key in _KUBERNETES:
                yield from _add(merged, key, Setting(value, source, key))
            else:
                yield _unknown(source, key)
        yield from boot.other_cluster(
            source, *((key, kubernetes.get(key)) for key in ("cluster-name", "api-server"))
        )
    yield from merged.findings()


def _add(merged: Merged, key: str, setting: Setting) -> Iterator[Finding]:
    """Hand a setting on to kubelet, if Bottlerocket takes it."""
    if refusals := list(_refusals(setting, _KUBERNETES[key])):
        yield from refusals
    elif key == "node-labels":
        merged.add_labels(setting)
    elif name := _FIELD_OF.get(key):
        value: Any = int(setting.value) if key.endswith("-percent") else setting.value
        if fits(value, FIELDS[name]):
            merged.set(name, replace(setting, value=value))


def _refusals(setting: Setting, shape: Shape) -> Iterator[Finding]:
    for flaw in flaws(setting.value, shape, setting.name, setting.source.quote):
        if not flaw.unknown:
            yield setting.source.finding(flaw.path, f"{flaw.message}, {_REFUSED}", flaw.hint)


def _unknown(source: Source, key: str) -> Finding:
    """Each release adds settings, so only a name that is plainly a slip is certain to be refused."""
    hint = f"did you mean {SETTING_OF[key]}?" if key in SETTING_OF else suggestion(key, tuple(_KUBERNETES))
    finding = source.finding(source.quote(key), "is no setting of Bottlerocket's, which refuses it", hint)
    is_slip = key != key.lower() or "_" in key or difflib.get_close_matches(key, _KUBERNETES, cutoff=0.92)
    return finding.unless("" if is_slip else "it is newer than this nodeyard")
