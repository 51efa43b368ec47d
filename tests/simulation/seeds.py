"""Running seeds outside pytest. Spawned workers cannot import these from `__main__`."""

import gc
import sys
import time
import traceback
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor

from tests.simulation.schedule import play
from tests.simulation.world import Finding


def replay_command(seed):
    return f".venv/bin/python -m tests.simulation replay {seed}"


def replay(seed):
    world = play(seed)
    print("\n".join(world.history))
    return any(not finding.known_fault for finding in world.findings)


def soak(first, end, jobs):
    known, failed, seconds = defaultdict(list), 0, 0
    seeds = range(first, end)
    with ProcessPoolExecutor(jobs, initializer=_warm_up) as workers:
        for seed, (findings, cost) in zip(seeds, workers.map(_findings, seeds), strict=True):
            seconds += cost
            for name in {finding.known_fault for finding in findings} - {None}:
                known[name].append(seed)
            if new := [finding for finding in findings if not finding.known_fault]:
                failed += 1
                print(f"FAILED: {replay_command(seed)}", *new[:3], sep="\n    ", flush=True)
            if (done := seed - first + 1) % 100 == 0:
                print(f"{done} of {len(seeds)}", file=sys.stderr, flush=True)
    for name, hit in sorted(known.items()):
        print(f"known fault, in {len(hit)} seeds ({', '.join(map(str, hit[:3]))}): {name}")
    print(f"{len(seeds)} schedules, {failed} failed, {seconds / max(1, len(seeds)):.2f} CPU seconds each")
    return bool(failed)


def _warm_up():
    play(-1)
    # AWS's models and moto are millions of objects and no garbage, which every collection would walk.
    gc.freeze()
    gc.set_threshold(20_000, 5, 5)


def _findings(seed):
    started = time.process_time()
    try:
        findings = play(seed).findings
    except BaseException as error:
        if isinstance(error, KeyboardInterrupt):
            raise
        findings = [Finding("the simulation broke", traceback.format_exc(limit=-3), None)]
    return findings, time.process_time() - started
