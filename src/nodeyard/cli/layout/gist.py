"""What happens to a pool, in a few plain words."""

import re
from collections.abc import Iterable, Iterator

from nodeyard.model.plan import Change, Difference, PoolPlan
from nodeyard.model.words import some
from nodeyard.planning.differences import summarise

_SIZES = {"size.desired": "resize", "size.min": "minimum size", "size.max": "maximum size"}
_MOST = 3


def of(pool: PoolPlan) -> str:
    if not pool.changes:
        return ""
    if pool.goal in ("destroy", "prune", "detach"):
        return pool.goal
    kinds = {(change.verb, change.subject) for change in pool.changes}
    if ("create", "group") in kinds and ("replace", "group") not in kinds and not pool.nodes:
        return "create"
    main = [*_replacement(pool), *_resizes(pool)]
    if not main and any(change.nodes for change in pool.changes):
        main = ["remove nodes"]
    # What a replacement or a resize brings with it goes without saying.
    rest = [each for each in pool.changes if not (main and _serves_the_nodes(each, pool))]
    asked_for = [each for each in rest if not each.routine] or ([] if main else rest)
    phrases = list(dict.fromkeys([*main, *(_phrase(each) for each in asked_for)]))
    return "; ".join(phrases[:_MOST]) + ("; and more" if phrases[_MOST:] else "")


def _replacement(pool: PoolPlan) -> Iterator[str]:
    replacing = [change for change in pool.changes if change.verb == "replace"]
    if not (replacing or pool.deferral):
        return
    causes = [cause for change in replacing for cause in _causes(change, pool)]
    causes = causes if replacing else list(_outdated(pool))
    if headline := next((change.headline for change in pool.changes if change.headline), ""):
        said = ("image", "kubernetesVersion", "release")
        causes = [headline, *(cause for cause in causes if cause not in said)]
    what = "replace nodes" if replacing else "replace nodes later"
    yield f"{what}: {some(dict.fromkeys(causes), _MOST)}" if causes else what


def _causes(change: Change, pool: PoolPlan) -> Iterator[str]:
    if change.reason in ("Outdated", "Retired", "Deleted"):
        yield from _parts(change.differences) if change.subject == "group" else _outdated(pool)
    elif change.reason:
        yield re.sub("(?<=.)(?=[A-Z])", " ", change.reason).lower()


def _outdated(pool: PoolPlan) -> Iterator[str]:
    for why in dict.fromkeys(node.outdated for node in pool.nodes if node.outdated):
        parts = why.partition(" differs in ")[2]
        yield from parts.split(", ") if parts else [why]


def _resizes(pool: PoolPlan) -> Iterator[str]:
    sizes = {
        each.field: each
        for change in pool.changes
        if change.subject == "size"
        for each in change.differences
        if each.old is not None
    }
    yield from (
        f"{word} {sizes[key].old} -> {sizes[key].new}" for key, word in _SIZES.items() if key in sizes
    )


def _serves_the_nodes(change: Change, pool: PoolPlan) -> bool:
    if change.verb == "replace" or change.nodes or change.subject == "size":
        return True
    is_replacing = pool.deferral or any(each.verb == "replace" for each in pool.changes)
    if change.subject == "group":
        return change.verb == "create" or not (_parts(change.differences) or change.undrained)
    return bool(is_replacing) and change.subject.startswith("launch template")


def _phrase(change: Change) -> str:
    if change.subject == "adoption" and not change.routine:
        return "adopt"
    if change.subject.startswith("launch template"):
        what = change.headline or some(_parts(change.differences), _MOST)
        return f"new nodes: {what}" if change.verb == "update" and what else f"{change.verb} launch template"
    if change.subject == "group" and change.verb == "update":
        return f"update {some(_parts(change.differences), _MOST) or 'group'}"
    if change.subject in ("tags", "access entry", "target groups", "warm pool", "drain hook"):
        return f"{change.verb} {change.subject}"
    return change.summary


def _parts(differences: Iterable[Difference]) -> list[str]:
    told = [each for each in differences if not each.field.startswith("launchTemplate")]
    return summarise(told).split(", ") if told else []
