"""What happens to a pool, in a few plain words."""

import re
from collections.abc import Iterable, Iterator, Sequence

from nodeyard.model.plan import Change, Difference, PoolPlan
from nodeyard.model.words import some
from nodeyard.planning.differences import summarise
from nodeyard.state import tags

_SIZES = {"size.desired": "resize", "size.min": "minimum size", "size.max": "maximum size"}
_SAID_BY_A_HEADLINE = ("amiType", "image", "Kubernetes", "kubernetesVersion", "release")
_MOST = 3
_LONGEST_VALUES = 30


def of(pool: PoolPlan) -> str:
    if not pool.changes:
        return ""
    if pool.goal in ("destroy", "prune", "detach"):
        return pool.goal
    kinds = {(change.verb, change.subject) for change in pool.changes}
    if ("create", "group") in kinds and ("replace", "group") not in kinds and not pool.nodes:
        return "create"
    causes = _causes(pool)
    main = [*_replacement(pool, causes), *_resizes(pool)]
    if not main and any(change.nodes for change in pool.changes):
        main = ["remove nodes"]
    rest = [each for each in pool.changes if not (main and _goes_without_saying(each))]
    rest = [each for each in rest if not each.routine or each.undrained] or ([] if main else rest)
    phrases = [*main, *_protection(pool), *_others(pool, rest, causes)]
    return "; ".join(phrases[:_MOST]) + ("; and more" if phrases[_MOST:] else "")


def _replacement(pool: PoolPlan, causes: Sequence[str]) -> Iterator[str]:
    if _replaces(pool) or pool.deferral:
        what = "replace nodes" if _replaces(pool) else "replace nodes later"
        yield f"{what}: {some(causes, _MOST)}" if causes else what


def _causes(pool: PoolPlan) -> list[str]:
    """Why its nodes are replaced, now or later."""
    found: list[str] = []
    for change in (each for each in pool.changes if each.verb == "replace"):
        if change.reason not in ("Outdated", "Retired", "Deleted"):
            found.append(re.sub("(?<=.)(?=[A-Z])", " ", change.reason).lower())
        elif change.subject == "group":
            found += [*_with_values(change.differences), *_in_new_versions(pool)]
        else:
            found += _outdated(pool)
    if pool.deferral:
        found += _outdated(pool)
    return _headed(pool, found) if _replaces(pool) or pool.deferral else []


def _replaces(pool: PoolPlan) -> bool:
    return any(change.verb == "replace" for change in pool.changes)


def _in_new_versions(pool: PoolPlan) -> list[str]:
    """A group's successor also gets what changes in the launch templates."""
    updates = (each for each in pool.changes if each.verb == "update")
    versions = (each for each in updates if each.subject.startswith("launch template"))
    return _parts(difference for each in versions for difference in each.differences)


def _outdated(pool: PoolPlan) -> Iterator[str]:
    for node in pool.nodes:
        if node.outdated:
            yield from node.outdated_by or (node.outdated,)


def _headed(pool: PoolPlan, parts: Iterable[str]) -> list[str]:
    """A headline, such as "Kubernetes 1.32 -> 1.33", says more than "image"."""
    headline = next((change.headline for change in pool.changes if change.headline), "")
    told = (part for part in parts if not (headline and part.startswith(_SAID_BY_A_HEADLINE)))
    return list(dict.fromkeys(filter(None, [headline, *told])))


def _resizes(pool: PoolPlan) -> Iterator[str]:
    sizes = {
        each.field: each
        for change in pool.changes
        if change.subject == "size"
        for each in change.differences
        if each.old is not None
    }
    for field, word in _SIZES.items():
        if field in sizes:
            yield f"{word} {sizes[field].old} -> {sizes[field].new}"


def _protection(pool: PoolPlan) -> list[str]:
    found = (each for change in pool.changes for each in change.differences if _is_protection(each))
    return [f"turn deletion protection {'on' if each.new else 'off'}" for each in found][:1]


def _is_protection(difference: Difference) -> bool:
    return difference.field.endswith(tags.DELETION_PROTECTION)


def _goes_without_saying(change: Change) -> bool:
    """Beside a replacement or a resize."""
    is_for_successors = change.verb == "create" and change.subject.startswith(("group", "launch template"))
    return change.verb == "replace" or bool(change.nodes) or change.subject == "size" or is_for_successors


def _others(pool: PoolPlan, changes: Sequence[Change], causes: Sequence[str]) -> list[str]:
    """Settings that change are named together, and anything else for itself."""
    phrases: list[str] = []
    settings: list[str] = []
    for change in changes:
        is_template = change.subject.startswith("launch template")
        if change.verb == "update" and (is_template or change.subject == "group"):
            settings += [] if is_template and causes else _parts(change.differences)
        elif change.subject == "tags":
            settings += ["tags"] * (not change.differences or bool(_parts(change.differences)))
        elif change.subject == "adoption" and not change.routine:
            phrases.insert(0, "adopt")
        elif is_template:
            phrases.append(f"{change.verb} launch template")
        elif change.subject in ("access entry", "target groups", "warm pool", "drain hook"):
            phrases.append(f"{change.verb} {change.subject}")
        else:
            phrases.append(change.summary)
    if settings := [each for each in _headed(pool, settings) if each not in causes]:
        phrases.append(f"update {some(settings, _MOST)}")
    if not (phrases or causes or _protection(pool)) and any(each.verb == "update" for each in changes):
        phrases.append("update launch template")
    return list(dict.fromkeys(phrases))


def _with_values(differences: Sequence[Difference]) -> list[str]:
    """Where there is one, and it is short."""
    if len(differences) == 1 and (only := differences[0]).old and only.new:
        values = f"{only.old} -> {only.new}"
        if len(values) <= _LONGEST_VALUES:
            return [f"{only.field} {values}"]
    return _parts(differences)


def _parts(differences: Iterable[Difference]) -> list[str]:
    told = [
        each for each in differences if not (each.field.startswith("launchTemplate") or _is_protection(each))
    ]
    return summarise(told)
