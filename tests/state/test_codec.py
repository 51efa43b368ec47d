"""Records survive new fields, any text, and the limits on a tag's length."""

import re
from dataclasses import dataclass, replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nodeyard.errors import NodeyardError
from nodeyard.state import tags
from nodeyard.state.records import Hold, Ledger, OldestVersions, PassedOver, SharedRole, Stamp, Surge
from nodeyard.state.stored import Stored

ROLE = "arn:aws:iam::123456789012:role/team=a/node@prod"
RELEASED = {
    tags.HOLD: "rejected=ab reason=canary template=lt-1 version=2 types=m5.large:Spot/m6a.large:OnDemand",
    tags.OLDEST: "1 4 9",
    tags.AUTHORISE: f"EC2_LINUX {ROLE}",
    tags.SIZE: "0",
    tags.LEDGER: "seq=1 expected=2 dead=1 ids=ab12",
    tags.INTENT: "seq=2 template=lt-1 version=2 type=m5.large subnet=subnet-1 count=3 spot=1 price=0.1 at=5",
    tags.BASELINE: "k8s=1.33 intent=cd",
    tags.SURGE: "target=3 extra=1 returning=i-1",
}


def test_released_tags_are_written_back_as_they_were():
    stored = Stored.decode({**RELEASED, "team": "a"})
    assert stored.encode() == RELEASED
    assert (stored.size, stored.oldest_versions) == (0, OldestVersions(spared=(1, 4), first=9))
    assert stored.shared_role == SharedRole(entry_type="EC2_LINUX", arn=ROLE)


@pytest.mark.parametrize("added", ["later=1", "ratio=0.5", "why=a few words"])
def test_every_tag_reads_the_same_with_a_field_added(added):
    later = {key: f"{text} {added}" for key, text in RELEASED.items()}
    assert Stored.decode(later) == Stored.decode(RELEASED)


def test_a_record_may_gain_a_field_of_any_plain_type():
    @dataclass(frozen=True, kw_only=True)
    class Later(Surge):
        share: float = 0
        paused: bool = False
        zone: str | None = None

    later = Later(target=3, share=0.5, paused=True, zone="us-east-1a")
    assert Later.decode(later.encode()) == later
    assert Surge.decode(later.encode()) == Surge(target=3)
    assert Later(target=3).encode() == Surge(target=3).encode()


def test_one_damaged_field_does_not_make_a_record_pass_for_absent():
    assert Stored.decode({tags.HOLD: "rejected=ab version=two"}).hold == Hold(rejected="ab")


@settings(derandomize=True, deadline=None)
@given(st.text(st.sampled_from("a =@4]é\n[,")))
def test_any_text_survives_in_characters_that_every_service_takes(text):
    hold = Hold(reason=text, version=2)
    assert Hold.decode(hold.encode()) == hold
    assert re.fullmatch(r"[\w +=.:/@-]*", hold.encode(), re.ASCII)
    stamp = Stamp(release=text[:20], version=2)
    assert Stamp.split(stamp.describe("changed image")) == ("changed image", stamp)


def test_a_reason_with_spaces_is_read_as_the_release_wrote_it():
    text = "m5.large/spot=Unsupported+spot interruption in us-east-1a m6a.large/spot=SpotMaxPriceTooLow"
    errors = {
        "m5.large spot": ["Unsupported", "spot interruption in us-east-1a"],
        "m6a.large spot": ["SpotMaxPriceTooLow"],
    }
    assert PassedOver.decode(text).errors == errors
    assert PassedOver(errors=errors).encode() == text


def test_a_ledger_that_outgrows_its_tag_gives_up_ids_and_knows_it():
    @dataclass(frozen=True, kw_only=True)
    class Later(Ledger):
        consolidated: int = 0

    terminated = [f"i-{number:017x}" for number in range(30)]
    moment = 1_800_000_000
    ledger = Later(seq=moment, expected=1000, launched=moment, new=10, newest=moment, tried=moment)
    ledger = ledger.with_terminated(terminated)
    assert Stored.decode(Stored(ledger=ledger).encode()).ledger.names_all_terminated

    written = Stored(ledger=replace(ledger, returning=1000, consolidated=moment)).encode()
    read = Later.decode(written[tags.LEDGER])
    assert len(written[tags.LEDGER]) <= 256
    assert (read.expected, read.consolidated, read.names_all_terminated) == (1000, moment, False)


def test_a_long_list_of_errors_loses_whole_entries():
    errors = {f"m5.{size}xlarge spot": ["spot interruption in us-east-1a"] for size in range(10)}
    read = Stored.decode(Stored(passed_over=PassedOver(errors=errors)).encode()).passed_over
    assert read.errors == dict(list(errors.items())[:5])


def test_a_value_that_cannot_be_shortened_is_refused_before_it_is_sent():
    with pytest.raises(NodeyardError, match="at most 256 characters"):
        Stored(shared_role=SharedRole(entry_type="EC2_LINUX", arn="a" * 256)).encode()
