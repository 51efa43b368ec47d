"""The measurements and the targets, as Markdown."""

import os
import platform
import sys


class Report:
    def __init__(self):
        self._costs, self._targets = [], []

    def cost(self, work, tool, latency, cost, ours=None):
        """`ours` is nodeyard's cost for the same work."""
        ratio = f"{cost.seconds / ours.seconds:.1f}" if ours else ""
        figures = (f"{cost.seconds:.2f}", f"{cost.cpu:.2f}", ratio, cost.calls, f"{cost.mib:.0f}")
        self._costs.append((work, f"{latency} ms", tool, *figures))
        print(*self._costs[-1], sep="  ", file=sys.stderr)

    def at_most(self, what, measured, limit):
        self._target(what, f"at most {limit:g}", measured, measured <= limit)

    def at_least(self, what, measured, limit):
        self._target(what, f"at least {limit:g}", measured, measured >= limit)

    def _target(self, what, target, measured, met):
        self._targets.append((what, target, f"{round(measured, 2):g}", "met" if met else "**missed**"))

    def markdown(self, repeats):
        machine = (
            f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, "
            f"Python {platform.python_version()}. Creations ran once; the rest are medians of {repeats}."
        )
        costs = ("Work", "Latency", "Tool", "Seconds", "CPU seconds", "Time / nodeyard's", "Calls", "MiB")
        targets = ("Measure", "Target", "Measured", "Verdict")
        return "\n\n".join([machine, _table(costs, self._costs), _table(targets, self._targets)])


def _table(heading, rows):
    lines = [heading, ["---"] * len(heading), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
