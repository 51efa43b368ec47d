"""Names beside the ids of a finished plan. They are for display, so no pass and no approval has them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from nodeyard.errors import AccessDenied
from nodeyard.model.facts import Image, Reservation
from nodeyard.model.plan import Change, ClusterPlan, Difference, Notice, PoolPlan
from nodeyard.model.questions import ImageWithId, Question, ReservationWithId, SecurityGroups, Subnets
from nodeyard.model.snapshot import Snapshot
from nodeyard.template.image_names import ImageName

Names = Mapping[str, str]

# An id inside an ARN or a host name is left alone, and so is one that has its name already.
_ID = re.compile(r"(?<![\w/.=-])(?:ami|subnet|sg|lt|cr|i)-[0-9a-f]+(?![\w/-]|\.\w| \()")
_MOVE = re.compile(r"(ami-[0-9a-f]+) -> (ami-[0-9a-f]+)")
_USERS_OWN = ("tags", "labels", "taints")


def with_names(plan: ClusterPlan, snapshot: Snapshot) -> ClusterPlan:
    """It asks only about the ids in changes. Those in notices get the names that planning has read anyway."""
    changed = ids_in(plan.changes)
    asked = _questions(changed)
    snapshot.need(*asked)
    noticed = _ids(notice.message for pool in plan.pools for notice in pool.notices)
    if not (plan.changes or noticed):
        return plan
    images, ids = _images(snapshot), changed | noticed
    names = {key: name for key, name in (*_in_aws(snapshot), *_in_pools(plan)) if key in ids}
    answers = (snapshot.answers[each] for each in asked)
    denials = sorted({str(each) for each in answers if isinstance(each, AccessDenied)})
    return replace(
        plan,
        pools=tuple(_pool(pool, names, images) for pool in plan.pools),
        notices=(*plan.notices, *map(unnamed, denials)),
        names=names,
    )


def unnamed(denial: str) -> Notice:
    return Notice(f"some ids are shown without a name: {denial}")


def in_differences(found: Sequence[Difference], snapshot: Snapshot) -> tuple[Difference, ...]:
    """For differences that are in no plan."""
    snapshot.need(*_questions(_ids(_values(found))))
    names = dict(_in_aws(snapshot))
    return tuple(_difference(each, names) for each in found)


def ids_in(changes: Iterable[Change]) -> set[str]:
    return _ids(text for change in changes for text in _texts(change))


def in_change(change: Change, names: Names) -> Change:
    """For a change that is in no pool's plan. It stays equal to the change that it was."""
    return replace(change, differences=tuple(_difference(each, names) for each in change.differences))


def _ids(texts: Iterable[str]) -> set[str]:
    return {each for text in texts for each in _ID.findall(text)}


def _texts(change: Change) -> tuple[str, ...]:
    return (change.summary, *change.details, *_values(change.differences))


def _values(found: Iterable[Difference]) -> Iterator[str]:
    return (value for each in found if _may_hold_ids(each) for value in (each.old, each.new) if value)


def _may_hold_ids(difference: Difference) -> bool:
    return not (difference.text or difference.field.startswith(_USERS_OWN))


def _questions(ids: set[str]) -> list[Question[Any]]:
    """A reservation is not asked for, since only a spec that names one has the permission."""
    kinds = {each.partition("-")[0] for each in ids}
    return [
        *(ImageWithId(each) for each in ids if each.startswith("ami-")),
        *([Subnets()] if "subnet" in kinds else []),
        *([SecurityGroups()] if "sg" in kinds else []),
    ]


def _images(snapshot: Snapshot) -> dict[str, ImageName]:
    return {each.id: ImageName.of(each) for each in snapshot.answers.values() if isinstance(each, Image)}


def _in_aws(snapshot: Snapshot) -> Iterator[tuple[str, str]]:
    """An answer that is an error, or that a resource is gone, gives no name."""
    yield from ((key, str(name)) for key, name in _images(snapshot).items())
    for question, answer in snapshot.answers.items():
        match question, answer:
            case Subnets(), tuple():
                yield from ((each.id, each.zone) for each in answer)
            case SecurityGroups(), tuple():
                yield from ((each.id, each.name) for each in answer)
            case ReservationWithId(), Reservation():
                yield question.key, f"{answer.instance_type} in {answer.zone}"


def _in_pools(plan: ClusterPlan) -> Iterator[tuple[str, str]]:
    for pool in plan.pools:
        yield from ((each.instance.id, each.node) for each in pool.nodes if each.node)
        if pool.cost_basis:
            yield from ((each.id, each.name) for each in pool.cost_basis.state.templates)


def _pool(pool: PoolPlan, names: Names, images: Mapping[str, ImageName]) -> PoolPlan:
    changes = (
        replace(
            each,
            summary=_named(each.summary, names),
            details=tuple(_named(_with_moves(detail, images), names) for detail in each.details),
            differences=tuple(_difference(difference, names) for difference in each.differences),
            headline=_headline(each, pool, images),
        )
        for each in pool.changes
    )
    # An apply tells by its text whether the plan has shown a notice that it would announce.
    notices = (
        each if each.announced else replace(each, message=_named(each.message, names))
        for each in pool.notices
    )
    return replace(pool, changes=tuple(changes), notices=tuple(notices))


def _difference(difference: Difference, names: Names) -> Difference:
    if not _may_hold_ids(difference):
        return difference
    old, new = (value and _named(value, names) for value in (difference.old, difference.new))
    return (
        difference
        if (old, new) == (difference.old, difference.new)
        else replace(difference, readable=(old, new))
    )


def _named(text: str, names: Names) -> str:
    def beside(found: re.Match[str]) -> str:
        name = names.get(found[0])
        return f"{found[0]} ({name})" if name and f"{name} ({found[0]})" not in text else found[0]

    return _ID.sub(beside, text)


def _with_moves(text: str, images: Mapping[str, ImageName]) -> str:
    return _MOVE.sub(lambda found: _move(found[1], found[2], images), text)


def _move(old: str, new: str, images: Mapping[str, ImageName]) -> str:
    return (images[old].move_to(images[new]) if {old, new} <= images.keys() else "") or f"{old} -> {new}"


def _headline(change: Change, pool: PoolPlan, images: Mapping[str, ImageName]) -> str:
    moves = {each.field: (each.old, each.new) for each in change.differences if each.old and each.new}
    if change.verb == "replace" and change.subject == "group":
        moves |= _from_group_to_group(pool)
    if "ImageId" in moves:
        return _move(*moves["ImageId"], images)
    fields = {"kubernetesVersion": "Kubernetes", "amiType": "image", "release": "release"}
    return next((f"{word} {' -> '.join(moves[key])}" for key, word in fields.items() if key in moves), "")


def _from_group_to_group(pool: PoolPlan) -> dict[str, tuple[str, str]]:
    """A node group may be replaced for another reason, and its successor have a later image all the same."""
    groups = pool.cost_basis.state.groups if pool.cost_basis else ()
    if not (image := next((each.eks_image for each in groups if each.eks_image), None)):
        return {}
    old = {"kubernetesVersion": image.version, "release": image.release}
    created = (each for change in pool.changes if change.verb == "create" for each in change.differences)
    return {
        each.field: (old[each.field], each.new)
        for each in created
        if each.field in old and each.new and each.new != old[each.field]
    }
