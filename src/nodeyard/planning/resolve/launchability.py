"""What AWS's facts about a pool's types, zones and placement rule out, before any launch is tried."""

from collections.abc import Iterator
from typing import Any

from nodeyard.errors import NodeyardError, SpecError
from nodeyard.model.facts import Denied, Image, InstanceType, PlacementGroup, Reservation
from nodeyard.model.questions import (
    ImageWithId,
    PlacementGroupNamed,
    Question,
    ReservationWithId,
    ZonesOffering,
)
from nodeyard.planning.draft import Draft
from nodeyard.planning.resolve import abilities
from nodeyard.planning.resolve.desired import Desired

_ENDED = ("expired", "cancelled", "failed", "payment-failed")


def check(draft: Draft, desired: Desired) -> None:
    """Call it once the pool is planned. Zones and placement are read only if the plan has a change."""
    if desired.as_is or desired.hold:
        return  # The pool launches something other than the spec.
    place, causes = _Place(draft, desired, read=bool(draft.changes)), list[str]()
    named = desired.pool.named_types
    possible = bool(desired.pool.requirements)  # Only types that can launch meet them.
    for wanted in desired.templates:
        image = draft.ask(ImageWithId(wanted.image.image)) if wanted.image.image else None
        for kind in (each for each in wanted.variant.instance_types if each.name in named):
            unfit = list(place.why_unfit(kind, image))
            zones, elsewhere = place.zones_for(kind)
            for spot in _markets(desired, kind):
                why = abilities.lacking(kind, wanted.data, image, spot=spot) + unfit
                possible |= bool(zones and not why)
                causes += why + elsewhere
    causes = list(dict.fromkeys(causes))
    if causes and draft.changes and not possible and _depends_on_a_launch(draft, desired):
        field = "fallback" if desired.pool.spec.fallback else "instanceTypes"
        raise SpecError(desired.pool.problem(field, f"no node could launch: {'; '.join(causes)}"))
    for each in (*causes, *place.limits()):
        draft.warn(each)


def _depends_on_a_launch(draft: Draft, desired: Desired) -> bool:
    """Whether the pool has no up-to-date node, and is not being emptied.

    Any other pool has to stay manageable, even if no more nodes can be had.
    """
    is_emptied = desired.pool.spec.size.desired == 0 and draft.state.resources
    return not is_emptied and all(node.outdated for node in draft.nodes)


def _markets(desired: Desired, kind: InstanceType) -> list[bool]:
    """For each market in which the pool launches this type, whether it is spot."""
    if fallback := desired.pool.spec.fallback:
        return [each.capacity_type == "Spot" for each in fallback if each.instance_type == kind.name]
    base, percent = desired.market
    return [False] * bool(base or percent) + [True] * (percent < 100)


class _Place:
    """The pool's zones, placement group and capacity reservation. What is not known rules nothing out."""

    def __init__(self, draft: Draft, desired: Desired, *, read: bool) -> None:
        self._draft, self._desired = draft, desired
        node = desired.pool.node
        self._group_name = (node.placement and node.placement.group_name) or ""
        self._reservation_id = node.capacity_reservation.id if node.capacity_reservation else ""
        group, reservation = PlacementGroupNamed(self._group_name), ReservationWithId(self._reservation_id)
        asked: list[Question[Any]] = [*map(ZonesOffering, desired.pool.named_types), group, reservation]
        self._known = _answers(draft, [each for each in asked if read and each.key])
        self._group: PlacementGroup | None = self._known.get(group)
        self._reservation: Reservation | None = self._known.get(reservation)
        self._missing = {each.key for each, answer in self._known.items() if answer is None}

    def why_unfit(self, kind: InstanceType, image: Image | None) -> Iterator[str]:
        if self._group_name in self._missing:
            yield f"{self._draft.cluster.region} has no placement group {self._group_name}"
        strategies = kind.abilities.placement_strategies
        if self._group and self._group.strategy and strategies and self._group.strategy not in strategies:
            yield f"{kind.name} cannot be in a {self._group.strategy} placement group"
        if not (reserved := self._reservation):
            return
        pool, what = self._desired.pool, f"capacity reservation {self._reservation_id} is"
        windows = image.windows if image else pool.is_windows
        tenancy = (pool.node.placement and pool.node.placement.tenancy) or reserved.tenancy
        if reserved.state in _ENDED:
            yield f"{what} {reserved.state}"
        if reserved.is_block != bool(pool.capacity_block):
            yield f"{what} of type {'CapacityBlock' if reserved.is_block else 'OnDemand'}, unlike the spec's"
        if reserved.instance_type != kind.name:
            yield f"{what} for {reserved.instance_type}, not {kind.name}"
        if reserved.platform.startswith("Windows") != windows:
            yield f"{what} for {reserved.platform}, which the image is not"
        if reserved.tenancy != tenancy:
            yield f"{what} for {reserved.tenancy} tenancy, not {tenancy}"

    def zones_for(self, kind: InstanceType) -> tuple[frozenset[str], list[str]]:
        """The pool's zones in which this type can launch, and why it cannot in the others."""
        zones, why = self._desired.zones, []
        if (reserved := self._reservation) and (others := zones - {reserved.zone}):
            why.append(
                f"capacity reservation {self._reservation_id} is in {reserved.zone}, not {_listed(others)}"
            )
            zones -= others
        offered = self._known.get(ZonesOffering(kind.name))
        if offered is not None and (others := zones - offered):
            why.append(f"{kind.name} is not offered in {_listed(others)}")
            zones -= others
        return zones, why

    def limits(self) -> Iterator[str]:
        """Warnings of limits that the first nodes may stay within, and that stop later launches."""
        zones, most = len(self._desired.zones), self._desired.pool.spec.size.max
        if group := self._group:
            what = f"{group.strategy} placement group {self._group_name}"
            if group.strategy == "cluster" and zones > 1:
                yield f"{what} keeps to one zone, and the pool's subnets are in {zones}"
            if group.per_zone and most > group.per_zone * zones:
                yield f"{what} holds {group.per_zone} instances in each zone, and size.max is {most}"
        if self._reservation_id in self._missing:
            yield f"this account sees no capacity reservation {self._reservation_id}, and launches need it"


def _answers(draft: Draft, asked: list[Question[Any]]) -> dict[Question[Any], Any]:
    """A read that fails is left out with a note, since it must not keep a pool from being managed."""
    draft.snapshot.need(*asked)
    found = {}
    for question in asked:
        try:
            answer = draft.ask(question)
        except NodeyardError as error:
            draft.notice(f"where nodes can launch is not fully checked: {error}")
            continue
        if isinstance(answer, Denied):
            draft.notice(f"where nodes can launch is not fully checked; grant {answer.action}")
        else:
            found[question] = answer
    return found


def _listed(zones: frozenset[str]) -> str:
    return ", ".join(sorted(zones))
