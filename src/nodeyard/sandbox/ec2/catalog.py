"""The public node images, and the SSM parameters that name them, for any Region and number of releases."""

import hashlib
import json
import re
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cache
from itertools import product

from ..base import Json, omit
from ..state import Region

VERSIONS = ("1.31", "1.32", "1.33", "1.34", "1.35")
_AMAZON_LINUX = {
    "AL2023_x86_64_STANDARD": ("amazon-linux-2023/x86_64/standard", "amazon-eks-node-al2023-x86_64-standard"),
    "AL2023_ARM_64_STANDARD": ("amazon-linux-2023/arm64/standard", "amazon-eks-node-al2023-arm64-standard"),
    "AL2023_x86_64_NVIDIA": ("amazon-linux-2023/x86_64/nvidia", "amazon-eks-node-al2023-x86_64-nvidia"),
    "AL2023_ARM_64_NVIDIA": ("amazon-linux-2023/arm64/nvidia", "amazon-eks-node-al2023-arm64-nvidia"),
    "AL2023_x86_64_NEURON": ("amazon-linux-2023/x86_64/neuron", "amazon-eks-node-al2023-x86_64-neuron"),
    "AL2_x86_64": ("amazon-linux-2", "amazon-eks-node"),
    "AL2_ARM_64": ("amazon-linux-2-arm64", "amazon-eks-arm64-node"),
    "AL2_x86_64_GPU": ("amazon-linux-2-gpu", "amazon-eks-gpu-node"),
}
# Each row has Ubuntu's version, its code name, the volume type and the Kubernetes minor versions.
_UBUNTU = (
    ("20.04", "focal", "gp2", range(30)),
    ("22.04", "jammy", "gp2", range(29, 100)),
    ("24.04", "noble", "gp3", range(31, 100)),
    ("26.04", "resolute", "gp3", range(35, 100)),
)
_FIRST_MONTH = 2025 * 12 + 11
_FIRST_BOTTLEROCKET = 51
_WINDOWS_MONTHS = 4
_STAMP = r"\d{8}(?:\.\d+)?"  # A release named by its date. Ubuntu numbers any further ones of that day.


def minor(version: str) -> int:
    return int(version.split(".")[1])


def _month(number: int) -> date:
    year, month = divmod(_FIRST_MONTH + number, 12)
    return date(year, month + 1, 1)


def _day(stamp: str) -> date:
    return date.fromisoformat(stamp[:8])


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def root_mapping(device: str, size: int, snapshot: str) -> Json:
    ebs = {"VolumeSize": size, "VolumeType": "gp3", "DeleteOnTermination": True, "Encrypted": False}
    return {"DeviceName": device, "Ebs": ebs | {"SnapshotId": snapshot}}


@dataclass
class Catalog:
    region: str
    images: dict[str, Json] = field(default_factory=dict)
    parameters: dict[str, str] = field(default_factory=dict)
    releases: dict[tuple[str, str], dict[str, str]] = field(default_factory=dict)
    """For each EKS amiType and Kubernetes version, the image id of each releaseVersion, oldest first."""

    def add(self, name: str, day: date, arm: bool, owner: str, disks: dict[str, int], **more: str) -> str:
        image_id = f"ami-0{_digest(self.region + name)[:16]}"
        self.images[image_id] = {
            "ImageId": image_id,
            "Name": name,
            "Description": name,
            "ImageLocation": f"amazon/{name}",
            "OwnerId": owner,
            "ImageOwnerAlias": "amazon",
            "Public": True,
            "State": "available",
            "ImageType": "machine",
            "CreationDate": f"{day}T00:00:00.000Z",
            "DeprecationTime": f"{day + timedelta(days=730)}T00:00:00.000Z",
            "Architecture": "arm64" if arm else "x86_64",
            "PlatformDetails": "Linux/UNIX",
            "VirtualizationType": "hvm",
            "EnaSupport": True,
            "RootDeviceType": "ebs",
            "RootDeviceName": next(iter(disks)),
            "BlockDeviceMappings": [
                root_mapping(device, size, f"snap-0{_digest(image_id + device)[:16]}")
                for device, size in disks.items()
            ],
            **more,
        }
        return image_id

    def amazon_linux(self, version: str, day: date) -> None:
        patch = max(0, 5 + day.year * 12 + day.month - 1 - _FIRST_MONTH)
        for ami_type, (path, stem) in _AMAZON_LINUX.items():
            if ami_type.startswith("AL2_") and version > "1.32":
                continue
            name, release = f"{stem}-{version}-v{day:%Y%m%d}", f"{version}.{patch}-{day:%Y%m%d}"
            more = {"ImdsSupport": "v2.0"} if ami_type.startswith("AL2023") else {}
            image = self.add(name, day, "ARM" in ami_type, "602401143452", {"/dev/xvda": 20}, **more)
            self.releases.setdefault((ami_type, version), {})[release] = image
            facts = {"schema_version": "2", "image_id": image, "image_name": name, "release_version": release}
            for alias in (name, "recommended"):
                base = f"/aws/service/eks/optimized-ami/{version}/{path}/{alias}"
                self.parameters[base] = json.dumps(facts)
                self.parameters |= {f"{base}/{key}": value for key, value in facts.items()}

    def bottlerocket(self, version: str, number: str) -> None:
        short, _, commit = number.partition("-")
        release = f"{short}-{commit or _digest(short)[:8]}"
        day = _month(minor(short) - _FIRST_BOTTLEROCKET)
        for flavour, arm in product(("", "-nvidia", "-fips", "-nvidia-fips"), (False, True)):
            variant = f"aws-k8s-{version}{flavour}"
            name = f"bottlerocket-{variant}-{'aarch64' if arm else 'x86_64'}-v{release}"
            disks = (
                {"/dev/xvda": 4, "/dev/xvdb": 18}
                if "nvidia" in flavour
                else {"/dev/xvda": 2, "/dev/xvdb": 20}
            )
            image = self.add(name, day, arm, "092701018921", disks)
            ami_type = f"BOTTLEROCKET_{'ARM_64' if arm else 'x86_64'}{flavour.upper().replace('-', '_')}"
            self.releases.setdefault((ami_type, version), {})[release] = image
            for alias in (short, release, "latest"):
                base = f"/aws/service/bottlerocket/{variant}/{'arm64' if arm else 'x86_64'}/{alias}"
                self.parameters |= {f"{base}/image_id": image, f"{base}/image_version": release}

    def windows(self, version: str, day: date) -> None:
        for year, edition in product((2019, 2022, 2025), ("Core", "Full")):
            if year == 2025 and version < "1.35":
                continue
            stem, stamp = (
                f"Windows_Server-{year}-English-{edition}-EKS_Optimized-{version}",
                f"{day:%Y.%m.%d}",
            )
            more = {"Platform": "windows", "PlatformDetails": "Windows"}
            image = self.add(f"{stem}-{stamp}", day, False, "957547624766", {"/dev/sda1": 50}, **more)
            ami_type = f"WINDOWS_{edition.upper()}_{year}_x86_64"
            self.releases.setdefault((ami_type, version), {})[f"{version}-{stamp}"] = image
            self.parameters[f"/aws/service/ami-windows-latest/{stem}/image_id"] = image

    def ubuntu(self, version: str, stamp: str) -> None:
        for (release, code, volume, minors), kind, arch in product(
            _UBUNTU, ("eks", "eks-pro"), ("amd64", "arm64")
        ):
            if minor(version) not in minors:
                continue
            store = "hvm-ssd" if volume == "gp2" else "hvm-ssd-gp3"
            folder = f"ubuntu-{kind}/k8s_{version}/images/{store}"
            name = f"{folder}/ubuntu-{code}-{release}-{arch}-server-{stamp}"
            image = self.add(name, _day(stamp), arch == "arm64", "099720109477", {"/dev/sda1": 20})
            for alias in (stamp, "current"):
                base = f"/aws/service/canonical/ubuntu/{kind}/{release}/{version}/stable/{alias}"
                self.parameters[f"{base}/{arch}/hvm/ebs-{volume}/ami-id"] = image


@cache
def catalog(region: str, releases: int, more: frozenset[tuple[str, str]] = frozenset()) -> Catalog:
    """Releases come monthly from December 2025. `more` adds others, by Kubernetes version and release."""
    found = Catalog(region)
    for version in sorted({*VERSIONS, *(version for version, _ in more)}):
        added = {release for each, release in more if each == version and release}
        stamps = {f"{_month(number):%Y%m%d}" for number in range(releases)}
        stamps |= {release for release in added if re.fullmatch(_STAMP, release)}
        # The newest goes last, so that it takes the aliases such as `recommended`.
        for stamp in sorted(stamps):
            if stamp.isdigit():
                found.amazon_linux(version, _day(stamp))
                found.windows(version, _day(stamp))
            found.ubuntu(version, stamp)
        numbers = {f"1.{_FIRST_BOTTLEROCKET + number}.0" for number in range(releases)} | (added - stamps)
        for release in sorted(numbers, key=lambda each: ([*map(int, each.split("-")[0].split("."))], each)):
            found.bottlerocket(version, release)
    # AWS keeps four months of Windows images, and makes the older ones private.
    last_private = f"{_month(releases - 1 - _WINDOWS_MONTHS)}T00:00:00.000Z"
    private = {
        image_id
        for image_id, image in found.images.items()
        if "Platform" in image and image["CreationDate"] <= last_private
    }
    found.images = omit(found.images, *private)
    return found


def public(region: Region) -> Catalog:
    return catalog(region.name, region.world.releases, frozenset(region.more_releases))


def release_named_by(parameter: str) -> tuple[str, str] | None:
    """The Kubernetes version in a public parameter's name, and the release if it pins one."""
    version = re.search(r"[/-](1\.\d\d)[/-]", parameter)
    pinned = re.search(rf"(?:-v|/)({_STAMP}|\d\.\d\d?\.\d+(-[0-9a-f]+)?)/", parameter)
    release = pinned[1] if pinned else ""
    try:
        if re.fullmatch(_STAMP, release):
            _day(release)
    except ValueError:
        return None
    return (version[1], release) if version else None
