"""The lines of images that AWS and Canonical publish: where each is found, and what it is called."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

from nodeyard.model.facts import Accelerator, Architecture, Image
from nodeyard.spec import Family, family_of

_VERSION = r"(?P<version>\d+\.\d+)"
_ARCHITECTURES: dict[Architecture, str] = {"x86_64": "x86_64", "arm64": "ARM_64"}


@dataclass(frozen=True)
class Line:
    """Images that differ only in Kubernetes version and release."""

    id: str
    """EKS's amiType, where there is one. It is part of keys that are stored in AWS."""
    family: Family
    architecture: Architecture
    name: str
    """A pattern for the start of an image's name."""
    folder: str
    """The SSM folder, with {version} and {release} to fill in."""
    newest: str = ""
    pinned: str = ""
    """What stands for {release} when one is pinned. Empty if only the newest is published."""
    id_leaf: str = "image_id"
    release_leaf: str = ""
    accelerators: tuple[Accelerator, ...] = ()
    variant: str | None = None
    os_version: str | None = None
    minors: range = range(1000)

    @property
    def ami_type(self) -> str | None:
        return None if self.family == "Ubuntu" else self.id

    def key(self, version: str) -> str:
        return f"{self.id}/{version}"

    def serves(self, version: str) -> bool:
        return int(version.split(".")[1]) in self.minors

    def parameters(self, version: str, release: str | None) -> tuple[str, str | None]:
        """The parameters that hold an image's id and EKS's name for its release."""
        place = self.pinned.format(version=version, release=release) if release else self.newest
        folder = self.folder.format(version=version, release=place)
        return f"{folder}/{self.id_leaf}", f"{folder}/{self.release_leaf}" if self.release_leaf else None


def _al2023() -> Iterator[Line]:
    kinds: tuple[tuple[Accelerator, ...], ...] = ((), ("nvidia",), ("neuron",))
    for architecture, accelerators in product(_ARCHITECTURES, kinds):
        kind = accelerators[0] if accelerators else "standard"
        name = f"amazon-eks-node-al2023-{architecture}-{kind}"
        if (architecture, kind) != ("arm64", "neuron"):
            yield Line(
                id=f"AL2023_{_ARCHITECTURES[architecture]}_{kind.upper()}",
                family="AL2023",
                architecture=architecture,
                name=rf"{name}(-\d+)?-{_VERSION}-v",  # some NVIDIA images name their driver
                folder="/aws/service/eks/optimized-ami/{version}/amazon-linux-2023/"
                f"{architecture}/{kind}/{{release}}",
                newest="recommended",
                pinned=name + "-{version}-v{release}",
                release_leaf="release_version",
                accelerators=accelerators,
            )


def _al2(ami_type: str, architecture: Architecture, suffix: str, *accelerators: Accelerator) -> Line:
    return Line(
        id=ami_type,
        family="AL2",
        architecture=architecture,
        name=f"amazon-eks{suffix}-node-{_VERSION}-v",
        folder=f"/aws/service/eks/optimized-ami/{{version}}/amazon-linux-2{suffix}/{{release}}",
        newest="recommended",
        pinned=f"amazon-eks{suffix}-node-{{version}}-v{{release}}",
        release_leaf="release_version",
        accelerators=accelerators,
        minors=range(33),
    )


def _bottlerocket() -> Iterator[Line]:
    for architecture, nvidia, fips in product(_ARCHITECTURES, ("", "-nvidia"), ("", "-fips")):
        suffix = nvidia + fips
        yield Line(
            id=f"BOTTLEROCKET_{_ARCHITECTURES[architecture]}{suffix.upper().replace('-', '_')}",
            family="Bottlerocket",
            architecture=architecture,
            name=f"bottlerocket-aws-k8s-{_VERSION}{suffix}-"
            + ("(aarch64|arm64)-" if architecture == "arm64" else "x86_64-"),
            folder=f"/aws/service/bottlerocket/aws-k8s-{{version}}{suffix}/{architecture}/{{release}}",
            newest="latest",
            pinned="{release}",
            release_leaf="image_version",
            accelerators=("nvidia",) if nvidia else (),
            variant="FIPS" if fips else None,
        )


def _windows() -> Iterator[Line]:
    for (year, first), variant in product((("2019", 0), ("2022", 24), ("2025", 35)), ("Core", "Full")):
        name = f"Windows_Server-{year}-English-{variant}-EKS_Optimized"
        ami_type = f"WINDOWS_{variant.upper()}_{year}_x86_64"
        yield Line(
            id=ami_type,
            family=family_of(ami_type),
            architecture="x86_64",
            name=f"{name}-{_VERSION}",
            folder=f"/aws/service/ami-windows-latest/{name}-{{version}}",
            variant=variant,
            minors=range(first, 1000),
        )


def _ubuntu() -> Iterator[Line]:
    # In order of preference. A new one goes last, or it would become the default and replace nodes.
    systems = (
        ("24.04", "gp3", range(31, 1000)),
        ("22.04", "gp2", range(29, 1000)),
        ("20.04", "gp2", range(30)),
        ("26.04", "gp3", range(35, 1000)),
    )
    for (system, volume, minors), architecture, pro in product(systems, _ARCHITECTURES, ("", "-pro")):
        processor = "amd64" if architecture == "x86_64" else "arm64"
        yield Line(
            id=f"UBUNTU{pro.upper().replace('-', '_')}_{system}_{_ARCHITECTURES[architecture]}",
            family="Ubuntu",
            architecture=architecture,
            name=f"ubuntu-eks{pro}/k8s_{_VERSION}/.*-{re.escape(system)}-{processor}-",
            folder=f"/aws/service/canonical/ubuntu/eks{pro}/{system}/{{version}}/stable/{{release}}/"
            f"{processor}/hvm/ebs-{volume}",
            newest="current",
            pinned="{release}",
            id_leaf="ami-id",
            variant="Pro" if pro else None,
            os_version=system,
            minors=minors,
        )


LINES = {
    line.id: line
    for line in (
        *_al2023(),
        _al2("AL2_x86_64", "x86_64", ""),
        _al2("AL2_ARM_64", "arm64", "-arm64"),
        _al2("AL2_x86_64_GPU", "x86_64", "-gpu", "nvidia", "neuron"),
        *_bottlerocket(),
        *_windows(),
        *_ubuntu(),
    )
}


def offers_drivers(family: Family) -> bool:
    return any(line.accelerators for line in LINES.values() if line.family == family)


@lru_cache(maxsize=1024)
def identify(image_name: str) -> tuple[Line, str] | None:
    """The line and the Kubernetes version that an image's name shows, if it is a published one."""
    for line in LINES.values():
        if match := re.match(line.name, image_name):
            return line, match["version"]
    return None


def image_kubernetes_version(image: Image) -> str | None:
    known = identify(image.name)
    return known[1] if known else None


def source_key(ami_type: str | None, kubernetes_version: str | None) -> str | None:
    """The `ImageSource.key` of what a managed node group runs; None if EKS does not supply its image."""
    line = LINES.get(ami_type or "")
    return line.key(kubernetes_version) if line and kubernetes_version else None


def release_is_older(a: str, b: str) -> bool:
    """Whether EKS release version `a` came before `b`. False if either is not a release version."""
    first, second = _release_order(a), _release_order(b)
    return first is not None and second is not None and first < second


def _release_order(release: str) -> tuple[tuple[int, ...], str] | None:
    # Amazon Linux and Windows end in a date; Bottlerocket ends in a commit, which has no order.
    match = re.fullmatch(r"v?(\d+(?:\.\d+)+)(?:-(20\d\d\.?\d\d\.?\d\d)|-\w+)?", release)
    if not match:
        return None
    return tuple(map(int, match[1].split("."))), (match[2] or "").replace(".", "")
