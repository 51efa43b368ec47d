"""How many machines a pool has, when EC2's listing may be minutes behind.

The ledger counts the machines that were launched and have not been seen to terminate. If the listing shows
fewer, nodeyard waits for the others for a while, so that "not listed yet" never means "launch another".
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

from nodeyard.model.memory import Timer
from nodeyard.model.resources import Instance
from nodeyard.planning.draft import Draft
from nodeyard.state.records import Intent, Ledger

NEW_MACHINE_GRACE = 900  # A new machine may be missing from the listing for this long.
KNOWN_MACHINE_GRACE = 60  # Any other machine may be missing for this long.
_REPLAY_WINDOW = 3600  # This is well within the life of a client token.


def stored(draft: Draft) -> Ledger:
    own = draft.state_template
    known = (own.stored.ledger, draft.snapshot.ledgers.get(own.id)) if own else ()
    # Machines with no ledger were launched before a detach, and the tokens of those launches are spent.
    opening = Ledger(seq=_newest(draft.state.single))
    return max(filter(None, known), key=lambda ledger: ledger.seq, default=opening)


def unsettled(draft: Draft) -> Intent | None:
    """A launch that may or may not have happened."""
    own = draft.state_template
    intent = own and own.stored.intent
    return intent if intent and intent.seq > stored(draft).seq else None


def may_replay(draft: Draft, intent: Intent) -> bool:
    """Once EC2 has forgotten a token, a replay is a second launch."""
    return draft.now < intent.at + _REPLAY_WINDOW


def assume_launched(draft: Draft, intent: Intent) -> Ledger:
    """Settle a launch that cannot be replayed: the listing will tell whether its machines exist."""
    return stored(draft).after(intent, intent.count, min(draft.now, intent.at + _REPLAY_WINDOW))


class MachineCount:
    """The ledger, compared with one listing."""

    def __init__(self, draft: Draft, instances: Sequence[Instance]) -> None:
        self.ledger = ledger = stored(draft)
        self._instances = instances
        dead = [each for each in instances if each.dead]
        exact = ledger.names_all_terminated

        self.died = [each for each in dead if exact and not ledger.knows_terminated(each.id)]
        """The machines that have terminated since the ledger was written, if it names them all."""

        # A count is too low once older machines have left the listing. That only makes us wait longer.
        deaths = len(self.died) if exact else max(0, len(dead) - ledger.dead)
        self.missing = max(0, ledger.expected - (len(instances) - len(dead)) - deaths)

        seen = sum(int(each.launched_at) > ledger.newest for each in instances)
        self._unseen = min(self.missing, max(0, ledger.new - seen))
        # Without exact deaths, only new machines get the long grace, or a busy pool would never catch up.
        recent = draft.now - ledger.launched < NEW_MACHINE_GRACE
        self.surely_lagging = (self.missing if exact else self._unseen) if recent else 0

        patient = self.missing and draft.timer(Timer.LISTING, self.missing) < KNOWN_MACHINE_GRACE
        self.awaited = self.missing if patient else self.surely_lagging
        """How many of the missing machines are still expected to be listed."""

    def rebased(self, removed: Collection[str] = ()) -> Ledger:
        """The ledger as it should read now."""
        dead = [each.id for each in self._instances if each.dead or each.id in removed]
        return replace(
            self.ledger.with_terminated(dead),
            expected=len(self._instances) - len(dead) + self.awaited,
            new=min(self._unseen, self.awaited),
            newest=max(self.ledger.newest, _newest(self._instances)),
        )


def _newest(instances: Sequence[Instance]) -> int:
    return int(max((each.launched_at for each in instances), default=0))
