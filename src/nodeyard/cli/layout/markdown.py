"""A plan as a comment on a pull request: the verdict, the table, the dangers, and the details folded away.

GitHub refuses a long comment. So the parts take their room in order of importance, which is not the order in
which they are read, and what finds no room is counted in a line below the verdict.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate

from nodeyard.cli import costs
from nodeyard.cli.layout import details, escaping, remarks, summary
from nodeyard.cli.layout.remarks import Remark
from nodeyard.cli.terminal import Line
from nodeyard.model.plan import Plan
from nodeyard.model.words import count, some

LIMIT = 64_000
"""In bytes. GitHub takes 65,536 characters, and a workflow may add a few lines of its own."""

_RESERVED = 1000  # For the line that says what was cut, and for what stands around the parts.
_LONGEST_LINE = 1000
_FEWEST_LINES = 12
_MOST_CLUSTERS = 10
_MOST_OPEN_NOTES = 3
_HEADER = ("Pool", "Change", "Nodes", "Pods", "Cost a month")
_HOW_TO_SEE = "`nodeyard plan --verbose` shows it all, and `--pool NAME` narrows a plan to one pool."


class _Room:
    """What is left of a comment, and what had to be cut."""

    def __init__(self, size: int) -> None:
        self.left = size
        self.cuts: list[str] = []

    def holds(self, parts: Iterable[str], share: float = 1) -> bool:
        return sum(map(_size, parts)) <= self.left * share

    def take(self, parts: Sequence[str], cut: str = "", noun: str = "", share: float = 1) -> list[str]:
        """As many as fit in a share of the room, from the start. The number of the rest goes into `cut`."""
        taken = parts[: bisect_right(list(accumulate(map(_size, parts))), self.left * share)]
        self.left -= sum(map(_size, taken))
        if cut and len(taken) < len(parts):
            self.cuts.append(cut.format(count(len(parts) - len(taken), noun)))
        return list(taken)

    def clip(self, text: str) -> str:
        self.cuts += ["the ends of long lines"] * (len(text) > _LONGEST_LINE)
        return _clipped(text)


def render(plan: Plan) -> str:
    room = _Room(LIMIT - _RESERVED)
    found, rows = remarks.of(plan), summary.rows(plan)

    def of_kind(*kinds: str) -> list[Remark]:
        return [each for each in found if each.kind in kinds]

    verdict = room.take([f"**{escaping.prose(summary.verdict(plan))}**"])
    cost = room.take([_with_money(" ".join(text for text, _ in costs.plan_total(plan)))])
    titles = room.take(_titles(plan))
    grave = _grave(of_kind("danger", "refused", "stuck"), room, 0.95)
    header, body = _table(rows, room)
    beside_the_table = max(0.5, 0.95 - sum(map(_size, body)) / max(room.left, 1))
    grave += _grave(of_kind("error"), room, beside_the_table)
    # Warnings and notes each get a share at first, and later what the part after them has left over.
    all_warnings = [_item(each, room) for each in of_kind("warning")]
    warnings = room.take(all_warnings, share=0.3)
    body = room.take(body, "the table's rows for {}", "pool")
    warnings += room.take(all_warnings[len(warnings) :], "{}", "warning")
    all_notes = [_item(each, room) for each in of_kind("note")]
    all_notes += [f"- {escaping.prose(room.clip(text))}" for text, _ in costs.notes(plan)]
    notes = room.take(all_notes, share=0.1)
    folds = _folds(plan, rows, room)
    notes += room.take(all_notes[len(notes) :], "{}", "note")
    if len(notes) > _MOST_OPEN_NOTES:
        folds, notes = [*folds, _fold(count(len(notes), "note"), "\n".join(notes))], []
    cuts = "; ".join(dict.fromkeys(room.cuts))
    parts = [
        *verdict,
        f"Left out to fit in a comment: {cuts}. {_HOW_TO_SEE}" if cuts else "",
        "\n".join(titles),
        "\n".join([*header, *body]) if body else "",
        "\n".join(f"> {each}" for each in ["[!CAUTION]", *grave]) if grave else "",
        *cost,
        "\n".join([*warnings, *notes]),
        *folds,
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _titles(plan: Plan) -> list[str]:
    titles = [f"In {escaping.prose(summary.title(each))}." for each in plan.clusters[:_MOST_CLUSTERS]]
    more = len(plan.clusters) - len(titles)
    return titles + [f"And in {count(more, 'more cluster')}."] * bool(more)


def _grave(found: Sequence[Remark], room: _Room, share: float) -> list[str]:
    """If these alone overflow a comment, each kind is still counted, and its pools are named."""
    whole = [_said(each, each.message) for each in found]
    if room.holds(whole, share):
        return room.take(whole)
    by_kind: dict[tuple[str, str], dict[str, None]] = {}
    for each in found:
        by_kind.setdefault((each.kind, each.noun), {}).update(dict.fromkeys(each.names))

    def rolls(most: int) -> list[str]:
        return [
            f"- **{kind}** in {count(len(names), noun)}: {escaping.prose(some(names, most))}"
            for (kind, noun), names in by_kind.items()
        ]

    most = everyone = max(map(len, by_kind.values()))
    while most > 1 and not room.holds(rolls(most), share * 0.75):
        most //= 2
    room.cuts += ["the ends of long lists of names"] * (most < everyone)
    named = room.take(rolls(most))
    texts = [_said(each, room.clip(each.message), most=5) for each in found]
    return named + room.take(texts, "the text of {}", "problem", share)


def _item(remark: Remark, room: _Room) -> str:
    return _said(remark, room.clip(remark.message))


def _said(remark: Remark, message: str, most: int | None = None) -> str:
    kind = "note:" if remark.kind == "note" else f"**{remark.kind}:**"
    return f"- {kind} {escaping.prose(message)} {escaping.prose(remark.about(most))}".rstrip()


def _table(rows: Sequence[summary.Row], room: _Room) -> tuple[list[str], list[str]]:
    """The lines of its header, and those of its body."""
    cells = [
        (
            escaping.code(row.name),
            escaping.prose(room.clip(row.what)),
            row.nodes,
            f"**{row.pods}**" if row.alarming and row.pods else row.pods,
            _with_money(costs.difference(row.pool.cost)),
        )
        for row in rows
    ]
    used = [index for index in range(len(_HEADER)) if any(row[index] for row in cells)]

    def line(row: Sequence[str]) -> str:
        return f"| {' | '.join(escaping.cell(row[index]) for index in used)} |"

    return [line(_HEADER), line(["---"] * 4 + ["--:"])], list(map(line, cells))


def _folds(plan: Plan, rows: Sequence[summary.Row], room: _Room) -> list[str]:
    """Creations are abridged first, then the longest details lose lines, and last whole pools go."""
    whole = [each for each in details.sections(plan, rows, verbose=True) if each.body]
    if room.holds(folds := [_folded_diff(each.heading, each.body) for each in whole]):
        return room.take(folds)
    sections = [each for each in details.sections(plan, rows, verbose=False) if each.body]
    folds = [_folded_diff(each.heading, each.body) for each in sections]

    def shortened(most: int) -> list[str]:
        return [_folded_diff(each.heading, _shortened(each.body, most)) for each in sections]

    fitting = folds
    if not room.holds(folds):
        sizes = range(_FEWEST_LINES, max(_FEWEST_LINES, *(len(each.body) for each in sections)) + 1)
        too_long = bisect_left(sizes, True, key=lambda most: not room.holds(shortened(most)))
        fitting = shortened(sizes[max(0, too_long - 1)])
    taken = room.take(fitting, "the details of {}", "pool")
    shown = len(taken)
    room.cuts += ["most fields of what is created"] * (sections[:shown] != whole[:shown])
    room.cuts += ["parts of long details, where marked"] * (taken != folds[:shown])
    return taken


def _shortened(body: Sequence[Line], most: int) -> list[Line]:
    """A text diff gives way first, so that the changes after it still show."""
    in_diff = [text.startswith(details.DIFF_INDENT) for text, _ in body]
    kept = set(sorted(range(len(body)), key=in_diff.__getitem__)[:most])
    lines: list[Line] = []
    skipped = 0
    for index, (text, style) in enumerate(body):
        if index in kept:
            lines.append((_clipped(text), style))
            continue
        skipped += 1
        if index + 1 in kept or index + 1 == len(body):
            lines.append((f"@@ {count(skipped, 'line')} left out @@", ""))
            skipped = 0
    return lines


def _folded_diff(heading: str, body: Iterable[Line]) -> str:
    return _fold(heading, escaping.diff_block(body))


def _fold(heading: str, markdown: str) -> str:
    return f"<details><summary>{escaping.in_html(heading)}</summary>\n\n{markdown}\n\n</details>"


def _clipped(text: str) -> str:
    return text if len(text) <= _LONGEST_LINE else f"{text[:_LONGEST_LINE]} (cut)"


def _with_money(text: str) -> str:
    """GitHub would set the text between two dollar signs as a formula."""
    return text.replace("$", r"\$")


def _size(part: str) -> int:
    """With the line breaks or the quote mark that join it to the next."""
    return len(part.encode(errors="replace")) + 3
