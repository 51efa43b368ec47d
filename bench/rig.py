"""A served sandbox, and real processes measured against it."""

import json
import os
import statistics
import subprocess
import sys
import time
from dataclasses import astuple, dataclass
from pathlib import Path

import boto3

from tests.support.room import remove_every_group
from tests.support.specs import small_pool, write_spec

HERE = Path(__file__).parent
NODEYARD = Path(sys.executable).with_name("nodeyard")
CLUSTER = "demo"


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu: float
    mib: float
    calls: int


class Rig:
    def __init__(self, sandbox, folder, repeats):
        self.sandbox, self.folder, self.repeats = sandbox, folder, repeats
        self.ec2, self.autoscaling = boto3.client("ec2"), boto3.client("autoscaling")

    def delay(self, milliseconds):
        self.sandbox.clear_faults()
        if milliseconds:
            self.sandbox.inject("latency", seconds=milliseconds / 1000)

    def start_empty(self):
        self.sandbox.reset()
        remove_every_group(boto3.client("eks"), self.autoscaling, time.sleep)

    def spec(self, pools, type="AutoScaling"):
        """Pools of one node, each with user data of its own."""
        common = {"instanceTypes": ["m5.large"], "tags": {"team": "platform"}}
        names = (f"pool-{index:04}" for index in range(pools))
        specs = {name: small_pool(type, CLUSTER, 1, labels={"workload": name}, **common) for name in names}
        return write_spec(self.folder / f"{type}-{pools}.yaml", CLUSTER, {"region": "us-east-1"}, specs)

    def once(self, *command, status=0, **environment):
        self.sandbox.clear_calls()
        done = subprocess.run(
            [sys.executable, "-S", HERE / "stopwatch.py", *map(str, command)],
            env=os.environ | environment,
            capture_output=True,
            text=True,
        )
        if done.returncode != status:
            sys.exit(f"{' '.join(map(str, command))} ended with {done.returncode}:\n{done.stderr[-4000:]}")
        return Cost(**json.loads(done.stdout), calls=len(self.sandbox.calls))

    def in_turn(self, *contenders):
        """Each one's medians. They take turns, so that a slow minute is slow for all."""
        rounds = [[run() for run in contenders] for _ in range(self.repeats)]
        return [
            Cost(*map(statistics.median_low, zip(*map(astuple, costs), strict=True)))
            for costs in zip(*rounds, strict=True)
        ]

    def nodeyard(self, *args, **options):
        return self.once(NODEYARD, *args, **options)

    def plan(self, spec, status=0):
        return self.nodeyard("plan", spec, "--no-kubernetes", "--check", status=status)

    def apply(self, spec, pacing="off"):
        return self.nodeyard("apply", spec, "--no-kubernetes", "--yes", NODEYARD_PACING=pacing)

    def floor(self, pools):
        return self.once(sys.executable, HERE / "floor.py", CLUSTER, pools)
