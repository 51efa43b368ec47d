"""Launching machines: the walk down a fallback list, with each launch made exactly once."""

import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from nodeyard.aws import failures
from nodeyard.aws.client import Aws, Json
from nodeyard.clock import Clock
from nodeyard.errors import AccessDenied, AwsError, CredentialsError, NoCapacity, QuotaExceeded, RetryLater
from nodeyard.model import operations, tags
from nodeyard.model.actions import Candidate, Launch
from nodeyard.model.facts import Subnet
from nodeyard.model.records import Intent
from nodeyard.model.words import count
from nodeyard.planning import launches
from nodeyard.planning.tagging import as_list

SHORTAGE_SECONDS = 180

Say = Callable[[str, str], None]
"""Reports a text, with its milestone or none."""


class Shortages:
    """What EC2 has lately refused. It is shared by all the pools of an account and Region."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._until: dict[tuple[object, ...], tuple[float, str]] = {}
        self.lock = threading.Lock()  # one walk at a time, so that each learns from the last

    def note(self, candidate: Candidate, subnet: Subnet, error: AwsError) -> None:
        offering, market, place, price = _scopes(candidate, subnet)
        if isinstance(error, QuotaExceeded):
            self._note(market, f"over a quota ({error.code})")
        elif error.code == failures.SUBNET_FULL:
            self._note(place, f"{subnet.id} has no free addresses")
        else:
            self._note(
                price if error.code == "SpotMaxPriceTooLow" else offering, f"{error.code} in {subnet.zone}"
            )

    def avoid(
        self, instance_type: str, zone: str, *, spot: bool, why: str, seconds: float = SHORTAGE_SECONDS
    ) -> None:
        self._note(("offering", instance_type, zone, spot), why, seconds)

    def why_not(self, candidate: Candidate, subnet: Subnet) -> str | None:
        known = (self._until.get(scope) for scope in _scopes(candidate, subnet))
        return next((each[1] for each in known if each and each[0] > self._clock.now()), None)

    def _note(self, scope: tuple[object, ...], why: str, seconds: float = SHORTAGE_SECONDS) -> None:
        self._until[scope] = (self._clock.now() + seconds, why)


def _scopes(candidate: Candidate, subnet: Subnet) -> tuple[tuple[object, ...], ...]:
    offering = ("offering", candidate.instance_type, subnet.zone, candidate.spot)
    return offering, ("market", candidate.spot), ("subnet", subnet.id), (*offering, candidate.max_price)


class Launcher:
    """Carries out one Launch."""

    def __init__(
        self,
        aws: Aws,
        clock: Clock,
        shortages: Shortages,
        launch: Launch,
        check: Callable[[], None],
        say: Say,
    ) -> None:
        self._aws = aws
        self._clock = clock
        self._shortages = shortages
        self._launch = launch
        self._check = check
        self._say = say
        self._per_zone = Counter(launch.per_zone)
        self._saved = launch.ledger
        self.ledger = launch.ledger

    def run(self) -> None:
        launch = self._launch
        if launch.intent:
            launched, error = self._attempt(launch.intent, recorded=launch.replay)
            self._save()
            if launched:
                self._say(f"launched {count(launched, 'machine')}", "")
            if error and not launch.replay:
                raise NoCapacity(
                    f"the fleet launched {launched} of {launch.count}: {error}", reason=error.reason
                )
            return
        with self._shortages.lock:
            left = self._walk()
        self._save(always=launch.optional)
        if left and not launch.optional:
            raise self._exhausted(left)

    def _walk(self) -> int:
        left = self._launch.count
        for index, candidate in enumerate(self._launch.candidates):
            while left and (subnets := self._open_subnets(candidate)):
                for zone, share in launches.spread(left, self._per_zone, sorted(subnets)).items():
                    if not self._shortages.why_not(candidate, subnets[zone]):
                        left -= self._launch_in(index, candidate, subnets[zone], share)
        return left

    def _open_subnets(self, candidate: Candidate) -> dict[str, Subnet]:
        """In each zone, the roomiest subnet that is worth a try."""
        subnets = sorted(self._launch.subnets, key=lambda subnet: (subnet.free_addresses, subnet.id))
        return {subnet.zone: subnet for subnet in subnets if not self._shortages.why_not(candidate, subnet)}

    def _launch_in(self, index: int, candidate: Candidate, subnet: Subnet, number: int) -> int:
        intent = Intent(
            seq=self.ledger.seq + 1,
            template=candidate.template.id,
            version=candidate.template.number or 0,
            type=candidate.instance_type,
            subnet=subnet.id,
            count=number,
            spot=int(candidate.spot),
            price=candidate.max_price,
        )
        launched, error = self._attempt(intent)
        self._per_zone[subnet.zone] += launched
        if launched:
            self._say(
                f"launched {launched} x {candidate} in {subnet.zone} (entry {index + 1})",
                "FellBack" if index else "",
            )
        if error:
            self._shortages.note(candidate, subnet, error)
            self._say(f"no {candidate}: {self._shortages.why_not(candidate, subnet)}", "")
        return launched

    def _attempt(self, intent: Intent, *, recorded: bool = False) -> tuple[int, AwsError | None]:
        """How many were launched, and any shortage. If this raises unsettled, a later pass replays it."""
        self._check()
        if not recorded:
            self._write({tags.INTENT: intent.encode()})
        call = launches.request(self._launch, intent)
        launched, error = 0, None
        try:
            launched, error = _outcome(intent, self._aws.call(call.operation, **call.params))
        except RetryLater:
            raise
        except AwsError as refusal:
            if recorded and isinstance(refusal, AccessDenied | CredentialsError):
                raise  # refused at the door, which says nothing of the first attempt
            launched, error = (
                (intent.count, None) if refusal.code == "IdempotentParameterMismatch" else (0, refusal)
            )
        when = int(self._clock.now()) if launched else self.ledger.launched
        self.ledger = replace(
            self.ledger, seq=intent.seq, expected=self.ledger.expected + launched, launched=when
        )
        if error and not isinstance(error, NoCapacity | QuotaExceeded):
            self._save()
            raise error
        return launched, error

    def _save(self, *, always: bool = False) -> None:
        if always or self.ledger != self._saved:
            self._write({})

    def _write(self, more: tags.Tags) -> None:
        """One call settles the last launch and records the next."""
        written = {tags.LEDGER: self.ledger.encode(), **more}
        self._aws.call(operations.CREATE_TAGS, Resources=[self._launch.book], Tags=as_list(written))
        self._saved = self.ledger

    def _exhausted(self, left: int) -> NoCapacity:
        lines, quota = [f"no entry could launch the last {count(left, 'machine')}:"], True
        for index, candidate in enumerate(self._launch.candidates, 1):
            reasons = dict.fromkeys(
                self._shortages.why_not(candidate, subnet) or "" for subnet in self._launch.subnets
            )
            lines.append(f"  {index}. {candidate}: {'; '.join(sorted(filter(None, reasons)))}")
            quota = quota and all("quota" in reason for reason in reasons)
        return NoCapacity("\n".join(lines), reason="QuotaExceeded" if quota else "")


def _outcome(intent: Intent, reply: Json) -> tuple[int, AwsError | None]:
    if intent.type:
        launched = len(reply["Instances"])
        partly = NoCapacity("only some were launched", code="InsufficientInstanceCapacity")
        return launched, partly if launched < intent.count else None
    launched = sum(len(each["InstanceIds"]) for each in reply.get("Instances", ()))
    return launched, _fleet_error(reply) if launched < intent.count else None


def _fleet_error(reply: Json) -> AwsError:
    """A fleet reports its failures inside a 200, denials among them."""
    errors, places = [], []
    for each in reply.get("Errors", ()):
        error = failures.from_response(
            operations.CREATE_FLEET, each["ErrorCode"], each.get("ErrorMessage", "")
        )
        override = each.get("LaunchTemplateAndOverrides", {}).get("Overrides", {})
        errors.append(error)
        places.append(f"{override.get('InstanceType')} in {override.get('SubnetId')}: {error.code}")
    if fatal := next(
        (each for each in errors if not isinstance(each, NoCapacity | QuotaExceeded | RetryLater)), None
    ):
        return fatal
    quota = any(isinstance(each, QuotaExceeded) for each in errors)
    return (QuotaExceeded if quota else NoCapacity)(
        ("over a quota; " if quota else "") + ("; ".join(sorted(places)) or "no capacity")
    )
