"""How long a pool has been well on what it runs, for the pools that come after it.

Its nodes say most of that. A tag adds what they cannot: when the soak began, once scaling or an interruption
has replaced them; an illness whose node is gone; and the releases that passed before this one.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from nodeyard import template
from nodeyard.model.questions import ImageWithId
from nodeyard.planning import members as membership
from nodeyard.planning import tagging
from nodeyard.planning.disruption.across_pools.spread import stamp_of
from nodeyard.planning.draft import Draft
from nodeyard.planning.members import Member
from nodeyard.planning.pools.base import Driver
from nodeyard.planning.resolve import eligible, images
from nodeyard.spec import Pool
from nodeyard.state.records import ImageChoice
from nodeyard.state.soak import Run, Soak
from nodeyard.state.stored import Stored
from nodeyard.template.releases import Release


def serving(draft: Draft, drivers: Sequence[Driver[Any]]) -> list[Member]:
    """The members that show what the pool runs. One that is scaled away or interrupted does not."""
    members = (each for driver in drivers for each in membership.of(draft, driver.group))
    return [
        each
        for each in members
        if each.instance.listed
        and each.instance.state in ("pending", "running")
        and not each.marked_for_removal
    ]


def derive(draft: Draft, pool: Pool, drivers: Sequence[Driver[Any]]) -> Soak:
    """The stored record, brought up to date. So a plan that cannot write it comes to the same verdict."""
    soak, members = _stored(draft), serving(draft, drivers)
    # While EKS replaces nodes, neither their versions nor their readiness mean what they otherwise do.
    if not members or draft.unchecked or any(driver.is_resized_by_aws for driver in drivers):
        return soak
    draft.snapshot.need(*(ImageWithId(each.instance.image_id) for each in members))
    runs = {each.id: _run_of(draft, each) for each in members}
    if len(found := set(runs.values())) == 1 and soak.run not in found:
        soak = _after(draft, pool, soak, found.pop(), min(each.instance.launched_at for each in members))
    # During a rollout the record goes on for the old nodes, since the new ones may yet be backed out.
    if not (members := [each for each in members if runs[each.id] == soak.run]):
        return soak.stopped_at(draft.now)

    timeout = pool.spec.rollout.ready_timeout.seconds
    settled = max(soak.since, draft.now - timeout)
    if any(not _is_well(each) and each.instance.launched_at <= settled for each in members):
        return soak.stopped_at(draft.now).without([soak.release])
    if soak.since:
        recovered = (at for each in members if (at := _ready_at(each)) > each.instance.launched_at + timeout)
        since = int(min(max(recovered, default=0), draft.now))
        return replace(soak, since=since).without([soak.release]) if since > soak.since else soak
    if not any(each.ready for each in members):
        return soak
    newest = min(max(map(_ready_at, members)), draft.now)
    return replace(soak, since=int(newest if newest >= soak.stopped else draft.now), stopped=0)


def record(draft: Draft, pool: Pool, drivers: Sequence[Driver[Any]]) -> None:
    """Call it last, when the pool's size and the reason for a stall are known."""
    if not (own := draft.state_template) or not (pool.goes_first or own.stored.soak):
        return
    soak = derive(draft, pool, drivers)
    # A lone node that is interrupted leaves the pool empty for a moment, which does not count.
    if (draft.stalled or not draft.target) and not any(node.ready for node in draft.nodes):
        soak = soak.stopped_at(draft.now)
    if soak != _stored(draft):
        draft.resume_steps()
        change = draft.bookkeeping("soak", "record since when the pool is well")
        tagging.write(draft, change, own, Stored(soak=soak).encode())


def _stored(draft: Draft) -> Soak:
    return (draft.state_template and draft.state_template.stored.soak) or Soak()


def _is_well(member: Member) -> bool:
    return member.ready and not (member.node and member.node.problems)


def _ready_at(member: Member) -> float:
    return max(member.instance.launched_at, (member.node and member.node.ready_since) or 0)


def _run_of(draft: Draft, member: Member) -> Run:
    """A member's release, Kubernetes version and fingerprint."""
    image = draft.ask(ImageWithId(member.instance.image_id))
    stamp = stamp_of(draft, member.group.source_of(member.instance))
    if len(draft.state.templates) > 1:  # With a template for each architecture, the first stands for all.
        last = [each.stamp for own in draft.state.templates if (each := images.last_written(draft, own))]
        stamp = (last[0] or stamp) if any(each and each.fp == stamp.fp for each in last) else stamp
    if not image:
        return member.instance.image_id, "", stamp.fp
    return Release.of(image).name, template.image_kubernetes_version(image) or "", stamp.fp


def _after(draft: Draft, pool: Pool, soak: Soak, run: Run, began: float) -> Soak:
    """The record once all nodes run something else. It drops any release that the pool went back from."""

    def release(name: str) -> Release | None:
        choice = ImageChoice(image=name) if name.startswith("ami-") else ImageChoice(release=name)
        return eligible.release_of(draft, pool, choice)

    soak, now = soak.followed_by(run, at=began), release(run[0])
    return soak.without(
        [name for name in soak.passed_releases if not (now and (then := release(name)) and then <= now)]
    )
