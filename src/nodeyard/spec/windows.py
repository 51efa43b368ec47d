"""Rollout windows: weekly spans of time that start by the clock of some time zone."""

import math
from collections.abc import Iterator, Sequence
from datetime import datetime, time, timedelta
from functools import cache
from typing import Annotated, Literal, NamedTuple, get_args
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, Field

from nodeyard.spec.base import Duration, Invalid, Line, Model, Shape
from nodeyard.spec.spellings import AnySpelling

Day = Literal["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]

_DAYS: tuple[Day, ...] = get_args(Day)
_SHORTEST, _LONGEST = Duration("1m"), Duration("7d")


@cache
def _time_zones() -> dict[str, str]:
    """By their names in lower case. "localtime" would mean something else on each machine."""
    return {name.lower(): name for name in available_timezones() - {"localtime"}}


def _known_time_zone(name: str) -> str:
    if found := _time_zones().get(name.lower()):
        return found
    by_city = (each for key, each in sorted(_time_zones().items()) if key.endswith(f"/{name.lower()}"))
    raise Invalid(f"{name} is not an IANA time zone", f"such as {next(by_city, 'Europe/Berlin')}")


def _within_a_week(duration: Duration) -> Duration:
    if not _SHORTEST.seconds <= duration.seconds <= _LONGEST.seconds:
        raise Invalid(f"must be between {_SHORTEST} and {_LONGEST}")
    return duration


class Opening(NamedTuple):
    """One occurrence of a window. The times are seconds since the epoch."""

    start: float
    end: float
    time_zone: str

    def __str__(self) -> str:
        local = datetime.fromtimestamp(self.start, ZoneInfo(self.time_zone))
        return f"{_DAYS[local.weekday()]} {local:%Y-%m-%d %H:%M} {self.time_zone}"


class Window(Model):
    """A weekly span of time in which the replacement of a node may start."""

    days: tuple[Annotated[Day, AnySpelling()], ...] = Field(
        default=_DAYS, min_length=1, description="The days on which the window opens. Default: every day."
    )
    start: Annotated[str, Shape(r"([01]?\d|2[0-3]):[0-5]\d", "a time of day", 'such as "22:00"')] = Field(
        description='The time of day at which the window opens, in `timeZone`, such as "22:00".'
    )
    duration: Annotated[Duration, AfterValidator(_within_a_week)] = Field(
        description="How long the window stays open, from 1m to 7d. It may run past midnight."
    )
    time_zone: Annotated[Line, AfterValidator(_known_time_zone)] = Field(
        default="UTC", description="An IANA time zone, such as Europe/Berlin."
    )

    def openings_around(self, moment: float) -> Iterator[Opening]:
        """Those from over a week before this moment to over a week after it.

        As in RFC 5545, a time that the clocks show twice means the first, and one that they skip is read
        with the offset from before the change. That is what `fold=0` does.
        """
        zone, (hour, minute) = ZoneInfo(self.time_zone), map(int, self.start.split(":"))
        today = datetime.fromtimestamp(moment, zone).date()
        for day in (today + timedelta(days) for days in range(-8, 9)):
            if _DAYS[day.weekday()] in self.days:
                start = datetime.combine(day, time(hour, minute), zone).timestamp()
                yield Opening(start, start + self.duration.seconds, self.time_zone)


def next_opening(windows: Sequence[Window], moment: float) -> Opening | None:
    """The opening to wait for, or None if a window is open at this moment, or there are no windows."""
    left = (each for window in windows for each in window.openings_around(moment) if each.end > moment)
    first = min(left, default=None)
    return first if first and first.start > moment else None


def next_closing(windows: Sequence[Window], moment: float) -> float:
    """When the last of the windows that are open at this moment closes. Never, if none is open."""
    openings = (each for window in windows for each in window.openings_around(moment))
    return max((each.end for each in openings if each.start <= moment < each.end), default=math.inf)
