"""A rollout's live lines: each pool's progress, and an estimate only where there is a basis for one."""

import io
import re
from contextlib import contextmanager

import pytest
from rich.console import Console

from nodeyard.cli import progress
from nodeyard.cli.board import Board
from nodeyard.cli.pace import Standing
from nodeyard.engine.events import Event
from nodeyard.model.disruption import Phase


def shown(board, now, width=60, height=24):
    return [text for text, _ in board.lines(now, width, height)]


def rolling(*looks, pool="web", board=None):
    """Each look is a minute, the nodes that are left, and perhaps a phase."""
    board = board or Board()
    for minute, left, *phase in looks:
        board.see(Standing(pool, left, *phase or [Phase.ROLLING]), minute * 60)
    return board


def test_the_estimate_needs_a_replaced_node_counts_down_and_is_withdrawn_when_overdue():
    assert shown(rolling((0, 10, Phase.CANARY)), 240) == ["web: 0 of 10 nodes replaced, canary"]
    board = rolling((0, 10), (5, 9), (10, 8))
    assert shown(board, 600, width=80) == ["[##----------] web: 2 of 10 nodes replaced, about 40m left"]
    assert shown(board, 780) == ["web: 2 of 10 nodes replaced, about 37m left"]
    assert shown(board, 1260) == ["web: 2 of 10 nodes replaced, slower than so far"]
    assert shown(rolling((0, 40), (5, 39)), 300) == ["web: 1 of 40 nodes replaced, about 3h20m left"]
    assert "left" not in shown(rolling((0, 2), (5, 1)), 660)[0]


@pytest.mark.parametrize(
    ("left", "phase"), [(8, Phase.STALLED), (None, Phase.PAUSED), (None, Phase.WAITING), (None, None)]
)
def test_a_rollout_that_stands_still_has_no_estimate_and_keeps_its_pace(left, phase):
    board = rolling((0, 10), (5, 9), (10, 8), (10, left, phase))
    assert shown(board, 610) == ["web: 2 of 10 nodes replaced" + (f", {phase.lower()}" if phase else "")]
    rolling((500, 8), (505, 7), board=board)
    assert shown(board, 505 * 60) == ["web: 3 of 10 nodes replaced, about 35m left"]


def test_a_listing_that_lags_does_not_take_the_count_back():
    assert "2 of 4" in shown(rolling((0, 4), (5, 2), (6, 3)), 360)[0]


def test_the_whole_run_has_an_estimate_unless_a_pool_is_stalled():
    board = rolling((0, 4, Phase.WAITING), pool="next", board=rolling((0, 3), (5, 2)))
    assert shown(board, 300)[1:] == [
        "next: 0 of 4 nodes replaced, waiting",
        "0 of 2 pools finished, 6 nodes to go, about 30m left in all",
    ]
    rolling((5, 1, Phase.STALLED), pool="stuck", board=board)
    assert shown(board, 300)[-1] == "0 of 3 pools finished, 7 nodes to go"


@pytest.mark.parametrize("height", [1, 2, 4, 6, 24, 100])
def test_two_hundred_pools_take_half_the_window_and_the_stalled_one_leads(height):
    board = Board()
    for number in range(200):
        phase = {150: Phase.STALLED, 100: Phase.ROLLING}.get(number, Phase.WAITING)
        rolling((0, 3, phase), pool=f"p{number}", board=board).hear(Event("waiting", f"p{number}", "for it"))
    board.hear(Event("finished", "p0", "done"))
    lines = shown(board, 0, height=height)
    assert len(lines) <= max(1, height // 2)
    assert lines[-1] == "1 of 200 pools finished, 597 nodes to go"
    if height >= 24:
        assert [line[:4] for line in lines if line[0] == "p"][:2] == ["p150", "p100"]
        assert lines[-2] == f"and {199 - sum(line[0] == 'p' for line in lines)} more pools"


@pytest.fixture
def frames(monkeypatch):
    """What a terminal of 80 columns would show below the events, after each look at a pool."""
    seen = []

    class Recorded(progress.Progress):
        def see(self, standing):
            super().see(standing)
            seen.append("\n".join(line.plain for line in self.live_lines().renderables))

    @contextmanager
    def display(clock):
        yield Recorded(clock, Console(file=io.StringIO(), width=80, height=24))

    monkeypatch.setattr(progress, "display", display)
    return seen


@pytest.mark.parametrize(
    ("pool_type", "edit"),
    [
        ("AutoScaling", {"template": {"disk": {"sizeGiB": 77}}}),
        ("AutoScaling", {"type": "Machines"}),
        pytest.param("Managed", {"template": {"disk": {"sizeGiB": 77}}}, marks=pytest.mark.slow),
        pytest.param("Machines", {"template": {"disk": {"sizeGiB": 77}}}, marks=pytest.mark.slow),
    ],
)
def test_a_real_rollout_is_counted_node_by_node(kube_yard, frames, pool_type, edit):
    kube_yard.pool(pool_type, nodes=3)
    kube_yard.run("apply")
    assert "replaced" not in "".join(frames)
    kube_yard.edit(**edit)
    kube_yard.run("apply")
    text = "\n".join(frames)
    assert list(dict.fromkeys(re.findall(r"(\d) of 3 nodes replaced", text))) == list("0123"), text
    assert re.search(r"[12] of 3 nodes replaced, (about|under) \d+m left", text), text
    assert not re.search(r"0 of 3.*left", text)
    assert max(map(len, text.splitlines())) < 78


@pytest.mark.slow
def test_a_rerun_during_the_update_of_eks_counts_only_old_nodes(kube_yard, monkeypatch):
    kube_yard.pool("Managed", nodes=2)
    kube_yard.run("apply")
    old, looks = kube_yard.instance_ids(), []
    monkeypatch.setattr(progress.Progress, "watch", lambda _, plan: looks.append(plan))
    kube_yard.edit(template={"disk": {"sizeGiB": 77}})
    kube_yard.run("apply")
    surged = [each for each in looks if len(each.nodes) > 2]
    assert surged
    for look in surged:
        left = old & {node.instance.id for node in look.nodes}
        assert Standing.of(look).left == len(left)
        assert {name for change in look.changes for name in change.instance_ids} == left
