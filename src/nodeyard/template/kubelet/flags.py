"""kubelet's flags, and how it reads them. The tests hold these tables against the real kubelet."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from nodeyard.template.kubelet.fields import FIELDS, named
from nodeyard.template.shapes import (
    ADDRESS,
    BOOLEAN,
    DURATION,
    INT32,
    INT64,
    LABEL_KEY,
    LABEL_VALUE,
    TEXT,
    ListOf,
    MapOf,
    Shape,
)

_SPELT_ALIKE = """address allowed-unsafe-sysctls cgroup-driver cgroup-root cgroups-per-qos cluster-dns
    cluster-domain container-log-max-files container-log-max-size container-runtime-endpoint cpu-cfs-quota
    cpu-cfs-quota-period cpu-manager-policy cpu-manager-policy-options cpu-manager-reconcile-period
    enable-controller-attach-detach enable-debugging-handlers enable-server enforce-node-allocatable
    event-burst eviction-hard eviction-max-pod-grace-period eviction-minimum-reclaim
    eviction-pressure-transition-period eviction-soft eviction-soft-grace-period fail-cgroupv1 fail-swap-on
    feature-gates file-check-frequency hairpin-mode healthz-bind-address healthz-port http-check-frequency
    image-service-endpoint iptables-drop-bit iptables-masquerade-bit kernel-memcg-notification kube-api-burst
    kube-api-qps kube-reserved kube-reserved-cgroup kubelet-cgroups local-storage-capacity-isolation
    make-iptables-util-chains max-open-files max-pods memory-manager-policy node-status-max-images
    node-status-update-frequency oom-score-adj pod-cidr pods-per-core port protect-kernel-defaults
    provider-id qos-reserved read-only-port register-node register-with-taints registry-burst resolv-conf
    rotate-certificates runonce runtime-request-timeout seccomp-default serialize-image-pulls
    streaming-connection-idle-timeout sync-frequency system-cgroups system-reserved system-reserved-cgroup
    tls-cert-file tls-cipher-suites tls-min-version tls-private-key-file topology-manager-policy
    topology-manager-policy-options topology-manager-scope volume-plugin-dir volume-stats-agg-period"""
_BY_LOWER_CASE = {name.lower(): name for name in FIELDS}

FIELD_OF: Mapping[str, str] = {
    **{flag: _BY_LOWER_CASE[flag.replace("-", "")] for flag in _SPELT_ALIKE.split()},
    "contention-profiling": "enableContentionProfiling",
    "event-qps": "eventRecordQPS",
    "image-gc-high-threshold": "imageGCHighThresholdPercent",
    "image-gc-low-threshold": "imageGCLowThresholdPercent",
    "kube-api-content-type": "contentType",
    "manifest-url": "staticPodURL",
    "minimum-image-ttl-duration": "imageMinimumGCAge",
    "pod-manifest-path": "staticPodPath",
    "pod-max-pids": "podPidsLimit",
    "registry-qps": "registryPullQPS",
    "reserved-cpus": "reservedSystemCPUs",
    "rotate-server-certificates": "serverTLSBootstrap",
}
"""The flags that override a field of the configuration."""

FLAGS: Mapping[str, Shape] = {
    **{flag: FIELDS[name] for flag, name in FIELD_OF.items()},
    **named(ADDRESS, "address healthz-bind-address"),
    **named(
        BOOLEAN,
        """add-dir-header alsologtostderr anonymous-auth authentication-token-webhook enable-load-reader
        exit-on-lock-contention experimental-allocatable-ignore-eviction keep-terminated-pod-volumes
        log-cadvisor-usage log-json-split-stream log-text-split-stream logtostderr one-output
        register-schedulable skip-headers skip-log-headers storage-driver-secure windows-service""",
    ),
    **named(
        DURATION,
        """authentication-token-webhook-cache-ttl authorization-webhook-cache-authorized-ttl
        authorization-webhook-cache-unauthorized-ttl global-housekeeping-interval housekeeping-interval
        log-flush-frequency minimum-container-ttl-duration storage-driver-buffer-duration""",
    ),
    **named(INT32, "maximum-dead-containers maximum-dead-containers-per-container v"),
    **named(INT64, "application-metrics-count-limit log-file-max-size"),
    **named(
        TEXT,
        """authorization-mode azure-container-registry-config boot-id-file bootstrap-kubeconfig cert-dir
        client-ca-file cloud-config cloud-provider config config-dir container-hints container-runtime
        containerd containerd-namespace event-storage-age-limit event-storage-event-limit
        experimental-mounter-path hostname-override image-credential-provider-bin-dir
        image-credential-provider-config kubeconfig lock-file log-backtrace-at log-dir log-file
        log-json-info-buffer-size log-text-info-buffer-size logging-format machine-id-file
        manifest-url-header master-service-namespace node-ip pod-infra-container-image reserved-memory
        root-dir runtime-cgroups stderrthreshold storage-driver-db storage-driver-host
        storage-driver-password storage-driver-table storage-driver-user vmodule windows-priorityclass""",
    ),
    "node-labels": MapOf(LABEL_VALUE, key=LABEL_KEY),
}


def _by_flag(table: Mapping[int, str]) -> dict[str, int]:
    return {flag: minor for minor, flags in table.items() for flag in flags.split()}


ADDED_IN = _by_flag(
    {
        26: "topology-manager-policy-options",
        28: "config-dir",
        30: "log-text-info-buffer-size log-text-split-stream",
        31: "fail-cgroupv1",
    }
)
REMOVED_IN = _by_flag(
    {
        15: "allow-privileged",
        24: """cni-bin-dir cni-cache-dir cni-conf-dir docker-endpoint dynamic-config-dir
            image-pull-progress-deadline network-plugin network-plugin-mtu non-masquerade-cidr""",
        26: """add-dir-header alsologtostderr log-backtrace-at log-dir log-file log-file-max-size logtostderr
            one-output skip-headers skip-log-headers stderrthreshold""",
        27: "container-runtime master-service-namespace",
        30: "azure-container-registry-config",
        31: "iptables-drop-bit iptables-masquerade-bit keep-terminated-pod-volumes",
        34: "cloud-config register-schedulable",
        35: "pod-infra-container-image",
    }
)

_TRUTH = {
    **dict.fromkeys(("1", "t", "T", "true", "True", "TRUE"), True),
    **dict.fromkeys(("0", "f", "F", "false", "False", "FALSE"), False),
}


def split(word: str) -> tuple[str, str | None] | None:
    """A flag's name and its value, if the word is a flag."""
    if match := re.fullmatch(r"--([^-=][^=]*)(?:=(.*))?|-(v)=?(.+)?", word):
        return (match[1].replace("_", "-"), match[2]) if match[1] else (match[3], match[4])
    return None


def decode(flag: str, text: str) -> Any:
    """A flag's value, as the configuration would hold it. Raises ValueError with the form that it needs."""
    shape = FLAGS.get(flag, TEXT)
    items = [item.strip() for item in text.split(",") if item]
    if flag == "register-with-taints":
        return [_taint(item) for item in text.split(",") if text]
    if flag == "node-labels":  # A label may be a bare key.
        return {key: value for key, _, value in (item.partition("=") for item in items)}
    if isinstance(shape, ListOf):
        return items
    if not isinstance(shape, MapOf):
        return _scalar(text, shape)
    sign = "<" if flag in ("eviction-hard", "eviction-soft") else "="
    if not all(sign in item for item in items):
        raise ValueError(f"name{sign}value, with commas between")
    pairs = (item.split(sign, 1) for item in items)
    return {key: _scalar(value, shape.value) for key, value in pairs}


def _scalar(text: str, shape: Shape) -> Any:
    """Text that does not fit stays text, for the check of types to name."""
    if shape is BOOLEAN:
        return _TRUTH.get(text, text)
    if shape is ADDRESS:
        return text or None
    if shape in (INT32, INT64):
        with suppress(ValueError):
            return int(text, 8 if re.fullmatch(r"0\d+", text) else 0)
    return text


def _taint(text: str) -> dict[str, str]:
    match = re.fullmatch(r"([^=:]+)(?:(?:=([^=:]*))?:([^=:]+))?", text)
    if not match:
        raise ValueError("key=value:Effect, with commas between")
    return {"key": match[1], "value": match[2] or "", "effect": match[3] or ""}
