"""Cluster API's bootstrap configs: EKSConfig, NodeadmConfig and KubeadmConfig."""

import base64

from nodeyard.importers.common import bootstrap
from nodeyard.importers.common.bootstrap import BOOTSTRAP
from nodeyard.importers.common.draft import Draft, Rule, mapped
from nodeyard.importers.common.readers import text, text_map, texts, tree
from nodeyard.importers.common.source import Source

_COMMANDS: tuple[Rule, ...] = (
    ("preBootstrapCommands|preNodeadmCommands", f"{BOOTSTRAP}.preCommands", texts),
    ("postBootstrapCommands", f"{BOOTSTRAP}.postCommands", texts),
)
_SCRIPT_OPTIONS = {
    "containerRuntime": "--container-runtime",
    "dnsClusterIP": "--dns-cluster-ip",
    "dockerConfigJson": "--docker-config-json",
    "serviceIPV6Cidr": "--service-ipv6-cidr",
    "apiRetryAttempts": "--aws-api-retry-attempts",
    "pauseContainer.accountNumber": "--pause-container-account",
    "pauseContainer.version": "--pause-container-version",
}
_NODE_CONFIG: tuple[Rule, ...] = (
    ("containerd.config", "containerd.config", text),
    ("containerd.baseRuntimeSpec", "containerd.baseRuntimeSpec", tree),
    ("featureGates", "featureGates", tree),
)


def read_bootstrap_config(draft: Draft, style: str, spec: Source) -> None:
    if "selfManaged" in draft.cluster.spec or style == "KubeadmConfig":
        spec.entries()
        spec.leave_rest("kubeadm's bootstrap provider puts this in the user data that you supply")
        draft.need_custom_user_data(
            "the user data that the bootstrap provider wrote, with a lasting join token"
        )
        draft.remark(
            "remove the taint node.cluster.x-k8s.io/uninitialized from the user data: nothing lifts it"
        )
    elif spec["boostrapCommandOverride"]:  # The misspelling is Cluster API's.
        spec.leave_rest("the bootstrap command is replaced, so this belongs in the user data that you supply")
        draft.need_custom_user_data("the nodes' whole user data")
    else:
        draft.copy(spec, _COMMANDS)
        draft.put(f"{BOOTSTRAP}.files", [file for each in spec["files"] if (file := _file(each))])
        (_nodeadm if style == "NodeadmConfig" else _bootstrap_script)(draft, spec)


def _nodeadm(draft: Draft, spec: Source) -> None:
    bootstrap.kubelet_flags(draft, spec["kubelet.flags"], spec["kubelet.flags"].texts())
    bootstrap.kubelet_config(draft, spec["kubelet.config"])
    draft.put(f"{BOOTSTRAP}.userData", bootstrap.node_config(mapped(spec, _NODE_CONFIG)))


def _bootstrap_script(draft: Draft, spec: Source) -> None:
    flags = spec["kubeletExtraArgs"]
    bootstrap.kubelet_flags(
        draft, flags, [f"--{name.lstrip('-')}={value}" for name, value in text_map(flags).items()]
    )
    for name, option in _SCRIPT_OPTIONS.items():
        if value := spec[name].text():
            draft.extend(f"{BOOTSTRAP}.bootstrapExtraArgs", [option, value])
    if spec["useMaxPods"].flag() is False and not draft.get(f"{BOOTSTRAP}.maxPods"):
        draft.put(f"{BOOTSTRAP}.maxPods", 110)  # kubelet's own default


def _file(source: Source) -> dict[str, str | None] | None:
    content, encoding = source["content"].text(), source["encoding"].text()
    if source["contentFrom"] or source["append"].flag():
        source.leave("nodeyard writes only whole files whose text is in the spec")
        return None
    try:
        if encoding not in ("", "base64"):
            raise ValueError(encoding)
        content = base64.b64decode(content).decode() if encoding else content
    except ValueError:
        source.leave("nodeyard writes only text files, and this one is compressed or not text")
        return None
    if source["owner"].text() not in ("", "root", "root:root"):
        source["owner"].leave("files belong to root: add a chown to preCommands")
    return {"path": source["path"].text(), "content": content, "mode": source["permissions"].text() or None}
