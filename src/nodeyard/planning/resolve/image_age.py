"""Warnings that an image may soon be withdrawn. A pool keeps its image, and could then launch no node."""

import re
from datetime import UTC, datetime, timedelta

from nodeyard.model.facts import Image
from nodeyard.planning.draft import Draft
from nodeyard.spec import Pool

WINDOWS_RULE = "AWS makes its Windows images private after four months"

_WINDOWS_LIFE = timedelta(days=120)
_NOTICE = timedelta(days=30)


def windows_release(image: Image) -> str:
    """EKS's name for the release of one of its Windows images, such as 1.33-2026.01.01. SSM has none."""
    found = re.fullmatch(r"Windows_Server-.*-EKS_Optimized-(\d+\.\d+-\d{4}\.\d\d\.\d\d)", image.name)
    return found[1] if found else ""


def warn_of_image(draft: Draft, pool: Pool, image: Image, *, newest: bool) -> None:
    if image.public and (release := windows_release(image)):
        warn_of_release(draft, pool, release, newest=newest)
    if image.deprecated_at and _is_near(draft, image.deprecated_at):
        draft.warn(
            f"image {image.id} is deprecated from {image.deprecated_at:%Y-%m-%d}, and no node can launch "
            f"if its owner then withdraws it; {_advice(pool, newest=newest)}"
        )


def warn_of_release(draft: Draft, pool: Pool, release: str, *, newest: bool) -> None:
    """Only the release of a Windows image has a date of this form."""
    try:
        published = datetime.strptime(release.partition("-")[2], "%Y.%m.%d").replace(tzinfo=UTC)
    except ValueError:
        return
    if _is_near(draft, end := published + _WINDOWS_LIFE):
        draft.warn(
            f"{WINDOWS_RULE}, so release {release} is private from about {end:%Y-%m-%d}, and no node can "
            f"launch then; {_advice(pool, newest=newest)}"
        )


def _is_near(draft: Draft, end: datetime) -> bool:
    return draft.now >= (end - _NOTICE).timestamp()


def _advice(pool: Pool, *, newest: bool) -> str:
    ami = pool.node.ami
    if ami.id or ami.release not in (None, "latest"):
        return f"set a newer ami.{'id' if ami.id else 'release'}"
    return "no newer one is published for this pool yet" if newest else "--upgrade-images takes the newest"
