"""When a window is open, and which windows are refused."""

from datetime import datetime

import pytest
from pydantic import ValidationError

from nodeyard.spec import Window, next_opening

NIGHTS = {"days": ["Tue", "Wed", "Thu"], "start": "22:00", "duration": "6h", "timeZone": "Europe/Berlin"}
SMALL_HOURS = {"days": ["Sun"], "start": "02:30", "duration": "30m", "timeZone": "Europe/Berlin"}


def awaited(moment, *windows):
    opening = next_opening(
        list(map(Window.model_validate, windows)), datetime.fromisoformat(moment).timestamp()
    )
    return opening and str(opening)


@pytest.mark.parametrize(
    ("window", "moment", "expected"),
    [
        (NIGHTS, "2026-01-06T21:59:59+01:00", "Tue 2026-01-06 22:00 Europe/Berlin"),
        (NIGHTS, "2026-01-06T22:00:00+01:00", None),
        (NIGHTS, "2026-01-06T03:00:00+01:00", "Tue 2026-01-06 22:00 Europe/Berlin"),
        (NIGHTS, "2026-01-09T03:59:59+01:00", None),
        (NIGHTS, "2026-01-09T04:00:00+01:00", "Tue 2026-01-13 22:00 Europe/Berlin"),
        (NIGHTS, "2026-07-07T20:00:00+00:00", None),
        (NIGHTS | {"timeZone": "Pacific/Kiritimati"}, "2026-01-06T08:00:00+00:00", None),
        (NIGHTS | {"days": ["mon"], "duration": "7d"}, "2026-01-12T21:59:00+01:00", None),
        ({"start": "9:00", "duration": "1h"}, "2026-01-10T10:00:00+00:00", "Sun 2026-01-11 09:00 UTC"),
        # The clocks skip from 02:00 to 03:00.
        (SMALL_HOURS, "2026-03-29T01:59:00+01:00", "Sun 2026-03-29 03:30 Europe/Berlin"),
        (SMALL_HOURS, "2026-03-29T03:45:00+02:00", None),
        (NIGHTS | {"days": ["Sat"]}, "2026-03-29T04:59:00+02:00", None),
        # The clocks show the hour from 02:00 twice.
        (SMALL_HOURS, "2026-10-25T02:45:00+02:00", None),
        (SMALL_HOURS, "2026-10-25T02:45:00+01:00", "Sun 2026-11-01 02:30 Europe/Berlin"),
        (NIGHTS | {"days": ["Sat"]}, "2026-10-25T03:00:00+01:00", "Sat 2026-10-31 22:00 Europe/Berlin"),
    ],
)
def test_a_window_follows_the_clocks_of_its_zone(window, moment, expected):
    assert awaited(moment, window) == expected


def test_any_open_window_will_do_and_else_the_first_to_open_is_awaited():
    assert awaited("2026-01-11T02:40:00+01:00", NIGHTS, SMALL_HOURS) is None
    assert awaited("2026-01-10T12:00:00+01:00", NIGHTS, SMALL_HOURS) == "Sun 2026-01-11 02:30 Europe/Berlin"
    assert awaited("2026-01-10T12:00:00+01:00") is None


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"timeZone": "Berlin"}, "not an IANA time zone"),
        ({"timeZone": "localtime"}, "not an IANA time zone"),
        ({"timeZone": "Europe"}, "not an IANA time zone"),
        ({"start": "24:00"}, "a time of day"),
        ({"duration": "0"}, "between 1m and 7d"),
        ({"duration": "7d1s"}, "between 1m and 7d"),
        ({"days": []}, "at least 1"),
        ({"days": ["Tusday"]}, "'Tue'"),
    ],
)
def test_a_window_that_makes_no_sense_is_refused(fields, message):
    with pytest.raises(ValidationError, match=message):
        Window.model_validate(NIGHTS | fields)
