"""Putting names beside the ids of a finished plan."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from nodeyard.aws import unmanaged
from nodeyard.aws.client import Aws
from nodeyard.engine.observer import Observer
from nodeyard.errors import AccessDenied, NodeyardError
from nodeyard.model.migration import MigrationPlan, Move
from nodeyard.model.plan import ClusterPlan
from nodeyard.planning.names import Names, ids_in, in_change, unnamed, with_names
from nodeyard.template.image_names import ImageName


def named(observer: Observer, plan: ClusterPlan) -> ClusterPlan:
    """Planning has read all but the old images, and a name that cannot be read is no error."""
    return observer.evaluate(observer.lasting_snapshot(), partial(with_names, plan))[0]


def named_migration(aws: Aws, plan: MigrationPlan) -> MigrationPlan:
    """Only its new templates have ids, and a template names no subnet."""
    ids, notices = ids_in(plan.changes), list(plan.notices)
    names: dict[str, str] = {}
    for prefix, read in (("ami-", _image_names), ("sg-", unmanaged.security_group_names)):
        try:
            names |= read(aws, [each for each in ids if each.startswith(prefix)])
        except NodeyardError as error:
            notices += [unnamed(str(error))] if isinstance(error, AccessDenied) else []
    moves = tuple(_named_move(each, names) for each in plan.moves)
    return replace(plan, moves=moves, notices=tuple(notices), names=names)


def _image_names(aws: Aws, ids: Iterable[str]) -> dict[str, str]:
    return {each.id: name for each in unmanaged.images(aws, ids) if (name := str(ImageName.of(each)))}


def _named_move(move: Move, names: Names) -> Move:
    if not (step := move.create):
        return move
    return replace(move, create=replace(step, change=in_change(step.change, names)))
