"""The measurements and their targets, as one table of Markdown."""

import os
import platform
import sys

_HEADING = ("Work", "Seconds", "Calls", "MiB", "Against its targets")


def at_most(limit, measured, unit):
    return _target(measured, unit, f"at most {limit:,g}", measured <= limit)


def at_least(limit, measured, unit):
    return _target(measured, unit, f"at least {limit:,g}", measured >= limit)


def _target(measured, unit, target, met):
    return f"{round(measured, 2):,g} {unit} ({target}{'' if met else ': **missed**'})"


class Report:
    def __init__(self):
        self._rows = []

    def row(self, work, cost, *targets):
        """`cost` is None for work that is not a whole process."""
        figures = (f"{cost.seconds:.2f}", f"{cost.calls:,}", f"{cost.mib:.0f}") if cost else ("", "", "")
        self._rows.append((work, *figures, "; ".join(targets)))
        print(*self._rows[-1], f"{cost.cpu:.2f} CPU seconds" if cost else "", sep="  ", file=sys.stderr)

    def beside(self, tool, cost):
        """What another tool took for the work of the last row."""
        self.row(f"… by {tool}", cost)

    def markdown(self, repeats):
        machine = (
            f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, "
            f"Python {platform.python_version()}. Creations ran once; the rest are medians of {repeats}."
        )
        lines = [_HEADING, ("---", "--:", "--:", "--:", "---"), *self._rows]
        return "\n".join([machine, "", *(f"| {' | '.join(line)} |" for line in lines)])
