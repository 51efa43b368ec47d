"""What nodeadm makes of NodeConfig documents, and what it sets for kubelet by itself."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from nodeyard.template.boot import Boot, kubelet_config
from nodeyard.template.findings import Finding, Source
from nodeyard.template.kubelet import rules
from nodeyard.template.kubelet.fields import named
from nodeyard.template.kubelet.merged import Merged, spec_flags
from nodeyard.template.shapes import ANYTHING, BOOLEAN, TEXT, ListOf, MapOf, Shape, fits, flaws, matching
from nodeyard.template.trees import at

Documents = Sequence[tuple[Source, Any]]
"""The user's own NodeConfigs, parsed."""

_NODE_CONFIG: Shape = {
    **named(TEXT, "apiVersion kind"),
    "metadata": MapOf(ANYTHING),
    "spec": {
        "cluster": {
            **named(TEXT, "apiServerEndpoint cidr id name"),
            "certificateAuthority": matching("base64", r"[A-Za-z0-9+/=\r\n]*"),
            "enableOutpost": BOOLEAN,
        },
        "containerd": {"baseRuntimeSpec": MapOf(ANYTHING), "config": TEXT},
        "featureGates": MapOf(BOOLEAN),
        "instance": {
            "environment": MapOf(MapOf(TEXT)),
            "localStorage": {
                "disabledMounts": ListOf(TEXT),
                "mountPath": TEXT,
                "strategy": matching("one of RAID0, RAID10, Mount", "(?i)(RAID0|RAID10|Mount)?"),
            },
            "network": named(ListOf(TEXT), "domains nameservers"),
        },
        "kubelet": {"config": MapOf(ANYTHING), "flags": ListOf(TEXT), "maxPodsExpression": TEXT},
    },
}

GRACEFUL_SHUTDOWN_SINCE = 34
_UNSET = {
    "kubeReservedCgroup": "",
    "systemReservedCgroup": "",
    "shutdownGracePeriod": "0s",
    "shutdownGracePeriodCriticalPods": "0s",
}
"""The defaults that nodeadm adds to kubelet's own, each with the value that takes it back."""


def _defaults(minor: int | None) -> dict[str, Any]:
    defaults = {"kubeReservedCgroup": "/runtime", "systemReservedCgroup": "/system"}
    if minor is None:
        return defaults
    if minor < GRACEFUL_SHUTDOWN_SINCE:
        return defaults | {"shutdownGracePeriod": "0s"}
    return defaults | {"shutdownGracePeriod": "2m30s", "shutdownGracePeriodCriticalPods": "30s"}


def _merged(boot: Boot, documents: Documents) -> Merged:
    merged = Merged(boot, _defaults(boot.minor))
    merged.add_config(Source("kubeletConfig"), kubelet_config(boot.pool))
    words = spec_flags(boot)
    for source, document in documents:
        config, flags = (at(document, "spec", "kubelet", name) for name in ("config", "flags"))
        if isinstance(config, Mapping):
            merged.add_config(replace(source, path="spec.kubelet.config."), config)
        if flags and fits(flags, ListOf(TEXT)):
            # nodeadm joins the flags with spaces, and systemd splits them again and drops their quotes.
            line = re.sub("[\"']", "", " ".join(str(flag) for flag in flags if flag))
            words += [(source, word) for word in line.split()]
    merged.add_flags(words)
    return merged


def defaults_to_unset(boot: Boot, documents: Documents) -> dict[str, str]:
    """Configuration that takes back those of nodeadm's defaults that kubelet refuses beside the user's."""
    merged = _merged(boot, documents)
    if not merged.settings:
        return {}
    return {
        name: _UNSET[name]
        for _, _, name in rules.conflicts(merged.values)
        if name in _UNSET and name not in merged.settings
    }


def review(boot: Boot, documents: Documents) -> Iterator[Finding]:
    for source, document in documents:
        for flaw in flaws(document, _NODE_CONFIG, "", source.quote):
            message = "is no field that nodeyard knows, and nodeadm may ignore it"
            if not flaw.unknown:
                message = f"{flaw.message}, or nodeadm will refuse the NodeConfig"
            yield source.finding(flaw.path, message, flaw.hint, fatal=not flaw.unknown)
        name, endpoint = (at(document, "spec", "cluster", key) for key in ("name", "apiServerEndpoint"))
        yield from boot.other_cluster(
            source, ("spec.cluster.name", name), ("spec.cluster.apiServerEndpoint", endpoint)
        )
    merged = _merged(boot, documents)
    unset = defaults_to_unset(boot, documents)
    merged.defaults = {**merged.defaults, **unset}
    yield from merged.findings()
    if not boot.published_image:  # Its version is unknown, so its defaults cannot be unset for it.
        recent = defaults_to_unset(replace(boot, minor=GRACEFUL_SHUTDOWN_SINCE), documents)
        for name in sorted(recent.keys() - unset.keys()):
            message = (
                f"has a default from 1.{GRACEFUL_SHUTDOWN_SINCE} that kubelet refuses beside your settings"
            )
            yield Source("kubeletConfig").finding(name, message, "set it to 0s", fatal=False)
