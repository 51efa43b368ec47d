"""How many nodes the budget lets go at once."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nodeyard.planning.disruption.budget import Budget
from nodeyard.planning.disruption.reasons import Reason
from nodeyard.spec import Rollout
from tests.planning.disruption.builders import ids, member, members

OLD = members("old", 4)


def budget(target=4, *, canary=False, **rollout):
    return Budget.of(Rollout.model_validate(rollout), target, canary=canary)


def replaced(budget, old=OLD, new=()):
    return ids(budget.select(Reason.OUTDATED, old, new))


def test_a_node_goes_only_once_its_successor_is_available():
    assert replaced(budget()) == []
    assert replaced(budget(), new=[member("new", ready=False)]) == []
    assert replaced(budget(), new=[member("new", cordoned=True)]) == []
    assert replaced(budget(), new=[member("new")]) == ["old0"]


def test_percentages_round_towards_more_capacity():
    rounded = budget(10, maxSurge="25%", maxUnavailable="25%")
    assert (rounded.surge, rounded.unavailable) == (3, 2)


def test_max_unavailable_lets_nodes_go_without_successors():
    assert replaced(budget(maxSurge=0, maxUnavailable=2)) == ["old0", "old1"]


def test_until_the_canary_is_ready_only_one_node_is_at_stake():
    assert replaced(budget(canary=True, maxSurge=3, maxUnavailable=3)) == []
    without_surge = budget(canary=True, maxSurge=0, maxUnavailable=3)
    assert replaced(without_surge) == ["old0"]
    broken = members("old", 3, ready=False)
    assert replaced(without_surge, broken, [member("canary", ready=False)]) == []


def test_a_node_that_serves_nothing_goes_without_a_successor():
    assert replaced(budget(), [*OLD[:3], member("broken", ready=False)]) == ["broken"]


def test_a_drain_that_has_begun_is_kept():
    old = [*OLD[:3], member("begun", draining=True)]
    assert replaced(budget(), old, [member("new")]) == ["begun"]


def test_a_target_that_is_still_deregistering_uses_up_the_budget():
    assert replaced(Budget(target=4, surge=1, deregistering=1), new=[member("new")]) == []


@pytest.mark.parametrize("reason", [Reason.INTERRUPTED, Reason.SCALE_IN, Reason.DELETED])
def test_what_needs_no_successor_goes_at_once(reason):
    assert budget().select(reason, OLD, []) == OLD


def test_an_old_group_is_drained_only_once_the_new_one_is_complete():
    assert budget(maxSurge=2).select(Reason.RETIRED, OLD, members("new", 3)) == []
    assert ids(budget(maxSurge=2).select(Reason.RETIRED, OLD, members("new", 4))) == ["old0", "old1"]


@pytest.mark.parametrize(("new", "unavailable", "more"), [(4, 0, []), (5, 0, ["old0"]), (4, 1, ["old0"])])
def test_an_old_groups_drained_nodes_stay_cordoned_through_a_scale_up(new, unavailable, more):
    old = [*members("empty", 2, draining=True), *OLD[:2]]
    limits = budget(target=6, maxUnavailable=unavailable)
    chosen = limits.select(Reason.RETIRED, old, members("new", new), drained={"empty0", "empty1"})
    assert ids(chosen) == ["empty0", "empty1", *more]


_MEMBERS = st.lists(
    st.fixed_dictionaries(dict.fromkeys(("ready", "cordoned", "draining"), st.booleans())), max_size=8
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(_MEMBERS, _MEMBERS, st.integers(0, 8), st.integers(0, 3), st.integers(0, 3), st.booleans())
def test_no_choice_takes_the_pool_below_its_floor(old, new, target, surge, unavailable, canary):
    old = [member(f"old{index}", **facts) for index, facts in enumerate(old)]
    new = [member(f"new{index}", **facts) for index, facts in enumerate(new)]
    limits = Budget(target=target, surge=surge, unavailable=unavailable, canary=canary)
    chosen = limits.select(Reason.OUTDATED, old, new)
    before = sum(each.available for each in old + new)
    assert before - sum(each.available for each in chosen) >= min(before, target - unavailable)
