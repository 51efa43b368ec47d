"""Specs that the first release rendered without a word, for a node that did not join or was not as asked."""

from tests.template.builders import TAINT, multipart, node_config, pool, script_part

FILES = [{"path": "/etc/a", "content": "a"}]
CILIUM = {"key": "node.cilium.io/agent-not-ready", "value": "true", "effect": "NoExecute"}
OLD_CLUSTER = {"name": "old", "apiServerEndpoint": "https://old.invalid", "cidr": "10.100.0.0/16"}


def node(family="AL2023", kind="AutoScaling", taints=(), **bootstrap):
    return pool(kind, family, spec={"taints": taints}, bootstrap=bootstrap)


def flags_document(*flags):
    return node_config(kubelet={"flags": list(flags)})


def named_script(family, name):
    theirs = multipart(script_part("echo USER", name))
    return node(family, userData=theirs, files=FILES, preCommands=["echo PRE"], postCommands=["echo POST"])


# Each with the field of `bootstrap` that is blamed, and words of the message.
REFUSED = {
    "gc-high": (
        node(kubeletConfig={"imageGCHighThresholdPercent": 70}),
        "kubeletConfig.imageGCHighThresholdPercent",
        "above imageGCLowThresholdPercent (80 by default)",
    ),
    "dns-string": (node(kubeletConfig={"clusterDNS": "10.0.0.10"}), "kubeletConfig.clusterDNS", "a list"),
    "removed-flag": (
        node(kubeletExtraArgs=["--container-runtime=remote"]),
        "kubeletExtraArgs[0]",
        "--container-runtime was removed in 1.27",
    ),
    "label-value": (node(kubeletExtraArgs=["--node-labels=a=b/c"]), "kubeletExtraArgs[0]", "a label's value"),
    "role-label": (
        node(userData=flags_document("--node-labels=node-role.kubernetes.io/worker=")),
        "userData",
        "label node-role.kubernetes.io/worker",
    ),
    "flags-string": (
        node(userData=node_config(kubelet={"flags": "--v=3"})),
        "userData",
        "spec.kubelet.flags must be a list",
    ),
    "other-cluster": (node(userData=node_config(cluster=OLD_CLUSTER)), "userData", "name is not demo"),
    "runs-nodeadm": (
        node(userData="#!/bin/bash\nnodeadm init -c file:///etc/my.yaml\n"),
        "userData",
        "nodeadm init would bootstrap the node a second time",
    ),
    "odd-args": (
        node("AL2", bootstrapExtraArgs=["--enable-docker-bridge"]),
        "bootstrapExtraArgs[0]",
        "--enable-docker-bridge needs a value",
    ),
    "reserved-pid": (
        node("Bottlerocket", kubeletConfig={"systemReserved": {"pid": "1000"}}),
        "kubeletConfig.systemReserved.pid",
        "one of cpu, memory, ephemeral-storage",
    ),
    "evict-100": (
        node("Bottlerocket", kubeletConfig={"evictionHard": {"imagefs.available": "100%"}}),
        "kubeletConfig.evictionHard.imagefs.available",
        "below 100%",
    ),
    "grace-number": (
        node("Bottlerocket", kubeletConfig={"shutdownGracePeriod": 60}),
        "kubeletConfig.shutdownGracePeriod",
        "must be a duration",
    ),
    "toml-dotted": (
        node("Bottlerocket", userData="[settings.kubernetes.eviction-hard]\nmemory.available = '5%'"),
        "userData",
        "quote a key that has dots",
    ),
    "toml-label": (
        node("Bottlerocket", userData="[settings.kubernetes.node-labels]\n'node-role.kubernetes.io/a' = ''"),
        "userData",
        "label node-role.kubernetes.io/a",
    ),
}

# These join. Each has words of its warning.
WARNED = {
    "misspelt": (node(kubeletConfig={"kubeReserverd": {"cpu": "1"}}), "did you mean kubeReserved?"),
    "flag-taints": (
        node(
            kind="Managed", taints=[TAINT], userData=flags_document("--register-with-taints=a=b:NoSchedule")
        ),
        "nodes register without dedicated=batch:NoSchedule",
    ),
    "config-taints": (
        node(taints=[TAINT], kubeletConfig={"registerWithTaints": [CILIUM]}),
        "never get node.cilium.io/agent-not-ready=true:NoExecute",
    ),
    "runcmd": (
        node("AL2", "Managed", userData="#cloud-config\nruncmd: [echo RUNCMD]\n"),
        "runcmd runs after EKS's bootstrap",
    ),
}

# These joined, and are now rendered differently.
REORDERED = {
    "named": named_script("AL2023", "install.sh"),
    "named-al2": named_script("AL2", "install.sh"),
    "named-as-ours": named_script("AL2", "part-001"),
    "powershell": node("Windows2022", preCommands=["if ($failed) {", "exit 1", "}"], userData="echo USER"),
}

# These did not join, and now do.
RESCUED = {
    "reserved-cpus": node(kubeletConfig={"reservedSystemCPUs": "0"}),
    "grace-short": node(kubeletConfig={"shutdownGracePeriod": "20s"}),
    "exit": node("Windows2022", userData="echo USER\nexit 0"),
    "throw": node("Windows2022", preCommands=["throw 'x'"]),
    "using": node("Windows2022", preCommands=["echo PRE"], userData="using namespace System.IO\necho USER"),
}
