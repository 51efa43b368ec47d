"""What each family's image makes of user data."""

import gzip

import pytest

from nodeyard.sandbox.nodes.joining import CannotJoin, Settings, Taint, boot

FLAGS = "--node-labels=example.com/team=a,tier= --register-with-taints=gpu=yes:NoSchedule,bare:NoExecute"
HEAD = "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec:\n"
CLUSTER = "  cluster: {name: demo, apiServerEndpoint: e, certificateAuthority: c, cidr: 172.20.0.0/16}\n"
KUBELET = f"  kubelet:\n    flags: {FLAGS.split()}\n"
SCRIPT = f"#!/bin/bash\n/etc/eks/bootstrap.sh --b64-cluster-ca c demo \\\n  --kubelet-extra-args '{FLAGS}'\n"
TOML = """
[settings.kubernetes]
cluster-name = "demo"
api-server = "e"
cluster-certificate = "c"
node-labels = { "example.com/team" = "a", tier = "" }
node-taints = { gpu = ["yes:NoSchedule"], bare = [":NoExecute"] }
"""
POWERSHELL = rf"""<powershell>
& "$env:ProgramFiles\Amazon\EKS\Start-EKSBootstrap.ps1" -EKSClusterName demo `
  -KubeletExtraArgs '{FLAGS}'
</powershell>"""


def mime(kind, *bodies):
    parts = "".join(f"--B\nContent-Type: {kind}\n\n{body}\n" for body in bodies)
    return f'MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary="B"\n\n{parts}--B--\n'


FAMILIES = {
    "NodeConfig": HEAD + CLUSTER + KUBELET,
    "NodeConfig parts": mime("application/node.eks.aws", HEAD + CLUSTER, HEAD + KUBELET),
    "script": SCRIPT,
    "script part": mime("text/x-shellscript", "#!/bin/sh\ncat /etc/eks/bootstrap.sh # it's", SCRIPT),
    "Bottlerocket": TOML,
    "Windows": POWERSHELL,
}


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_gives_its_cluster_labels_and_taints(family, pack):
    assert boot(pack(FAMILIES[family].encode())) == Settings(
        "demo",
        {"example.com/team": "a", "tier": ""},
        [Taint("gpu", "yes", "NoSchedule"), Taint("bare", "", "NoExecute")],
        "windows" if family == "Windows" else "linux",
    )


@pytest.mark.parametrize(
    "text",
    [
        "",
        mime("application/node.eks.aws", HEAD + KUBELET),
        mime("text/x-shellscript", "#!/bin/sh\ntrue"),
        "[settings.kubernetes]\nmax-pods = 20",
        "<powershell>\necho hello\n</powershell>",
    ],
)
def test_user_data_without_a_cluster_joins_only_if_eks_adds_one(text):
    assert boot(text.encode(), merged_cluster="demo").cluster == "demo"
    with pytest.raises(CannotJoin, match="cluster"):
        boot(text.encode())


@pytest.mark.parametrize("text", [SCRIPT, POWERSHELL])
def test_a_bootstrap_call_of_ones_own_clashes_with_that_of_eks(text):
    with pytest.raises(CannotJoin, match="twice"):
        boot(text.encode(), merged_cluster="demo")


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (SCRIPT + "# sandbox:never-join", "never-join"),
        (SCRIPT.replace("/etc", "# /etc"), "names no cluster"),
        (SCRIPT.replace("example.com", "node-role.kubernetes.io"), "label node-role.kubernetes.io/team"),
        (SCRIPT.replace("NoSchedule", "NO_SCHEDULE"), "taint effect"),
        (HEAD + CLUSTER.replace(", cidr: 172.20.0.0/16", ""), "lacks the cluster's cidr"),
        (TOML.replace('"example.com/team"', "example.team"), "must be quoted"),
        (TOML + "[settings.kubernetes]", "malformed"),
        (HEAD + "  - [", "malformed"),
    ],
)
def test_user_data_that_would_fail_on_a_real_image_does_not_join(text, why):
    with pytest.raises(CannotJoin, match=why):
        boot(text.encode())


@pytest.mark.parametrize("domain", ["node.kubernetes.io", "a.kubelet.kubernetes.io", "notkubernetes.io"])
def test_kubelet_may_set_labels_in_its_own_domains(domain):
    assert f"{domain}/team" in boot(SCRIPT.replace("example.com", domain).encode()).labels
