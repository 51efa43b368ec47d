"""Other tools' kubelet settings and pieces of user data, as fields of `bootstrap`."""

import hashlib
import re
import shlex
from collections.abc import Iterable, Mapping
from typing import Any

import tomli_w
import yaml

from nodeyard.importers.common.draft import Draft
from nodeyard.importers.common.readers import taint_of_text
from nodeyard.importers.common.source import Source
from nodeyard.spec.scalars import free_form
from nodeyard.template.families import FORMATS

BOOTSTRAP = "template.bootstrap"

_FLAG_OF = {
    "clusterDNS": "cluster-dns",
    "cpuCFSQuota": "cpu-cfs-quota",
    "cpuManagerPolicy": "cpu-manager-policy",
    "evictionHard": "eviction-hard",
    "evictionMaxPodGracePeriod": "eviction-max-pod-grace-period",
    "evictionSoft": "eviction-soft",
    "evictionSoftGracePeriod": "eviction-soft-grace-period",
    "featureGates": "feature-gates",
    "imageGCHighThresholdPercent": "image-gc-high-threshold",
    "imageGCLowThresholdPercent": "image-gc-low-threshold",
    "kubeReserved": "kube-reserved",
    "kubeReservedCgroup": "kube-reserved-cgroup",
    "podPidsLimit": "pod-max-pids",
    "podsPerCore": "pods-per-core",
    "systemReserved": "system-reserved",
}
_THRESHOLDS = ("evictionHard", "evictionSoft")
_QUANTITIES = frozenset({*_THRESHOLDS, "kubeReserved", "systemReserved"})
_QUANTITY = re.compile(r"[\d.]+([eE]\d+|[a-zA-Z]{0,2})")


def words(source: Source) -> list[str]:
    """One string of arguments, split as a shell would."""
    try:
        return shlex.split(source.text())
    except ValueError:
        source.refuse("has a quote that is not closed")
        return []


def kubelet_flags(draft: Draft, source: Source, arguments: Iterable[str]) -> None:
    """Labels, taints and max pods go to their own fields, and other flags stay flags."""
    joined: list[str] = []
    for word in arguments:
        if joined and "=" not in joined[-1] and not word.startswith("-"):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    for argument in joined:
        name, _, value = argument.partition("=")
        items = [each for each in value.strip("\"'").split(",") if each]
        if name == "--node-labels":
            draft.put("labels", dict(each.partition("=")[::2] for each in items))
        elif name == "--register-with-taints":
            taints = (taint_of_text(source, each) for each in items)
            draft.extend("taints", [each for each in taints if each not in (draft.get("taints") or ())])
        elif name == "--max-pods" and value.isdecimal() and len(value) < 10:
            draft.put(f"{BOOTSTRAP}.maxPods", int(value))
        else:
            draft.extend(f"{BOOTSTRAP}.kubeletExtraArgs", [argument])


def kubelet_config(draft: Draft, source: Source) -> None:
    """Copy fields of KubeletConfiguration, or turn them into flags for a family that takes only flags."""
    as_flags = "kubeletConfig" in FORMATS[draft.family].refuses
    for name, setting in source.entries():
        value = free_form({name: _without_expressions(name, setting)}, _QUANTITIES).get(name)
        setting.use()
        if setting and value in (None, {}):
            continue
        if name == "maxPods":
            draft.put(f"{BOOTSTRAP}.maxPods", setting.number())
        elif name == "containerRuntime":
            setting.leave("nodes run the image's container runtime")
        elif not as_flags:
            draft.put(f"{BOOTSTRAP}.kubeletConfig", {name: value})
        elif name in _FLAG_OF and value is not None:
            spelled = _flag_value(value, "<" if name in _THRESHOLDS else "=")
            draft.extend(f"{BOOTSTRAP}.kubeletExtraArgs", [f"--{_FLAG_OF[name]}={spelled}"])
        else:
            setting.leave(f"family {draft.family} takes only kubelet flags: add it to kubeletExtraArgs")


def _without_expressions(name: str, setting: Source) -> Any:
    """Karpenter can compute these fields for each instance type, and kubelet would refuse the formula."""
    if name not in ("maxPods", "kubeReserved", "systemReserved"):
        return setting.raw
    if isinstance(setting.raw, dict):
        fixed = {key: _without_expressions(name, each) for key, each in setting.entries()}
        return {key: each for key, each in fixed.items() if each is not None}
    if isinstance(setting.raw, str) and not _QUANTITY.fullmatch(setting.raw):
        setting.leave("nodeyard takes a fixed quantity, and not an expression")
        return None
    return setting.raw


def _flag_value(value: Any, sign: str) -> str:
    if isinstance(value, Mapping):
        return ",".join(f"{key}{sign}{_flag_value(each, sign)}" for key, each in value.items())
    if isinstance(value, list):
        return ",".join(map(str, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def node_config(spec: Mapping[str, Any]) -> str:
    content = {"apiVersion": "node.eks.aws/v1alpha1", "kind": "NodeConfig", "spec": spec}
    return yaml.safe_dump(content, sort_keys=False) if spec else ""


def bottlerocket_settings(source: Source, settings: Mapping[str, Any]) -> str:
    try:
        return tomli_w.dumps({"settings": settings}) if settings else ""
    except TypeError:
        source.refuse("holds a null, which TOML cannot", "remove it")
        return ""


def multipart(parts: list[tuple[str, str]]) -> str:
    """One MIME document of contents and their types."""
    boundary = hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
    body = "".join(f"--{boundary}\nContent-Type: {kind}\n\n{content}\n" for content, kind in parts)
    head = f'MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary="{boundary}"\n\n'
    return f"{head}{body}--{boundary}--\n" if parts else ""
