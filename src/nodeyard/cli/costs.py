"""Costs in words and in JSON, for `plan` and `status`."""

from collections.abc import Iterator, Sequence
from typing import Any

from nodeyard.cli.terminal import Line
from nodeyard.model.cost import Cost, Estimate, RunningCost, total
from nodeyard.model.plan import Plan
from nodeyard.model.words import count, money

Json = dict[str, Any]

_LIST_PRICES = "These are list prices for instances and disks, before any discount."


def difference(cost: Cost | None) -> str:
    """For a table's cell."""
    return (_signed(cost) or "same") if cost else ""


def pool_lines(cost: Cost) -> list[Line]:
    now, at_max = _before_and_after(cost, with_ranges=True)
    if "(" in at_max:  # With two ranges, one line would be too long.
        return [(f"cost: {now},", ""), (f"  {at_max}", "")]
    return [(f"cost: {', '.join(filter(None, (now, at_max)))}", "")]


def plan_total(plan: Plan) -> Iterator[Line]:
    """The totals are for each pool's preferred choice."""
    costs = [pool.cost for pool in plan.pools]
    if whole := total(costs):
        amounts = ", ".join(filter(None, _before_and_after(whole, with_ranges=False)))
        yield f"Cost{_scope(costs)}: {amounts}.", ""
        yield _LIST_PRICES, "dim"


def notes(plan: Plan) -> list[Line]:
    return [(f"note: {message}", "dim") for message in _note_messages(plan)]


def _note_messages(plan: Plan) -> list[str]:
    return list(dict.fromkeys(cluster.cost_note.message for cluster in plan.clusters if cluster.cost_note))


def _scope(costs: Sequence[object]) -> str:
    known = sum(each is not None for each in costs)
    if known < len(costs):
        return f" of {known} of {count(len(costs), 'pool')}"
    return f" of {known} pools" if known > 1 else ""


def _signed(cost: Cost) -> str:
    change = round(round(cost.after.expected, 2) - round(cost.before, 2), 2)
    return ("+" if change > 0 else "-") + money(abs(change), cost.currency) if change else ""


def _before_and_after(cost: Cost, *, with_ranges: bool) -> tuple[str, str]:
    """And what it costs at its maximum size, if anything."""

    def amount(value: float) -> str:
        return money(value, cost.currency)

    def spread(estimate: Estimate) -> list[str]:
        low, high = amount(estimate.low), amount(estimate.high)
        return [f"from {low} to {high}"] if with_ranges and low != high else []

    def remarks(*found: str) -> str:
        return f" ({'; '.join(found)})" if found else ""

    after, at_max = cost.after, cost.at_max
    if signed := _signed(cost):
        text = f"{amount(cost.before)} -> {amount(after.expected)} a month{remarks(signed, *spread(after))}"
    else:
        text = f"{amount(cost.before)} a month{remarks('no change', *spread(after))}"
    if not at_max.expected:
        return text, ""
    return text, f"{amount(at_max.expected)} at maximum size{remarks(*spread(at_max))}"


def total_json(cost: Cost | None) -> Json | None:
    if cost is None:
        return None
    return {
        "currency": cost.currency,
        "monthlyBefore": round(cost.before, 2),
        "monthlyAfter": round(cost.after.expected, 2),
        "monthlyAtMax": round(cost.at_max.expected, 2),
    }


def pool_json(cost: Cost | None) -> Json | None:
    if cost is None:
        return None
    ranges = {"monthlyAfterRange": cost.after, "monthlyAtMaxRange": cost.at_max}
    return (total_json(cost) or {}) | {
        key: {"min": round(each.low, 2), "max": round(each.high, 2)} for key, each in ranges.items()
    }


def running_json(cost: RunningCost | None) -> Json | None:
    if cost is None:
        return None
    extra = cost.above_first_choice
    return {
        "currency": cost.currency,
        "monthly": round(cost.monthly, 2),
        "monthlyAboveFirstChoice": None if extra is None else round(extra, 2),
    }


def notes_json(plan: Plan) -> list[Json]:
    return [{"level": "note", "message": message} for message in _note_messages(plan)]


def running_lines(cost: RunningCost | None) -> Iterator[Line]:
    if not cost or not cost.monthly:
        return
    text = f"  cost: {money(cost.monthly, cost.currency)} a month"
    if extra := round(cost.above_first_choice or 0, 2):
        compared = "more" if extra > 0 else "less"
        text += (
            f"; fallback machines cost {money(abs(extra), cost.currency)} {compared} than the first choice"
        )
    yield text, ""


def running_total_lines(plan: Plan) -> Iterator[Line]:
    costs = [pool.running_cost for pool in plan.pools]
    known = [each for each in costs if each]
    lines = notes(plan)
    if (amount := sum(round(each.monthly, 2) for each in known)) and len(
        {each.currency for each in known}
    ) == 1:
        lines.append((f"Cost{_scope(costs)}: {money(amount, known[0].currency)} a month. {_LIST_PRICES}", ""))
    if lines:
        yield from (("", ""), *lines)
