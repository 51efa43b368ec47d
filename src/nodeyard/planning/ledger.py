"""How many machines a pool has, when EC2's listing may be minutes behind.

The ledger counts machines that were launched and have not been seen to die. Any of them that the listing
lacks are taken to exist, for a while, so "not listed yet" is never read as "launch another".
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

from nodeyard.model import tags
from nodeyard.model.records import Intent, Ledger
from nodeyard.model.resources import Instance, LaunchTemplate
from nodeyard.planning.draft import Draft

NEW_MACHINE_GRACE = 900  # how long after a launch its machines may be missing from the listing
KNOWN_MACHINE_GRACE = 60  # how long any other machine may be
_ID_END = 4
_MOST_IDS = 36  # as many as fit in the tag


def book(draft: Draft) -> LaunchTemplate | None:
    """The template whose tags hold the pool's state."""
    return draft.state.template(tags.resource_name(draft.cluster.name, draft.name))


def stored(draft: Draft) -> Ledger:
    own = book(draft)
    if own is None:
        return Ledger()
    read = Ledger.decode(own.tags.get(tags.LEDGER)) or Ledger()
    written = draft.snapshot.ledgers.get(own.id, read)
    return written if written.seq > read.seq else read


def unsettled(draft: Draft) -> Intent | None:
    """A launch that may or may not have happened."""
    own = book(draft)
    intent = own and Intent.decode(own.tags.get(tags.INTENT))
    return intent if intent and intent.seq > stored(draft).seq else None


def unlisted(ledger: Ledger, instances: Sequence[Instance]) -> int:
    dead = [instance.id[-_ID_END:] for instance in instances if instance.dead]
    died = len(dead) - ledger.dead  # too few if older ones have left the listing, which only makes us wait
    if len(ledger.ids) == ledger.dead * _ID_END:
        known = {ledger.ids[start : start + _ID_END] for start in range(0, len(ledger.ids), _ID_END)}
        died = max(died, sum(end not in known for end in dead))
    return max(0, ledger.expected - (len(instances) - len(dead)) - max(0, died))


def still_expected(draft: Draft, ledger: Ledger, missing: int) -> int:
    """How many of the unlisted machines are still taken to exist."""
    if not missing:
        return 0
    patient = draft.timer("unlisted") < KNOWN_MACHINE_GRACE or draft.now - ledger.launched < NEW_MACHINE_GRACE
    return missing if patient else 0


def rebased(
    ledger: Ledger, instances: Sequence[Instance], expected_too: int, removed: Collection[str] = ()
) -> Ledger:
    """The ledger as it should read now."""
    dead = sorted(each.id[-_ID_END:] for each in instances if each.dead or each.id in removed)
    ids = "".join(dead) if len(dead) <= _MOST_IDS else ""
    return replace(ledger, expected=len(instances) - len(dead) + expected_too, dead=len(dead), ids=ids)
