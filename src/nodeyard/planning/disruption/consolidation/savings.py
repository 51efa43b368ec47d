"""What giving a node back would save, and which cheaper nodes could take its pods."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice

from nodeyard.model.prices import HOURS_A_MONTH, PriceList
from nodeyard.model.questions import InstanceTypeNamed, WholeCluster
from nodeyard.model.words import money
from nodeyard.planning import prices
from nodeyard.planning.draft import Draft
from nodeyard.planning.members import Member
from nodeyard.planning.resolve.desired import Desired
from nodeyard.scheduling import pools
from nodeyard.scheduling.filters import refusal
from nodeyard.scheduling.offers import Offers, named
from nodeyard.scheduling.supply import Offer, Room
from nodeyard.scheduling.vacating import SpareRoom

LEAST_SAVING = 0.15  # Spot prices drift by less, and a smaller gain is not worth moving pods for.
_MOST_TRIALS = 30
_MOST_OFFERS = 5


class Savings:
    """Prices are read only once one is asked for."""

    def __init__(self, draft: Draft, desired: Desired, members: Sequence[Member]) -> None:
        self._draft = draft
        self._desired = desired
        self._members = members

    def need_prices(self) -> None:
        """Asking before a search saves making it again once they are read."""
        _ = self._prices

    def in_words(self, member: Member, successors: Sequence[Offer] = ()) -> str:
        """Of several possible successors, the dearest counts."""
        if (price := self._price(member)) is None:
            return f"saves one {member.instance.type}, whose price is not known"
        saving = (price - max((each.hourly for each in successors), default=0)) * HOURS_A_MONTH
        least = "at least " * (len({each.hourly for each in successors}) > 1)
        return f"saves {least}{money(saving, self._prices.currency)} a month"

    def cheaper(self, member: Member, spare: SpareRoom) -> list[Offer]:
        """Successors that would take the pods which fit nowhere else, best first."""
        if member.node is None or (price := self._price(member)) is None:
            return []
        name, entry, room = member.node.name, member.entry or 0, self.room(without=member)
        most = price * (1 - LEAST_SAVING)
        offers = [
            each
            for each in self._offers
            if each.hourly <= most and each.entry <= entry and not room.lacks(each)
        ]
        if not offers:
            return []
        left, needed = spare.left_over(name), Counter[str]()
        for shape, number in left.items():
            needed.update({resource: amount * number for resource, amount in shape.requests})

        def likely() -> Iterator[Offer]:
            for offer in sorted(offers, key=lambda each: (each.entry, each.hourly, each.zone != member.zone)):
                free = offer.node.free
                is_large_enough = all(free.get(resource, 0) >= amount for resource, amount in needed.items())
                if is_large_enough and not any(refusal(shape, offer.node) for shape in left):
                    yield offer

        tried = islice(likely(), _MOST_TRIALS)
        fitting = (each for each in tried if spare.can_vacate(name, named(each.node, "successor/")))
        return list(islice(fitting, _MOST_OFFERS))

    def room(self, without: Member | None = None) -> Room:
        """What `size.max` and the limits leave."""
        nodes, vcpus, memory = pools.room_when_empty(self._desired.pool)
        for name, number in self._types.items():
            number -= without is not None and without.instance.type == name
            nodes -= number
            if kind := self._desired.choices.kinds.get(name) or self._draft.ask(InstanceTypeNamed(name)):
                vcpus, memory = vcpus - number * kind.vcpus, memory - number * kind.memory_mib
        return Room(nodes, vcpus, memory)

    def _price(self, member: Member) -> float | None:
        """A spot node is never given the on-demand price, against which any other would seem cheap."""
        return self._prices.hourly(member.instance.type, spot=member.instance.spot, zones=[member.zone])

    @cached_property
    def _offers(self) -> list[Offer]:
        """Only those with a known price. A pool that is held launches no type that it has not proven."""
        desired, known = self._desired, self._prices
        if desired.hold or desired.as_is:
            return []
        nodes = Offers(self._draft.ask(WholeCluster()), {each.zone: each.zone_id for each in desired.subnets})
        return [
            each
            for each in pools.supply(desired.pool, desired.choices, known, nodes, Room()).offers
            if known.hourly(each.instance_type, spot=each.spot, zones=[each.zone])
        ]

    @cached_property
    def _types(self) -> Counter[str]:
        return Counter(each.instance.type for each in self._members)

    @cached_property
    def _prices(self) -> PriceList:
        draft, choices = self._draft, self._desired.choices
        return prices.price_list(
            draft.snapshot,
            draft.cluster.region,
            {*choices.names, *self._types},
            spot=any(each.spot for each in choices.matches)
            or any(each.instance.spot for each in self._members),
            platform=prices.platform_of(self._desired.pool),
        )
