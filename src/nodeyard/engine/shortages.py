"""The short memory of what EC2 could not launch, so that a shortage costs one call."""

from collections.abc import Iterable

from nodeyard.aws import failures
from nodeyard.clock import Clock
from nodeyard.errors import AwsError, QuotaExceeded
from nodeyard.model.actions import Candidate
from nodeyard.model.facts import Subnet
from nodeyard.model.shortages import KnownShortages, Scope, Scopes, Shortage
from nodeyard.model.words import some
from nodeyard.threads import Threads

SHORTAGE_SECONDS = 180


class Shortages:
    """What EC2 has lately refused. It is shared by all the pools of an account and Region."""

    def __init__(self, clock: Clock, threads: Threads) -> None:
        self._clock = clock
        self._until: dict[Scope, tuple[float, Shortage]] = {}
        self._refused: dict[str, tuple[float, str]] = {}
        self.lock = threads.lock()  # Launches take turns, so that each learns from the last.

    def note(self, candidate: Candidate, subnet: Subnet, error: AwsError) -> Shortage:
        quota, offering, place, price = Scopes.of(candidate, subnet)
        if isinstance(error, QuotaExceeded):
            scope, where = quota, ""
        elif error.code == failures.SUBNET_FULL:
            scope, where = place, subnet.id
        else:
            scope, where = price if error.code == "SpotMaxPriceTooLow" else offering, subnet.zone
        self._until[scope] = (self._clock.now() + SHORTAGE_SECONDS, Shortage(error.code, where))
        return self._until[scope][1]

    def avoid(self, instance_type: str, zone: str, *, spot: bool, why: str) -> None:
        """Note a shortage that did not come as a refused launch, such as an interruption."""
        self._until["offering", instance_type, zone, spot] = (
            self._clock.now() + SHORTAGE_SECONDS,
            Shortage(why, zone),
        )

    def note_refusal(self, state_template_id: str, error: AwsError) -> None:
        """A launch has failed, and not of a shortage. Other pools get the pending pods for a while."""
        self._refused[state_template_id] = (self._clock.now() + SHORTAGE_SECONDS, str(error))

    def known(self) -> KnownShortages:
        now = self._clock.now()
        return KnownShortages(
            {scope: why for scope, (until, why) in self._until.copy().items() if until > now},
            {key: why for key, (until, why) in self._refused.copy().items() if until > now},
        )

    def why_not(self, candidate: Candidate, subnet: Subnet) -> Shortage | None:
        known = (self._until.get(scope) for scope in Scopes.of(candidate, subnet))
        return next((each[1] for each in known if each and each[0] > self._clock.now()), None)


def describe(shortages: Iterable[Shortage]) -> str:
    places: dict[str, set[str]] = {}
    for each in shortages:
        places.setdefault(each.code, set()).add(each.where)
    return "; ".join(
        f"over a quota ({code})" if "" in where else f"{code} in {some(sorted(where), 6)}"
        for code, where in sorted(places.items())
    )
