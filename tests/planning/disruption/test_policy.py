"""Which reasons the policy puts off."""

import pytest

from nodeyard.model.plan import Options
from nodeyard.planning.disruption.policy import Policy
from nodeyard.planning.disruption.reasons import Reason
from nodeyard.spec import Rollout

MANUAL = Rollout(mode="Manual")


def deferred(rollout, *, under_way=False, **options):
    policy = Policy(rollout, Options(**options))
    return {reason for reason in Reason if policy.deferral(reason, under_way=under_way)}


def test_automatic_mode_puts_nothing_off():
    assert deferred(Rollout()) == set()


def test_manual_mode_puts_off_only_what_is_voluntary():
    assert deferred(MANUAL) == {Reason.OUTDATED, Reason.NOT_PREFERRED, Reason.RETIRED}


def test_manual_mode_stops_a_rolling_update_but_finishes_a_blue_green():
    assert deferred(MANUAL, under_way=True) == {Reason.OUTDATED, Reason.NOT_PREFERRED}


@pytest.mark.parametrize("asked", [{"roll": True}, {"rollback_to": 1}])
def test_roll_and_rollback_override_manual_mode(asked):
    assert deferred(MANUAL, **asked) == set()
