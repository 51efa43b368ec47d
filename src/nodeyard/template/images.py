"""Which image a pool asks for, and what contradicts itself in `ami`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from nodeyard.errors import Problem, SpecError
from nodeyard.model.facts import Accelerator, Architecture, Image, InstanceType
from nodeyard.spec import Pool, family_of
from nodeyard.state.digest import digest
from nodeyard.template import releases
from nodeyard.template.catalog import LINES, Line, identify, offers_drivers

_AL2_ENDED = "EKS has published no AL2 image since November 2025, and none for Kubernetes 1.33 or later"
_DATE = r"(?:(?P<version>1\.\d+)\.\d+-|v)?(?P<release>\d{8})", '"20260101"'
_RELEASES = {
    "AL2023": _DATE,
    "AL2": _DATE,
    "Bottlerocket": (r"v?(?P<release>\d+\.\d+\.\d+(-[0-9a-f]+)?)", '"1.50.0"'),
    "Ubuntu": (r"(?P<release>\d{8}(\.\d+)?)", '"20260101"'),
}


@dataclass(frozen=True)
class Variant:
    """Instance types that boot from one image, and so share a launch template."""

    name: str
    architecture: Architecture
    accelerator: Accelerator | None
    """What the image has drivers for, which the hardware need not have."""
    instance_types: tuple[InstanceType, ...]


@dataclass(frozen=True)
class ImageSource:
    """Where a pool's image comes from. Exactly one of `image_id` and `parameter` is set."""

    key: str
    """Equal for two specs exactly when a running image may be kept."""
    ami_type: str | None = None
    image_id: str | None = None
    parameter: str | None = None
    release_parameter: str | None = None
    pinned: bool = False
    follows_latest: bool = False
    warnings: tuple[str, ...] = ()

    def matches(self, image: Image) -> bool:
        """Whether the image is known to be of this line."""
        if self.image_id:
            return image.id == self.image_id
        known = identify(image.name)
        return known is not None and known[0].key(known[1]) == self.key


def image_source(pool: Pool, variant: Variant, kubernetes_version: str | None) -> ImageSource:
    """Depends on `ami`, the hardware and the version alone, so no bootstrap option changes the image."""
    ami = pool.node.ami
    SpecError.raise_any(ami_problems(pool, kubernetes_version))
    latest = releases.follows_latest(pool)
    if ami.id:
        return ImageSource(key=ami.id, image_id=ami.id, pinned=True)
    if ami.ssm_parameter:
        key = f"ssm-{digest(ami.ssm_parameter, variant.architecture)}/{kubernetes_version or 'any'}"
        return ImageSource(key=key, parameter=ami.ssm_parameter, follows_latest=latest)
    if kubernetes_version is None:
        raise SpecError(pool.problem("kubernetesVersion", "is needed to find an image"))
    lines = lines_for(pool, variant.architecture, variant.accelerator)
    line = next((line for line in lines if line.serves(kubernetes_version)), None)
    if line is None:
        raise SpecError(pool.problem("template.ami", f"{pool.family} has no image for {variant.name}"))
    pin = _pin(pool)
    parameter, release_parameter = line.parameters(kubernetes_version, pin["release"] if pin else None)
    return ImageSource(
        key=line.key(kubernetes_version),
        ami_type=line.ami_type,
        parameter=parameter,
        release_parameter=release_parameter,
        pinned=pin is not None,
        follows_latest=latest,
        warnings=(f"{_AL2_ENDED}; move to AL2023",) if pool.family == "AL2" else (),
    )


def names_own_image(pool: Pool) -> bool:
    return bool(pool.node.ami.id or pool.node.ami.ssm_parameter)


def lines_of(pool: Pool) -> list[Line]:
    """The published lines that `ami` leaves open, the preferred first."""
    ami, family = pool.node.ami, pool.family
    if ami.type:
        return [LINES[ami.type]] if ami.type in LINES else []
    variant = ami.variant or ("Core" if family.startswith("Windows") else None)
    return [
        line
        for line in LINES.values()
        if line.family == family and line.variant == variant and ami.os_version in (None, line.os_version)
    ]


def lines_for(pool: Pool, architecture: Architecture, accelerator: Accelerator | None) -> list[Line]:
    return [
        line
        for line in lines_of(pool)
        if line.architecture == architecture
        and (accelerator in line.accelerators if accelerator else not line.accelerators)
    ]


def _pin(pool: Pool) -> re.Match[str] | None:
    if pool.family not in _RELEASES:
        return None
    return re.fullmatch(_RELEASES[pool.family][0], pool.node.ami.release or "")


def ami_problems(pool: Pool, version: str | None) -> list[Problem]:
    if names_own_image(pool):
        return [*_beside_own_image(pool), *releases.problems(pool)]
    if pool.family == "Custom" or pool.node.ami.type == "CUSTOM":
        return [
            pool.problem("template.ami", "a custom image must be named", "set ami.id or ami.ssmParameter")
        ]
    return list(_contradictions(pool)) or [
        *_version_problems(pool, version),
        *_pin_problems(pool, version),
        *releases.problems(pool),
    ]


def _beside_own_image(pool: Pool) -> Iterator[Problem]:
    ami = pool.node.ami
    source = "id" if ami.id else "ssmParameter"
    others = {
        "ssmParameter": ami.ssm_parameter if ami.id else None,
        "gpu": ami.gpu,
        "type": ami.type,
        "variant": ami.variant,
        "osVersion": ami.os_version,
        "release": None if releases.follows_latest(pool) and not ami.id else ami.release,
    }
    for name, value in others.items():
        if value is not None:
            yield pool.problem(
                f"template.ami.{name}",
                f"ami.{name} cannot be used with ami.{source}, which already names the image",
                "remove one; null unsets what a NodeTemplate gives",
            )


def _contradictions(pool: Pool) -> Iterator[Problem]:
    ami, family = pool.node.ami, pool.family
    if ami.type:
        line = LINES[ami.type]
        implied = {
            "family": (ami.family, family_of(ami.type)),
            "gpu": (ami.gpu, "nvidia" in line.accelerators),
            "variant": (ami.variant, line.variant),
            "osVersion": (ami.os_version, None),
        }
        for name, (given, expected) in implied.items():
            if given not in (None, expected):
                yield pool.problem(
                    f"template.ami.{name}", f"ami.{name} contradicts ami.type {ami.type}", "remove one"
                )
        return
    lines = [line for line in LINES.values() if line.family == family]
    for name, given, offered in (
        ("variant", ami.variant, {line.variant for line in lines}),
        ("osVersion", ami.os_version, {line.os_version for line in lines}),
    ):
        if given and given not in offered:
            choices = ", ".join(sorted(filter(None, offered)))
            yield pool.problem(
                f"template.ami.{name}",
                f"{family} has no {name} {given}",
                f"choose from {choices}" if choices else "remove it",
            )
    if ami.gpu and not offers_drivers(family):
        yield pool.problem(
            "template.ami.gpu",
            f"{family} has no image with GPU drivers",
            "remove ami.gpu and install the drivers yourself, or use AL2023 or Bottlerocket",
        )


def _version_problems(pool: Pool, version: str | None) -> Iterator[Problem]:
    if version is None or any(line.serves(version) for line in lines_of(pool)):
        return
    ami = pool.node.ami
    field = "type" if ami.type else "osVersion" if ami.os_version else "family"
    system = " ".join(filter(None, (pool.family, ami.os_version)))
    yield pool.problem(
        f"template.ami.{field}",
        f"{system} has no image for Kubernetes {version}",
        "AL2 ended with 1.32; use AL2023" if pool.family == "AL2" else "",
    )


def _pin_problems(pool: Pool, version: str | None) -> Iterator[Problem]:
    release, field = pool.node.ami.release, "template.ami.release"
    if release is None or releases.follows_latest(pool):
        return
    if pool.family not in _RELEASES:
        yield pool.problem(
            field, f"AWS publishes only the newest release of {pool.family}", "pin an image with ami.id"
        )
    elif not (pin := _pin(pool)):
        example = _RELEASES[pool.family][1]
        yield pool.problem(field, f"{release} is not a release of {pool.family}", f"such as {example}")
    elif version and pin.groupdict().get("version") not in (None, version):
        yield pool.problem(field, f"{release} is not a release for Kubernetes {version}")


def image_problems(pool: Pool, variant: Variant, image: Image) -> Iterator[Problem]:
    """Why nodes of this pool could not boot from this image, or would not understand their user data."""
    ami = pool.node.ami
    field = "template.ami" + (".id" if ami.id else ".ssmParameter" if ami.ssm_parameter else "")
    if image.architecture != variant.architecture:
        names = ", ".join(each.name for each in variant.instance_types)
        yield pool.problem(
            field,
            f"image {image.id} is for {image.architecture}, but {names} needs {variant.architecture}",
            "choose another image or other instance types",
        )
    if pool.family == "Custom":
        return
    known = identify(image.name)
    if known and _user_data_format(known[0].family) != _user_data_format(pool.family):
        yield pool.problem(
            field,
            f"image {image.id} is {known[0].family}, which cannot read the user data of {pool.family}",
            f"set ami.family: {known[0].family}",
        )
    elif image.windows != pool.is_windows:
        yield pool.problem(
            field,
            f"image {image.id} is {'Windows' if image.windows else 'Linux'}, unlike family {pool.family}",
            "set ami.family to what the image was built from",
        )


def _user_data_format(family: str) -> str:
    return "Windows" if family.startswith("Windows") else "AL2" if family == "Ubuntu" else family
