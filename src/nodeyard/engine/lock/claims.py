"""Claims, each of which has one holder at a time.

A claim is taken by creating a launch template of a fixed name, which EC2 lets only one caller do. Its holder
renews it by tagging it, and starts a write only soon after a renewal. A rival deletes a claim that seems to
have lapsed, after which no renewal succeeds, and then waits for longer than a renewal is good for. So a
lagging listing or a wrong clock can cost a writer its claim, but does not let two write.
"""

import getpass
import logging
import math
import os
import socket
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from nodeyard.aws.claims import ClaimStore
from nodeyard.aws.client import Aws
from nodeyard.engine.environment import Environment
from nodeyard.errors import AccessDenied, AwsError, CredentialsError, NodeyardError, QuotaExceeded, RetryLater
from nodeyard.model.plan import Wait
from nodeyard.state.claims import Claim, Holder, template_name
from nodeyard.state.digest import digest
from nodeyard.state.tags import Tags

log = logging.getLogger(__name__)

# These are seconds. Writers of different releases rely on each other's.
_HEARTBEAT = 10
_RENEW_AFTER = 5  # A claim that is older is renewed before a write.
_GOOD_FOR = 10  # No write starts later than this after a renewal was sent.
_LAPSES_AFTER = 30
_HANDOVER = 15  # What this adds to _GOOD_FOR lets the last holder's writes arrive and be listed.

_POLL = 2
_POLL_A_RIVAL = 5  # It may be at work for hours, and each look costs a pass.


class ClaimLost(RetryLater):
    """Nothing was sent. The writer has to take the claim again, and plan afresh."""


@dataclass(eq=False)
class Held:
    """One unbroken hold on a claim."""

    subject: str
    template_id: str
    renewed_at: float
    usable_at: float


@dataclass(frozen=True)
class Unclaimable:
    """The account lets this writer make no claim, and no rival's is in sight."""

    subject: str
    why: str

    @property
    def warning(self) -> str:
        return f"{self.subject} is not claimed, so nothing keeps another run from changing it too: {self.why}"


Grant = Held | Unclaimable


class Claims:
    """One writer's claims in one cluster. Different subjects may be used from different threads."""

    def __init__(self, aws: Aws, environment: Environment, cluster: str) -> None:
        self._store = ClaimStore(aws, environment.clock, cluster)
        self._environment = environment
        self._clock = environment.clock
        self._cluster = cluster
        self._me = Holder(
            id=f"{environment.random.getrandbits(64):016x}",
            lease=digest(environment.lease, length=8) if environment.lease else "",
            name=environment.writer or _this_process(),
        )
        self._grants: dict[str, Grant] = {}
        self._contested: set[str] = set()  # Another writer has had these since this one first wanted them.
        self._first_seen: dict[str, tuple[Claim, float]] = {}  # By name: how it looks, and since when.
        self._listing: tuple[float, dict[str, Claim]] = (-math.inf, {})
        self._listing_lock = environment.threads.lock()
        self._renewing = environment.threads.lock()
        self._heartbeat_lock = environment.threads.lock()
        self._stop_heartbeat: Callable[[], None] | None = None

    def take(self, subject: str, user_tags: Tags) -> Grant | Wait:
        """Never waits. It gives the same grant for as long as that lasts."""
        found = self._grants.get(subject) or self._acquire(subject, user_tags)
        if isinstance(found, Held) and (left := found.usable_at - self._clock.now()) > 0:
            return Wait("the last holder's writes to show", min(left, _POLL))
        return found

    def has(self, subject: str) -> bool:
        return subject in self._grants

    def is_waiting(self) -> bool:
        return bool(self._contested)

    def check(self, grants: Collection[Grant], what: str) -> None:
        """Raises unless a write may start now."""
        held = [each for each in grants if isinstance(each, Held)]
        if any(self._age(each) > _RENEW_AFTER for each in held):
            try:
                self._renew()
            except (RetryLater, CredentialsError):
                raise
            except AwsError as error:  # It must not pass for AWS's refusal of the write itself.
                message = f"could not renew the claim on {what}: {error}"
                raise NodeyardError(message, reason=error.reason) from error
        if not grants or any(self._grants.get(each.subject) is not each for each in grants):
            raise ClaimLost(f"the claim on {what} has lapsed, and another writer may have taken it")
        if any(self._age(each) > _GOOD_FOR for each in held):
            raise RetryLater(f"AWS was too slow to renew the claim on {what}")

    def release(self, subject: str) -> None:
        """Never fails, since a claim that stays behind lapses."""
        grant = self._grants.pop(subject, None)
        if grant or subject in self._contested:
            self._contested.discard(subject)
            self._set_heartbeat()
        if isinstance(grant, Held):
            with _optional("delete a claim"):
                self._store.delete(grant.template_id)

    def sweep(
        self, concerns: Callable[[str], bool], deadline: float, tell: Callable[[str, Wait], None]
    ) -> None:
        """Deletes what killed writers have left. It must not run beside `take`.

        A writer whose claims all concern the caller is watched until it renews them, or they lapse.
        """
        with _optional("delete lapsed claims"):
            first = self._delete_lapsed()
            watched = _silent_holders(first, first, concerns)
            while watched and self._clock.now() + _POLL <= deadline:
                self._clock.sleep(_POLL)
                watched = _silent_holders(first, self._delete_lapsed(), concerns)
                for each in watched:
                    tell(each.subject, Wait(f"{each.name} to renew its claim, or for that to lapse", _POLL))

    def _delete_lapsed(self) -> list[Claim]:
        """Returns the others."""
        left = []
        for name, claim in sorted(self._store.list().items()):
            if self._is_void(claim) or self._has_lapsed(name, claim):
                self._store.delete(claim.template_id)
            else:
                left.append(claim)
        return left

    def _acquire(self, subject: str, user_tags: Tags) -> Grant | Wait:
        name = template_name(self._cluster, subject)
        claim = self._listed(name) if subject in self._contested else None
        if not claim:
            try:
                if held := self._create(name, subject, user_tags):
                    return held
            except (AccessDenied, QuotaExceeded) as error:
                # An account's own rules, or its quota, must not stop work that needs no new template.
                if not self._listed(name):
                    self._contested.discard(subject)
                    return self._grants.setdefault(subject, Unclaimable(subject, str(error)))
            claim = self._listed(name)
        if claim and claim.holder.id == self._me.id:  # A reply was lost. A renewal will show if it stands.
            return self._hold(subject, claim.template_id, -math.inf)
        if not (claim and self._is_void(claim)):
            self._contested.add(subject)
            if not (claim and self._has_lapsed(name, claim)):
                return _waiting_for(claim, subject)
        self._store.delete(claim.template_id)
        if held := self._create(name, subject, user_tags):
            return held
        self._contested.add(subject)
        return _waiting_for(None, subject)

    def _create(self, name: str, subject: str, user_tags: Tags) -> Held | None:
        sent_at = self._clock.now()
        template_id = self._store.create(name, replace(self._me, subject=subject), user_tags)
        return self._hold(subject, template_id, sent_at) if template_id else None

    def _hold(self, subject: str, template_id: str, renewed_at: float) -> Held:
        usable_at = self._clock.now() + _HANDOVER if subject in self._contested else -math.inf
        self._grants[subject] = held = Held(subject, template_id, renewed_at, usable_at)
        self._contested.discard(subject)
        self._set_heartbeat()
        return held

    def _is_void(self, claim: Claim) -> bool:
        """Whether nobody relies on it: it is this writer's own, or an earlier leader's on its Lease."""
        return claim.holder.id == self._me.id or bool(self._me.lease and claim.holder.lease == self._me.lease)

    def _has_lapsed(self, name: str, claim: Claim) -> bool:
        """It is also timed from when it was first seen, since its holder's clock may be ahead."""
        seen, since = self._first_seen.get(name, (None, 0.0))
        if claim != seen:
            self._first_seen[name] = (claim, since := self._clock.now())
        return self._clock.now() - min(claim.renewed_at, since) >= _LAPSES_AFTER

    def _listed(self, name: str) -> Claim | None:
        """All the subjects that wait share one listing."""
        with self._listing_lock:
            if abs(self._clock.now() - self._listing[0]) >= _POLL / 2:
                found = self._store.list()
                self._listing = (self._clock.now(), found)
            return self._listing[1].get(name)

    def _set_heartbeat(self) -> None:
        """It runs beside the work for as long as a claim is held, so that a slow call loses none."""
        with self._heartbeat_lock:
            holding = bool(self._held())
            if holding and not self._stop_heartbeat:
                self._stop_heartbeat = self._environment.threads.every(_HEARTBEAT, self._beat)
            elif self._stop_heartbeat and not holding:
                self._stop_heartbeat()
                self._stop_heartbeat = None

    def _beat(self) -> None:
        if self._environment.may_write():
            with _optional("renew claims"):
                self._renew()

    def _renew(self) -> None:
        """If any claim is due, all are renewed in one call. Only if that fails is each tried alone."""
        with self._renewing:
            held = self._held()
            if not any(self._age(each) > _RENEW_AFTER for each in held):
                return
            if len(held) > 1 and self._renew_together(held):
                return
            self._environment.threads.in_parallel(self._renew_alone, held)

    def _renew_alone(self, held: Held) -> None:
        def is_current() -> bool:
            return self._grants.get(held.subject) is held  # It may be released at any moment.

        if is_current() and not self._renew_together([held]) and is_current():
            self._contested.add(held.subject)
            self._grants.pop(held.subject, None)

    def _renew_together(self, held: Collection[Held]) -> bool:
        attempts: list[float] = []
        ids = [each.template_id for each in held]
        if renewed := self._store.renew(ids, lambda: attempts.append(self._clock.now())):
            for each in held:
                each.renewed_at = attempts[-1]
        return renewed

    def _held(self) -> list[Held]:
        return [each for each in list(self._grants.values()) if isinstance(each, Held)]

    def _age(self, held: Held) -> float:
        """A clock that has been set back makes a claim look old, not young."""
        return abs(self._clock.now() - held.renewed_at)


def _this_process() -> str:
    try:
        user = getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        user = "an unnamed user"
    return f"{user} on {socket.gethostname()} (process {os.getpid()})"


def _silent_holders(before: list[Claim], now: list[Claim], concerns: Callable[[str], bool]) -> list[Holder]:
    """One claim of each writer that has shown no sign of life, and holds only what concerns the caller."""
    ignored = {each.holder.id for each in now if each not in before or not concerns(each.holder.subject)}
    holders = {each.holder.id: each.holder for each in reversed(now) if each.holder.id not in ignored}
    return list(holders.values())


def _waiting_for(claim: Claim | None, subject: str) -> Wait:
    return Wait(f"{claim.holder.name if claim else 'another writer'}, which holds {subject}", _POLL_A_RIVAL)


@contextmanager
def _optional(what: str) -> Iterator[None]:
    try:
        yield
    except NodeyardError as error:
        log.debug("could not %s: %s", what, error)
