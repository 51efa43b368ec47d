"""The real programs that read user data on a node. Each runs with no network, not even loopback."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest

from tests.support.debian import unpacked
from tests.support.programs import program
from tests.template.builders import node_configs

KUBELET_VERSION = "1.34"
_NO_NETWORK = ["unshare", "--map-root-user", "--net"]


@cache
def _can_cut_network():
    return shutil.which("unshare") and subprocess.run([*_NO_NETWORK, "true"], check=False).returncode == 0


def run_offline(command, folder, stdin=b"", **variables):
    if not _can_cut_network():
        pytest.skip("a node's programs run only in a network namespace, which this system does not allow")
    return subprocess.run(
        [*_NO_NETWORK, *map(str, command)],
        input=stdin,
        cwd=folder,
        env={"PATH": os.environ["PATH"], "HOME": str(folder), "TMPDIR": str(folder), **variables},
        capture_output=True,
        timeout=300,
        check=False,
    )


# kubelet

_HEAD = {"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration"}
# What nodeadm writes for 1.34, as far as it differs from kubelet's defaults and needs no file or address.
_NODEADM_BASE = {
    "cgroupDriver": "systemd",
    "cgroupRoot": "/",
    "evictionHard": {"memory.available": "100Mi", "nodefs.available": "10%", "nodefs.inodesFree": "5%"},
    "kubeReserved": {"cpu": "70m", "ephemeral-storage": "1Gi", "memory": "574Mi"},
    "kubeReservedCgroup": "/runtime",
    "systemReservedCgroup": "/system",
    "serializeImagePulls": False,
    "shutdownGracePeriod": "2m30s",
    "shutdownGracePeriodCriticalPods": "30s",
}


@dataclass
class KubeletRun:
    log: str

    @property
    def starts(self):
        """It reads its kubeconfig, which is absent, once it has accepted its flags and configuration."""
        return "invalid kubeconfig" in self.log

    @property
    def config(self):
        """The effective configuration, under Go's names for the fields."""
        return json.loads(
            re.search(r'"KubeletConfiguration" configuration=<(.*?)\n >', self.log, re.DOTALL)[1]
        )

    @property
    def flags(self):
        return set(re.findall(r"FLAG: --([\w-]+)=", self.log))


def kubelet(folder, config=(), flags=()):
    """Start kubelet as nodeadm does: the user's configuration is a drop-in over the image's."""
    (folder / "drop-ins").mkdir(exist_ok=True)
    (folder / "base.json").write_text(json.dumps(_HEAD | _NODEADM_BASE))
    (folder / "drop-ins" / "40-nodeadm.conf").write_text(json.dumps(_HEAD | dict(config)))
    command = [
        *(program("kubelet"), "--config", folder / "base.json", "--config-dir", folder / "drop-ins"),
        *("--kubeconfig", folder / "absent", "--root-dir", folder / "root", "--cert-dir", folder / "certs"),
        *("--cloud-provider", "external", "--hostname-override", "n", "--v=5"),
    ]
    result = run_offline([*command, *flags], folder)
    return KubeletRun((result.stdout + result.stderr).decode())


def kubelet_of(document, folder, flags_from_eks=()):
    """Start kubelet from AL2023's user data."""
    config, flags = {}, list(flags_from_eks)
    for each in node_configs(document):
        config |= each["spec"].get("kubelet", {}).get("config", {})
        flags += each["spec"].get("kubelet", {}).get("flags", [])
    return kubelet(folder, config, " ".join(flags).split())


# cloud-init


def cloud_init(document, folder):
    """What the scripts print, when they run in the order of the names that cloud-init saves them under."""
    library = unpacked("cloud-init") / "usr/lib/python3/dist-packages"
    saver = Path(__file__).with_name("save_scripts.py")
    saved = run_offline([sys.executable, saver, folder], folder, document, PYTHONPATH=str(library))
    assert saved.returncode == 0, saved.stderr.decode()
    printed = []
    for script in sorted(Path(saved.stdout.decode().strip()).iterdir(), key=lambda each: each.name):
        text = script.read_bytes().decode().replace("/var/lib/nodeyard/", f"{folder}/")
        text = text.replace("\n/etc/eks/bootstrap.sh ", "\necho BOOTSTRAP; : ")
        script.write_bytes(text.replace("\nsystemd-run ", "\necho POST; : ").encode())
        printed += run_offline([script], folder).stdout.decode().split()
    return printed


# PowerShell

_CALL_FROM_EKS = r'& "$env:ProgramFiles\Amazon\EKS\Start-EKSBootstrap.ps1" -EKSClusterName demo'
# Like the real script, the stand-in meets an error that is not fatal, and a variable that is not set.
_STAND_IN = """param($EKSClusterName, $APIServerEndpoint, $Base64ClusterCA, $DNSClusterIP, $ServiceCIDR,
    $KubeletExtraArgs)
Write-Error harmless
"SAW BOOTSTRAP$Unset$env:PROXY"
"""


def powershell(document, folder, *, by_eks=False):
    """What follows SAW in each line that the block prints, with a stand-in for the bootstrap script."""
    stand_in = folder / "Amazon" / "EKS" / "Start-EKSBootstrap.ps1"
    stand_in.parent.mkdir(parents=True)
    stand_in.write_text(_STAND_IN)
    block = re.fullmatch(r"<powershell>(.*)</powershell>\n", document.decode(), re.DOTALL)[1]
    (folder / "user-data.ps1").write_text(block + (_CALL_FROM_EKS if by_eks else ""))
    result = run_offline(
        [program("pwsh"), "-NoProfile", "-NonInteractive", "-File", "user-data.ps1"],
        folder,
        ProgramFiles=str(folder),
        POWERSHELL_TELEMETRY_OPTOUT="1",
        POWERSHELL_UPDATECHECK="Off",
        DOTNET_SYSTEM_GLOBALIZATION_INVARIANT="1",
    )
    return re.findall(r"^SAW (.*)$", result.stdout.decode(), re.MULTILINE)
