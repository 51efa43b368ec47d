"""Launching machines: the walk down a fallback list, with each launch made exactly once."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial

from nodeyard.aws import failures
from nodeyard.aws.client import Aws, Json
from nodeyard.clock import Clock
from nodeyard.engine.shortages import Shortages, describe
from nodeyard.errors import AccessDenied, AwsError, CredentialsError, NoCapacity, QuotaExceeded, RetryLater
from nodeyard.model import operations
from nodeyard.model.actions import Call, Candidate, FallbackLaunch, Fleets, ForPods, Launch, Successors
from nodeyard.model.facts import Subnet
from nodeyard.model.resources import Instance, TemplateRef
from nodeyard.model.shortages import Shortage
from nodeyard.model.words import count, some
from nodeyard.planning.pools.machines import launches
from nodeyard.state.records import Intent, PassedOver
from nodeyard.state.stored import Stored

Say = Callable[[str, str], None]
"""Reports a text, with its milestone or none."""


@dataclass(frozen=True)
class _Failure:
    error: AwsError
    instance_type: str
    subnet_id: str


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
        # The shared memory of shortages expires, and a slow launch must not try the same place twice.
        self._refused: dict[Candidate, dict[str, Shortage]] = {}
        self._told: set[tuple[Candidate, str]] = set()
        self._used: set[Candidate] = set()
        self._zones = launch.placement.zones
        self._short_zones: set[str] = set()
        self._saved = launch.ledger
        self.ledger = launch.ledger

    def run(self) -> None:
        method = self._launch.method
        with self._shortages.lock:
            if isinstance(method, FallbackLaunch):
                self._walk(method)
            elif isinstance(method, Successors):
                self._successors(method)
            elif isinstance(method, ForPods):
                self._for_pods(method)
            elif isinstance(method, Fleets):
                self._fleets(method)
            else:
                self._replay(method)

    def _avoid(self, lost: Iterable[Instance]) -> None:
        for each in lost:
            self._shortages.avoid(
                each.type, each.zone, spot=each.spot, why=each.state_reason.partition(":")[0]
            )

    def _successors(self, successors: Successors) -> None:
        short = None
        for walk in successors.walks:
            try:
                self._walk(walk)
            except NoCapacity as error:
                short = short or error
        if short:
            raise short

    def _for_pods(self, wanted: ForPods) -> None:
        """Finding no capacity is no failure, since the next pass offers the pods to the other pools."""

        def is_open(candidate: Candidate, zone: str) -> bool:
            return bool(self._open_subnets(candidate, zone))

        self._avoid(wanted.lost)
        while wanted.machines:
            alike: dict[tuple[Candidate, str], list[int]] = {}
            for index, each in enumerate(wanted.machines):
                alike.setdefault((each.candidate, each.zone), []).append(index)
            launched = [
                index for place, indexes in alike.items() for index in self._some_of(wanted, indexes, *place)
            ]
            if len(launched) == len(wanted.machines):
                break
            self._save()  # A repack takes a while, and until this the last launch passes for unsettled.
            wanted = wanted.repack(launched, is_open)
        self._save()

    def _some_of(self, wanted: ForPods, indexes: list[int], candidate: Candidate, zone: str) -> list[int]:
        """Launches these machines, which are alike, and returns those that could be had."""
        done = 0
        while done < len(indexes) and (subnet := self._open_subnets(candidate, zone).get(zone)):
            done += self._attempt(_intent(candidate, subnet.id, len(indexes) - done))
        if pods := [pod for index in indexes[:done] for pod in wanted.machines[index].pods]:
            why = f"{count(len(pods), 'pending pod')}: {some(pods, 3)}"
            self._say(f"launched {done} x {candidate} in {zone} for {why}", "ScaledUp")
            if candidate.entry:
                self._say(f"{candidate} is from entry {candidate.entry + 1}", "FellBack")
        if done < len(indexes):
            refused = (
                why for each, why in self._refused.get(candidate, {}).items() if self._zone_of(each) == zone
            )
            self._say(f"no {'more ' * bool(done)}{candidate}: {describe(refused)}", "")
        return indexes[:done]

    def _zone_of(self, subnet_id: str) -> str:
        return next(each.zone for each in self._launch.subnets if each.id == subnet_id)

    def _walk(self, walk: FallbackLaunch) -> None:
        self._avoid(walk.lost)
        per_zone = Counter(walk.per_zone)
        left = self._place(walk.count, lambda number, zone: self._walk_in(walk, number, zone, per_zone))
        if walk.optional and left == walk.count:
            self.ledger = replace(self.ledger, returning=0)
            better = "cheaper type" if walk.succeeds else "preferred entry"
            self._say(f"no {better} has capacity, so the machines stay as they are", "")
        codes = {str(each): {why.code for why in found.values()} for each, found in self._refused.items()}
        if walk.optional or self.ledger != self._saved:
            self._write(Stored(passed_over=PassedOver(errors=codes) if codes else None))
        if left and not walk.optional:
            tried = {f"{entry}. {each}": each for entry, each in _numbered(walk)}
            raise self._exhausted(f"no entry could launch {left} of {count(walk.count, 'machine')}", tried)

    def _walk_in(self, walk: FallbackLaunch, number: int, only: str | None, per_zone: Counter[str]) -> int:
        left = number
        for entry, candidate in _numbered(walk):
            # A partial result does not say why. Asking for the rest does: it may be a quota.
            while left and (subnets := self._open_subnets(candidate, only, self._spent_quota(candidate))):
                zone, share = next(iter(launches.spread(left, per_zone, sorted(subnets)).items()))
                intent = _intent(candidate, subnets[zone].id, share)
                launched = self._attempt(
                    replace(intent, succeeds=walk.succeeds.encode() if walk.succeeds else "")
                )
                left -= launched
                per_zone[zone] += launched
                if launched:
                    self._say_refusals(candidate)
                    self._used.add(candidate)
                    text = f"launched {launched} x {candidate} in {zone} (entry {entry})"
                    self._say(text, "FellBack" if entry > 1 and not walk.optional else "")
            self._say_refusals(candidate)
        return number - left

    def _say_refusals(self, candidate: Candidate) -> None:
        """Each is said once, and before the launch that it leads to."""
        refused = self._refused.get(candidate, {})
        if untold := [why for subnet, why in refused.items() if (candidate, subnet) not in self._told]:
            self._told.update((candidate, subnet) for subnet in refused)
            self._say(f"no {'more ' * (candidate in self._used)}{candidate}: {describe(untold)}", "")

    def _fleets(self, fleets: Fleets) -> None:
        left = 0
        tried: dict[str, Candidate] = {}
        for spot, wanted in ((False, fleets.on_demand), (True, fleets.spot)):
            price = fleets.max_price if spot else ""
            candidates = [replace(each, spot=spot, max_price=price) for each in fleets.candidates]
            short = self._place(wanted, partial(self._fleets_in, candidates))
            if launched := wanted - short:
                self._say(f"launched {count(launched, 'spot machine' if spot else 'on-demand machine')}", "")
            if short:
                left += short
                tried |= {str(each): each for each in candidates}
        self._save()
        if left:
            total = count(fleets.on_demand + fleets.spot, "machine")
            raise self._exhausted(f"the fleet could not launch {left} of {total}", tried)

    def _fleets_in(self, candidates: list[Candidate], number: int, only: str | None) -> int:
        """An intent names one template, so each architecture has a fleet of its own, the cheapest first."""
        left = number
        for source in dict.fromkeys(each.template for each in candidates):
            left -= self._fleet_in([each for each in candidates if each.template == source], left, only)
        return number - left

    def _fleet_in(self, candidates: list[Candidate], number: int, only: str | None) -> int:
        """EC2 refuses two subnets of one zone in a fleet, so a zone's next subnet takes another fleet."""
        left, tried = number, set[str]()
        while left:
            per_zone = {
                zone: it for each in candidates for zone, it in self._open_subnets(each, only).items()
            }
            if not (fresh := {each.id for each in per_zone.values()} - tried):
                break
            tried |= fresh
            intent = replace(_intent(candidates[0], per_zone[only].id if only else "", left), type="")
            # EC2 may as well try the zones that were short a moment ago.
            chosen = {each.zone: each for each in self._launch.subnets} | per_zone
            if not only and len(chosen) < len(self._launch.subnets):
                intent = intent.keeping_to(each.id for each in chosen.values())
            left -= self._attempt(intent)
        return number - left

    def _place(self, number: int, launch: Callable[[int, str | None], int]) -> int:
        """Launch in the next zones of the placement, and the rest anywhere. Returns how many are lacking."""
        zones, self._zones = self._zones[:number], self._zones[number:]
        anywhere, lacking = number - len(zones), 0
        for zone, wanted in Counter(zones).items():
            short = wanted - launch(wanted, zone)
            if short and zone in self._launch.placement.pinned:
                self._short_zones.add(zone)
                lacking += short
            else:
                anywhere += short
        return lacking + (anywhere - launch(anywhere, None) if anywhere else 0)

    def _replay(self, intent: Intent) -> None:
        """A refusal is ignored here, since the next pass launches what the spec asks for now."""
        launched, _ = self._send(intent, replay=True)
        self._save()
        self._say(f"settled an earlier launch: it made {count(launched, 'machine')}", "")

    def _spent_quota(self, candidate: Candidate) -> Shortage | None:
        """Once a quota is used up, the later entries of that market are skipped."""
        earlier = (found for each, found in self._refused.items() if each.spot == candidate.spot)
        return next((why for found in earlier for why in found.values() if why.quota), None)

    def _open_subnets(
        self, candidate: Candidate, only: str | None, everywhere: Shortage | None = None
    ) -> dict[str, Subnet]:
        """In each zone, the roomiest subnet that is worth a try. `only` keeps to one zone."""
        found = {}
        subnets = (
            each
            for each in self._launch.subnets
            if only in (None, each.zone) and (candidate.zones is None or each.zone in candidate.zones)
        )
        for subnet in sorted(subnets, key=lambda each: (each.free_addresses, each.id)):
            known = self._refused.get(candidate, {}).get(subnet.id)
            if why := known or self._shortages.why_not(candidate, subnet) or everywhere:
                self._refused.setdefault(candidate, {})[subnet.id] = why
            else:
                found[subnet.zone] = subnet
        return found

    def _attempt(self, intent: Intent) -> int:
        """Returns how many were launched. It raises for any refusal that is not a shortage."""
        intent = replace(intent, seq=self.ledger.seq + 1, at=int(self._clock.now()))
        self._write(Stored(intent=intent))
        launched, fatal = self._send(intent)
        if fatal:
            self._shortages.note_refusal(self._launch.state_template_id, fatal)
            self._save()
            raise fatal
        return launched

    def _send(self, intent: Intent, *, replay: bool = False) -> tuple[int, AwsError | None]:
        """Make a recorded launch and settle it. If this raises, a later pass replays it."""
        call = launches.request(self._launch, intent)
        try:
            launched, failed = _outcome(intent, self._aws.send(call, self._check))
            if replay:
                failed = []  # A fleet repeats its first reply, and the shortages in that may be over.
        except (RetryLater, CredentialsError):
            raise
        except AwsError as error:
            if replay and isinstance(error, AccessDenied):
                raise  # A denial says nothing about the outcome of the first attempt.
            # The token was used for another launch, and the listing will show what that made.
            spent = error.code == "IdempotentParameterMismatch"
            launched, failed = (intent.count, []) if spent else (0, self._everywhere(intent, error))
        self.ledger = self.ledger.after(intent, launched, self._clock.now())
        return launched, self._learn(intent, failed, short=launched < intent.count)

    def _everywhere(self, intent: Intent, error: AwsError) -> list[_Failure]:
        """A refusal of the whole call holds for everything that the call asked for."""
        if intent.type:
            return [_Failure(error, intent.type, intent.subnet)]
        return [
            _Failure(error, each["InstanceType"], each["SubnetId"])
            for each in launches.fleet_overrides(self._launch, intent)
        ]

    def _learn(self, intent: Intent, failed: list[_Failure], *, short: bool) -> AwsError | None:
        """Remember the shortages, and return any other error that left the launch short."""
        subnets, fatal = {subnet.id: subnet for subnet in self._launch.subnets}, None
        source = TemplateRef(intent.template, str(intent.version))
        for each in failed:
            if not isinstance(each.error, NoCapacity | QuotaExceeded):
                fatal = fatal or each.error
            elif subnet := subnets.get(each.subnet_id):
                candidate = Candidate(each.instance_type, intent.spot, intent.price, source)
                why = self._shortages.note(candidate, subnet, each.error)
                self._refused.setdefault(candidate, {})[subnet.id] = why
        return fatal if short else None

    def _save(self) -> None:
        if self.ledger != self._saved:
            self._write(Stored())

    def _write(self, more: Stored) -> None:
        """One call settles the last launch and records the next."""
        call = Call.to_store([self._launch.state_template_id], replace(more, ledger=self.ledger))
        self._aws.send(call, self._check)
        self._saved = self.ledger

    def _exhausted(self, what: str, tried: dict[str, Candidate]) -> NoCapacity:
        found = {name: list(self._refused.get(each, {}).values()) for name, each in tried.items()}
        lines = [f"  {name}: {describe(each) or 'EC2 gives no reason'}" for name, each in found.items()]
        quota = all(any(why.quota for why in each) for each in found.values())
        if self._short_zones:
            what += f" in {some(sorted(self._short_zones))}, where pods have volumes"
        return NoCapacity("\n".join([f"{what}:", *lines]), reason="QuotaExceeded" if quota else "")


def _numbered(walk: FallbackLaunch) -> list[tuple[int, Candidate]]:
    """Each candidate, with the number that the user knows its entry by."""
    return [
        ((index if each.entry is None else each.entry) + 1, each)
        for index, each in enumerate(walk.candidates)
    ]


def _intent(candidate: Candidate, subnet_id: str, number: int) -> Intent:
    return Intent(
        template=candidate.template.id,
        version=candidate.template.number or 0,
        type=candidate.instance_type,
        subnet=subnet_id,
        count=number,
        spot=candidate.spot,
        price=candidate.max_price,
    )


def _outcome(intent: Intent, reply: Json) -> tuple[int, list[_Failure]]:
    """A fleet reports its failures, even denials, inside a successful reply."""
    if intent.type:
        return len(reply["Instances"]), []
    failed = []
    for each in reply.get("Errors", ()):
        error = failures.from_response(
            operations.CREATE_FLEET, each["ErrorCode"], each.get("ErrorMessage", "")
        )
        override = each.get("LaunchTemplateAndOverrides", {}).get("Overrides", {})
        failed.append(_Failure(error, override.get("InstanceType", ""), override.get("SubnetId", "")))
    return sum(len(each["InstanceIds"]) for each in reply.get("Instances", ())), failed
