"""What to call an image, and a move from one image to another."""

from dataclasses import dataclass
from typing import Self

from nodeyard.model.facts import Image
from nodeyard.template.catalog import identify
from nodeyard.template.releases import Release


@dataclass(frozen=True)
class ImageName:
    kind: str = ""  # Such as "AL2023 nvidia". An image of the user's own has its name here.
    kubernetes: str = ""
    release: str = ""

    @classmethod
    def of(cls, image: Image) -> Self:
        if not (known := identify(image.name) if image.public else None):
            return cls(image.name)
        line, kubernetes = known
        release = Release.named(line.family, image.name)
        arm = "arm64" if line.architecture == "arm64" else None
        words = (line.family, line.os_version, line.variant, *line.accelerators[:1], arm)
        return cls(" ".join(filter(None, words)), kubernetes, release.name if release else "")

    def __str__(self) -> str:
        parts = (("", self.kind), ("Kubernetes ", self.kubernetes), ("release ", self.release))
        return ", ".join(word + value for word, value in parts if value)

    def move_to(self, new: Self) -> str:
        """What matters most, as far as both sides know it. A release is left out beside a larger move."""
        larger = _moves(("Kubernetes", self.kubernetes, new.kubernetes), ("image", self.kind, new.kind))
        return larger or _moves(("release", self.release, new.release))


def _moves(*parts: tuple[str, str, str]) -> str:
    return ", ".join(f"{word} {old} -> {new}" for word, old, new in parts if old and new and old != new)
