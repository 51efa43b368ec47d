"""What a pool that goes first has proved, as a pool that comes after it sees that."""

from collections.abc import Sequence
from functools import cached_property

from nodeyard.model.disruption import Deferral
from nodeyard.model.resources import Version
from nodeyard.model.words import moment
from nodeyard.planning.disruption.across_pools import reach, wellness
from nodeyard.planning.draft import Draft
from nodeyard.planning.pools.drivers import drivers_of
from nodeyard.planning.resolve import eligible, images
from nodeyard.planning.resolve.desired import Desired, resolve
from nodeyard.spec import Pool
from nodeyard.state.soak import Soak
from nodeyard.template import releases
from nodeyard.template.releases import Release


class Earlier:
    """Any method may raise what reading that pool, or resolving its spec, raises."""

    def __init__(self, draft: Draft, pool: Pool, later: Desired) -> None:
        self._draft = Draft(draft.cluster, pool.name, draft.snapshot, draft.options)
        self._pool = pool
        self._later = later
        self._soak = later.pool.spec.rollout.soak
        self._drivers = drivers_of(self._draft, pool)

    @cached_property
    def _desired(self) -> Desired:
        return resolve(self._draft, self._pool, images.running(self._draft))

    @cached_property
    def _record(self) -> Soak:
        return wellness.derive(self._draft, self._pool, self._drivers)

    @cached_property
    def wanted_release(self) -> Release | None:
        return eligible.release_of(self._draft, self._pool, self._desired.main.image)

    def takes(self, release: Release, *, upgrading: bool) -> bool:
        """Whether this release, or whichever comes in its place, reaches the pool.

        `upgrading` says that the later pool moves to another Kubernetes version.
        """
        draft, pool = self._draft, self._pool
        if not reach.share_releases(pool, self._later.pool):
            return False
        if upgrading and self._desired.main.image.k8s != self._later.main.image.k8s:
            return False
        follows = upgrading or draft.options.upgrade_images or releases.follows_latest(pool)
        if follows and not (releases.is_pinned(pool) or releases.is_pinned(self._later.pool)):
            return True
        # A pool that was pinned again after it had tried the release has not stopped going first.
        tried = (each.stamp for each in reach.versions_of(draft) if each.stamp)
        return release in (self.wanted_release, *(eligible.release_of(draft, pool, each) for each in tried))

    def soaked_releases(self, *, upgrading: bool) -> set[str]:
        if self._why_no_proof() or (upgrading and not self._is_upgraded()):
            return set()
        lasted: dict[str, float] = dict(self._record.passed_releases)
        if self._record.since:
            lasted[self._record.release] = max(self._lasted(), lasted.get(self._record.release, 0))
        named = {name for name, seconds in lasted.items() if seconds >= self._soak.seconds}
        return {name for name in named if not releases.skips(self._pool, name)}

    def awaiting_release(self, release: Release, *, upgrading: bool) -> Deferral:
        is_on_it = self._record.release == release.name and (not upgrading or self._is_upgraded())
        if releases.skips(self._pool, release.name):
            return self._deferral(why="its ami.skip names that release")
        return self._deferral(self._record.since if is_on_it else None)

    def awaiting_edit(self, edit: reach.Edit, old: Sequence[Version]) -> Deferral | None:
        """`edit` is what the later pool's nodes would go through, and `old` are their versions."""
        if not edit or not (common := edit & reach.edits_so_far(self._draft, self._desired, old)):
            return None
        record, wanted = self._record, self._desired.main
        versions = {each.stamp.fp: each for each in reach.versions_of(self._draft) if each.stamp}

        def has_it(fingerprint: str) -> bool:
            return fingerprint in versions and not common & reach.edit_of(versions[fingerprint], wanted)

        if not has_it(record.fp):
            return self._deferral()
        proved_before = has_it(record.before) and record.before_lasted >= self._soak.seconds
        if proved_before and not (record.stopped or self._why_no_proof()):
            return None
        return self._unless_soaked(record.since)

    def awaiting_settings(self, changing: set[str]) -> Deferral | None:
        """`changing` are the settings that the later pool's nodes do not meet."""
        if not changing:
            return None
        own, later = reach.settings(self._desired), reach.settings(self._later)
        if not (common := {name for name in changing if own[name] == later[name]}):
            return None
        if common & reach.settings_behind(self._desired, self._drivers):
            return self._deferral()
        launched = (each.instance.launched_at for each in wellness.serving(self._draft, self._drivers))
        return self._unless_soaked(self._record.since and max(self._record.since, min(launched, default=0)))

    def _is_upgraded(self) -> bool:
        """A release has the same name for every Kubernetes version, so that has to match too."""
        return self._record.k8s in ("", self._later.main.image.k8s)

    def _lasted(self) -> float:
        return self._draft.now - self._record.since

    def _why_no_proof(self) -> str | None:
        """Why nothing that it runs or has run counts for now."""
        members, own = wellness.serving(self._draft, self._drivers), self._draft.state_template
        if self._draft.unchecked:
            return "its Nodes cannot be read"
        if not members:
            return "it has no nodes, and an empty pool proves nothing"
        if own and own.stored.hold and not own.stored.hold.after_canary:
            return "it was rolled back"
        return None if any(each.ready for each in members) else "none of its nodes is Ready"

    def _unless_soaked(self, since: float) -> Deferral | None:
        soaked = since and self._draft.now >= since + self._soak.seconds and not self._why_no_proof()
        return None if soaked else self._deferral(since)

    def _deferral(self, since: float | None = None, why: str | None = None) -> Deferral:
        """`since` is None if the pool does not run the change yet, and 0 if it is not well on it."""
        goal = f"once pool {self._pool.name} has been well on it"
        goal += f" for {self._soak}" if self._soak.seconds else ""
        why = why or self._why_no_proof()
        if since and not why:
            until = since + self._soak.seconds
            return Deferral(f"{goal} (at {moment(until)}, if it stays well)", until)
        own = self._draft.state_template
        if since is not None:
            why = why or "some of its nodes are not Ready, so the soak starts again when they are"
        elif own and (own.stored.hold or own.stored.failed):
            why = why or "its last rollout failed"
        return Deferral(f"{goal} ({why or 'it has yet to take it'})")
