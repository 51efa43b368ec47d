"""A plan as a comment on a pull request: the verdict, the table, the dangers, and the details folded away.

GitHub refuses a long comment. So the parts take their room in order of importance, which is not the order in
which they are read, and what finds no room is counted in a line below the verdict.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import accumulate

from nodeyard.cli import costs
from nodeyard.cli.layout import details, escaping, remarks, summary
from nodeyard.cli.layout.remarks import GRAVE, Remark
from nodeyard.cli.terminal import Line
from nodeyard.model.plan import Plan
from nodeyard.model.words import count, some

LIMIT = 64_000
"""In bytes. GitHub takes 65,536 characters, and a workflow may add a few lines of its own."""

_RESERVED = 1000  # For the line that says what was cut, and for what stands around the parts.
_LONGEST_MESSAGE = 1000
_LONGEST_LINE = 500
_FEWEST_LINES = 12
_HEADER = ("Pool", "Change", "Nodes", "Pods", "Cost a month")

_Section = tuple[str, list[Line]]


class _Room:
    def __init__(self, size: int) -> None:
        self.left = size
        self.cuts: list[str] = []

    def holds(self, parts: Iterable[str]) -> bool:
        return sum(map(_size, parts)) <= self.left

    def take(self, parts: Sequence[str], noun: str = "", prefix: str = "") -> list[str]:
        """As many as fit, from the start. The rest are counted as so many of `noun`."""
        taken = parts[: bisect_left(list(accumulate(map(_size, parts))), self.left + 1)]
        self.left -= sum(map(_size, taken))
        if noun and len(taken) < len(parts):
            self.cuts.append(prefix + count(len(parts) - len(taken), noun))
        return list(taken)


def render(plan: Plan) -> str:
    room = _Room(LIMIT - _RESERVED)
    found, rows = remarks.of(plan), summary.rows(plan)
    verdict = room.take([f"**{escaping.prose(summary.verdict(plan))}**"])
    cost = room.take([_with_money(" ".join(text for text, _ in costs.plan_total(plan)))])
    grave = _grave([each for each in found if each.kind in GRAVE], room)
    titles = room.take([f"For {escaping.prose(summary.title(each))}." for each in plan.clusters[:10]])
    titles += room.take(
        [f"And {count(len(plan.clusters) - 10, 'more cluster')}."] * (len(plan.clusters) > 10)
    )
    table = _table(rows, room)
    warnings = room.take([_item(each) for each in found if each.kind == "warning"], "warning")
    notes = [_item(each) for each in found if each.kind == "note"]
    notes += [f"- {escaping.prose(_clipped(text, _LONGEST_MESSAGE))}" for text, _ in costs.notes(plan)]
    notes = room.take(notes, "note")
    folds = _folds(plan, rows, room)
    parts = [
        *verdict,
        _cuts(room.cuts),
        "\n".join(titles),
        "\n".join(table),
        "\n".join(f"> {each}" for each in ["[!CAUTION]", *grave]) if grave else "",
        *cost,
        "\n".join([*warnings, *notes]),
        *folds,
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _cuts(cuts: Sequence[str]) -> str:
    how = "Run `nodeyard plan --verbose` to see it all, or add `--pool NAME` for one pool."
    return f"Left out to fit in a comment: {'; '.join(cuts)}. {how}" if cuts else ""


def _grave(found: Sequence[Remark], room: _Room) -> list[str]:
    """If these alone overflow a comment, each kind is still counted and its pools are named."""
    whole = [_item(each, whole=True) for each in found]
    if room.holds(whole):
        return room.take(whole)
    by_kind: dict[tuple[str, str], dict[str, None]] = {}
    for each in found:
        by_kind.setdefault((each.kind, each.noun), {}).update(dict.fromkeys(each.names))

    def rolls(most: int) -> list[str]:
        return [
            f"- **{kind}** in {count(len(names), noun)}: {escaping.prose(some(names, most))}"
            for (kind, noun), names in by_kind.items()
        ]

    most = max(map(len, by_kind.values()))
    while most > 1 and sum(map(_size, rolls(most))) > room.left * 2 // 3:
        most //= 2
    named = room.take(rolls(most))
    room.cuts.append("the ends of long messages and lists of names")
    return [*named, *room.take([_item(each, most=5) for each in found], "message", "the text of ")]


def _item(remark: Remark, *, whole: bool = False, most: int | None = None) -> str:
    message = remark.message if whole else _clipped(remark.message, _LONGEST_MESSAGE)
    kind = "note:" if remark.kind == "note" else f"**{remark.kind}:**"
    return f"- {kind} {escaping.prose(message + remark.about(most))}"


def _table(rows: Sequence[summary.Row], room: _Room) -> list[str]:
    cells = [
        (
            escaping.code(row.name),
            escaping.prose(_clipped(row.what, _LONGEST_LINE)),
            row.nodes,
            f"**{row.pods}**" if row.alarming and row.pods else row.pods,
            _with_money(costs.difference(row.pool.cost)),
        )
        for row in rows
    ]
    used = [index for index in range(len(_HEADER)) if any(row[index] for row in cells)]

    def line(row: Sequence[str]) -> str:
        return f"| {' | '.join(escaping.cell(row[index]) for index in used)} |"

    body = room.take(list(map(line, cells)), "pool", "the table's rows for ")
    return [line(_HEADER), line(["---"] * 4 + ["--:"]), *body] if body else []


def _folds(plan: Plan, rows: Sequence[summary.Row], room: _Room) -> list[str]:
    """Creations are abridged first, then the longest details lose lines, and last whole pools go."""
    whole = _sections(plan, rows, verbose=True)
    if room.holds(folds := [_fold(*each) for each in whole]):
        return room.take(folds)
    sections = _sections(plan, rows, verbose=False)
    if sections != whole:
        room.cuts.append("most fields of what is created")
    if room.holds(folds := [_fold(*each) for each in sections]):
        return room.take(folds)

    def shortened(most: int) -> list[str]:
        return [_fold(heading, _shortened(body, most)) for heading, body in sections]

    sizes = range(_FEWEST_LINES, max(_FEWEST_LINES, *(len(body) for _, body in sections)) + 1)
    too_many = bisect_left(sizes, True, key=lambda most: not room.holds(shortened(most)))
    taken = room.take(shortened(sizes[max(0, too_many - 1)]), "pool", "the details of ")
    if taken != folds[: len(taken)]:
        room.cuts.append("parts of long details, where marked")
    return taken


def _sections(plan: Plan, rows: Sequence[summary.Row], *, verbose: bool) -> list[_Section]:
    """In the table's order, so that the least grave are the first to go."""
    places = {row.name: place for place, row in enumerate(rows)}
    found: list[tuple[int, _Section]] = []
    for cluster in plan.clusters:
        for pool in cluster.pools:
            name, body = summary.name_of(plan, pool), list(details.of_pool(cluster, pool, verbose=verbose))
            found.append((places.get(name, len(rows)), (f"pool {name} ({pool.type})", body)))
        where = f" of cluster {cluster.name}" if len(plan.clusters) > 1 else ""
        found += [(len(rows), (f"shared by {k}{where}", v)) for k, v in details.shared(cluster).items()]
    return [section for _, section in sorted(found, key=lambda each: each[0]) if section[1]]


def _shortened(body: Sequence[Line], most: int) -> list[Line]:
    """A text diff gives way first, so that the changes after it still show."""
    in_diff = [text.startswith(details.DIFF_INDENT) for text, _ in body]
    kept = set(sorted(range(len(body)), key=in_diff.__getitem__)[:most])
    lines: list[Line] = []
    skipped = 0
    for index, (text, style) in enumerate(body):
        if index in kept:
            lines.append((_clipped(text, _LONGEST_LINE), style))
            continue
        skipped += 1
        if index + 1 in kept or index + 1 == len(body):
            lines.append((f"@@ {count(skipped, 'line')} left out @@", ""))
            skipped = 0
    return lines


def _fold(heading: str, body: Iterable[Line]) -> str:
    block = escaping.diff_block(body)
    return f"<details><summary>{escaping.in_html(heading)}</summary>\n\n{block}\n\n</details>"


def _clipped(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]} ({len(text) - most} more characters left out)"


def _with_money(text: str) -> str:
    """GitHub would set the text between two dollar signs as a formula."""
    return text.replace("$", r"\$")


def _size(part: str) -> int:
    """With the line breaks or the quote mark that join it to the next."""
    return len(part.encode(errors="replace")) + 3
