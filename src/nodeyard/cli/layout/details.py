"""Changes as lines, field by field."""

import difflib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from nodeyard.cli import costs
from nodeyard.cli.layout import creation
from nodeyard.cli.layout.summary import Row, name_of
from nodeyard.cli.terminal import Line
from nodeyard.model.plan import Change, ClusterPlan, Difference, Plan, PoolPlan
from nodeyard.model.words import count, some
from nodeyard.planning.differences import sealed

DIFF_INDENT = " " * 6
"""Only the lines of a text diff are set in this far."""

_MARKS = {
    "create": ("+", "green"),
    "update": ("~", "yellow"),
    "replace": ("!", "magenta"),
    "remove": ("-", "red"),
}
_DIFF_STYLES = {"+": "green", "-": "red", "@": "dim"}
_CERTIFICATE = re.compile("LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0t[A-Za-z0-9+/]+=*")  # PEM, in base64


@dataclass(frozen=True)
class Section:
    heading: str
    body: list[Line]
    pool: str = ""  # Its name in the table. What pools share has none.


def sections(plan: Plan, rows: Sequence[Row], *, verbose: bool) -> list[Section]:
    """One for each pool, in the table's order, and then what pools share. Some have no lines."""
    found = []
    for cluster in plan.clusters:
        for pool in cluster.pools:
            name = name_of(plan, pool)
            found.append(Section(f"pool {name} ({pool.type})", list(_of_pool(cluster, pool, verbose)), name))
        shared: dict[tuple[str, ...], list[Change]] = {}
        for change, pools in cluster.shared_changes.items():
            shared.setdefault(pools, []).append(change)
        where = f" of cluster {cluster.name}" if len(plan.clusters) > 1 else ""
        found += [
            Section(f"shared by pools {some(pools, 20)}{where}", list(of_changes(changes, verbose=True)))
            for pools, changes in shared.items()
        ]
    places = {row.name: place for place, row in enumerate(rows)}
    return sorted(found, key=lambda each: (places.get(each.pool, len(rows)), not each.pool))


def _of_pool(cluster: ClusterPlan, pool: PoolPlan, verbose: bool) -> Iterator[Line]:
    launches = pool.cost_basis and pool.cost_basis.launches
    role = launches.pool.node.role if launches else None
    yield from of_changes(cluster.own_changes(pool), verbose=verbose, names=cluster.names, role=role)
    if pool.changes and pool.cost:
        yield from costs.pool_lines(pool.cost)
    yield from ((f"waiting for {wait.reason}", "dim") for wait in pool.waits)


def of_changes(
    changes: Sequence[Change],
    *,
    verbose: bool,
    names: Mapping[str, str] | None = None,
    role: str | None = None,
) -> Iterator[Line]:
    abridged = [] if verbose else list(filter(creation.is_abridged, changes))
    for change in changes:
        mark, style = _MARKS[change.verb]
        moved = f", moving {count(change.pods, 'pod')}" if change.pods else ""
        yield f"{mark} {change.summary}{moved}", style
        if change not in abridged:
            yield from differences(change.differences, "    ", creating=change.verb == "create")
        elif change is abridged[-1]:
            facts = creation.facts(abridged, names or {}, role)
            yield from ((f"    {label}: {_value(value)}", "") for label, value in facts.items())
        # The dangers stand by the verdict, and the differences above have said what the headline does.
        told = (each for each in change.details if each not in (*change.dangers, change.headline))
        yield from ((f"    # {detail}", "red" if change.undrained else "cyan") for detail in told)


def differences(found: Iterable[Difference], indent: str, *, creating: bool = False) -> Iterator[Line]:
    for parent, siblings in groupby(found, lambda each: _parent(each) if creating else ""):
        if parent:
            values = (
                f"{each.field.removeprefix(f'{parent}.')}={_value(each.shown_new)}" for each in siblings
            )
            yield f"{indent}{parent}: {', '.join(values)}", ""
            continue
        for each in siblings:
            if each.text:
                yield f"{indent}{each.field}:", ""
                yield from ((f"{indent}  {line}", _DIFF_STYLES.get(line[0], "")) for line in _diff(each))
            elif creating:
                yield f"{indent}{each.field}: {_value(each.shown_new)}", ""
            else:
                yield f"{indent}{each.field}: {_value(each.shown_old)} -> {_value(each.shown_new)}", ""


def _parent(difference: Difference) -> str:
    """In a new launch template, the parts of one EC2 structure share a line."""
    return difference.field.rpartition(".")[0] if difference.field[0].isupper() else ""


def _diff(difference: Difference) -> list[str]:
    old, new = _split(difference.shown_old), _split(difference.shown_new)
    diff = list(difflib.unified_diff(old, new, lineterm="", n=2))[2 if old else 3 :]
    return [_CERTIFICATE.sub(_sealed, line) for line in diff] or ["(only the last line ending differs)"]


def _sealed(certificate: re.Match[str]) -> str:
    return f"<certificate, {sealed(certificate[0].encode())}>"


def _split(text: str | None) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _value(value: str | None) -> str:
    return "(none)" if value is None else value.replace("\n", "\\n") or '""'
