"""Looking at one pool's launch templates: what would be rendered, and what has been."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from nodeyard.engine.reconciler import Reconciler
from nodeyard.errors import Problem, SpecError
from nodeyard.model.plan import Difference, Options
from nodeyard.model.questions import VersionsOf
from nodeyard.model.resources import Group, TemplateRef, Version
from nodeyard.planning import differences, names
from nodeyard.planning.draft import Draft
from nodeyard.planning.launch_template import holds
from nodeyard.planning.pool import desired_state
from nodeyard.planning.resolve.desired import Desired
from nodeyard.spec import Pool
from nodeyard.state.records import Stamp

Result = TypeVar("Result")


@dataclass(frozen=True)
class HistoryEntry:
    template: str
    version: Version
    in_use: bool  # New nodes are launched from it.
    nodes: int
    release: str  # Of its image, if that is a published one.
    differences: tuple[Difference, ...]  # From the version before it that still exists.


def desired(reconciler: Reconciler, pool: Pool, options: Options) -> Desired:
    return inspect(reconciler, pool, options, lambda draft: desired_state(draft, pool))


def history(reconciler: Reconciler, pool: Pool) -> list[HistoryEntry]:
    return inspect(reconciler, pool, Options(), lambda draft: _history(draft, pool))


def previous_version(reconciler: Reconciler, pool: Pool) -> int:
    """The last version, before the one in use, whose nodes were different."""
    entries = history(reconciler, pool)
    current = next((each.version for each in reversed(entries) if each.in_use), None)
    for entry in reversed(entries):
        version = entry.version
        earlier = current and version.template_id == current.template_id and version.number < current.number
        if (
            earlier
            and current
            and version.stamp
            and (not current.stamp or _run_of(version.stamp) != _run_of(current.stamp))
        ):
            return version.number
    raise SpecError(
        Problem(f"pool {pool.name} has no earlier version to go back to", "--to", "see `nodeyard history`")
    )


def _run_of(stamp: Stamp) -> tuple[str, str]:
    """What a version's nodes run. A release that EKS supplies is added, since no fingerprint has it."""
    return stamp.fp, "" if stamp.image else stamp.release


def _version_of(draft: Draft, group: Group) -> TemplateRef | None:
    """A node group keeps its version when it takes a release, so the one that records both stands for it."""
    named = draft.version_at(group.template) if group.eks_image else None
    if not (group.eks_image and named and named.stamp):
        return group.template
    runs = named.stamp.fp, group.eks_image.release
    versions = (named, *reversed(draft.ask(VersionsOf(named.template_id))))
    return next((each.ref for each in versions if each.stamp and _run_of(each.stamp) == runs), named.ref)


def inspect(reconciler: Reconciler, pool: Pool, options: Options, read: Callable[[Draft], Result]) -> Result:
    snapshot = reconciler.observer.snapshot(reconciler.with_earlier(pool.names))
    return reconciler.observer.evaluate(
        snapshot, lambda known: read(Draft(reconciler.cluster, pool.name, known, options))
    )[0]


def _history(draft: Draft, pool: Pool) -> list[HistoryEntry]:
    state, entries = draft.state, []
    pointed_at = {_version_of(draft, group): group for group in state.groups}
    launched = [each.template for each in state.single if not each.dead]
    launched += [
        _version_of(draft, group) if group.eks_image else group.source_of(each)
        for group in state.groups
        for each in group.live
    ]
    for own in state.templates:
        hold = holds.stored(draft).get(own.name)
        before: Version | None = None
        for version in draft.ask(VersionsOf(own.id)):
            before = before or version
            # What the spec now keeps out of sight may once have been written inline.
            secret = before.secret or version.secret or pool.node.bootstrap.user_data_from is not None
            fields = differences.in_launch_data(before.data, version.data, secret=secret)
            found = names.in_differences(fields, draft.snapshot)
            in_use = (
                version.ref in pointed_at
                if state.groups
                else version.number == (hold.version if hold else own.default)
            )
            release = version.stamp.release if version.stamp else ""
            if (group := pointed_at.get(version.ref)) and group.eks_image:
                release = group.eks_image.release
            entries.append(
                HistoryEntry(own.name, version, in_use, launched.count(version.ref), release, found)
            )
            before = version
    return entries
