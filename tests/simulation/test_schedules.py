"""The first seeds of the soak, and that a seed gives one history."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from botocore import xform_name

from tests.simulation.schedule import play
from tests.simulation.seeds import replay_command

SEEDS = [pytest.param(seed, marks=pytest.mark.slow if seed >= 36 else ()) for seed in range(300)]
SEEDS += [10_033, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (10_113, 10_193, 10_253, 10_293))]

_PRINT_HISTORIES = """
import sys
from tests.simulation.schedule import play
histories = {seed: play(int(seed)).history for seed in sys.argv[1:]}
for seed in sorted(histories):
    print(*histories[seed], sep="\\n")
"""


@pytest.mark.parametrize("seed", SEEDS)
def test_a_schedule_breaks_no_rule(seed):
    unknown = [str(each) for each in play(seed).findings if not each.known_fault]
    assert not unknown, "\n".join([*unknown, f"To see its history: {replay_command(seed)}"])


def _histories(seeds, hash_seed):
    return subprocess.run(
        [sys.executable, "-c", _PRINT_HISTORIES, *map(str, seeds)],
        env=os.environ | {"PYTHONHASHSEED": str(hash_seed)},
        cwd=Path(__file__).parents[2],
        stdout=subprocess.PIPE,
        check=True,
    ).stdout.splitlines()


@pytest.mark.parametrize("seeds", [range(4), pytest.param(range(4, 40), marks=pytest.mark.slow)], ids=str)
def test_a_seed_gives_one_history_in_any_process_and_after_any_other(seeds):
    first = _histories(seeds, hash_seed=1)
    assert len(first) > 100
    assert first == _histories(reversed(seeds), hash_seed=2)


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 8))])
def test_the_history_is_the_same_over_the_wire(seed, sandbox, aws):
    """The short cut to the sandbox changes nothing that nodeyard says or does."""

    def over_the_wire(call):
        return getattr(aws.client(call.service), xform_name(call.operation))(**call.params)

    def comparable(history):
        return [line.partition("got no reply")[0] for line in history]  # the rest names the address

    assert comparable(play(seed, sandbox=sandbox, send_to_aws=over_the_wire).history) == comparable(
        play(seed).history
    )
