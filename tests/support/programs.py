"""Real programs for the tests, installed from conda-forge into .tools/ on first use."""

import asyncio
import fcntl
import hashlib
import os
import shutil
from pathlib import Path

import rattler

TOOLS = Path(__file__).resolve().parents[2] / ".tools"

# A group is installed as one, into a prefix of its own: its packages, then the programs they bring.
GROUPS = {
    "control-plane": (
        ("kubernetes-server==1.34.3", "etcd==3.4.16"),
        ("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"),
    ),
    "kubectl": (("kubernetes-client==1.34.3",), ("kubectl",)),
    "kubelet": (("kubernetes-node==1.34.3",), ("kubelet",)),
    "powershell": (("powershell==7.5.4",), ("pwsh",)),
    "helm": (("kubernetes-helm==4.2.0",), ("helm",)),
    "actionlint": (("actionlint==1.7.12", "shellcheck==0.11.0"), ("actionlint",)),
    "jq": (("jq==1.8.2",), ("jq",)),
    "node": (("nodejs==24.16.0",), ("node", "npm")),
    "tofu": (("opentofu==1.11.5", "terraform-provider-aws==6.46.0"), ("tofu",)),
}


def program(name: str) -> Path:
    """The path of a program. One in the KUBEBUILDER_ASSETS folder is preferred.

    npm needs its own folder on PATH, to find node. tofu's AWS provider is in `../plugins` from its folder.
    """
    assets = os.environ.get("KUBEBUILDER_ASSETS")
    if assets and (Path(assets) / name).is_file():
        return Path(assets) / name
    for group, (packages, programs) in GROUPS.items():
        if name in programs:
            return _installed(group, packages) / "bin" / name
    raise LookupError(f"no package is listed for the program {name}")


def _installed(group: str, packages: tuple[str, ...]) -> Path:
    pins = hashlib.sha256(" ".join(packages).encode()).hexdigest()[:8]
    prefix = TOOLS / f"{group}-{pins}"
    complete = prefix / ".complete"
    TOOLS.mkdir(exist_ok=True)
    with (TOOLS / f"{group}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Test workers run side by side.
        if not complete.exists():
            shutil.rmtree(prefix, ignore_errors=True)
            asyncio.run(_install(packages, prefix))
            complete.touch()
    return prefix


async def _install(packages: tuple[str, ...], prefix: Path) -> None:
    cache = TOOLS / "cache"
    records = await rattler.solve(
        ["conda-forge"],
        packages,
        gateway=rattler.Gateway(cache_dir=cache / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=cache / "packages", show_progress=False)
