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
import yaml

from tests.support.room import remove_every_group

HERE = Path(__file__).parent
NODEYARD = Path(sys.executable).with_name("nodeyard")
CLUSTER = "demo"


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu: float
    mib: float
    calls: int


def isolate(url):
    """Leave this process and its children no way to a real account."""
    for name in [name for name in os.environ if name.startswith(("AWS_", "NODEYARD_", "TF_"))]:
        del os.environ[name]
    os.environ.update(
        AWS_ENDPOINT_URL=url,
        AWS_ACCESS_KEY_ID="sandbox",
        AWS_SECRET_ACCESS_KEY="sandbox",
        AWS_DEFAULT_REGION="us-east-1",
        AWS_CONFIG_FILE=os.devnull,
        AWS_SHARED_CREDENTIALS_FILE=os.devnull,
        AWS_EC2_METADATA_DISABLED="true",
        NO_PROXY="127.0.0.1",
        no_proxy="127.0.0.1",
    )
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode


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
        documents = [("TargetCluster", CLUSTER, {"region": "us-east-1"})]
        for index in range(pools):
            name = f"pool-{index:04}"
            pool = {
                "type": type,
                "size": {"min": 0, "max": 10, "desired": 1},
                "instanceTypes": ["m5.large"],
                "labels": {"workload": name},
                "tags": {"team": "platform"},
                "template": {"role": f"{CLUSTER}-node"},
            }
            documents.append(("WorkerPool", name, pool))
        path = self.folder / f"{type}-{pools}.yaml"
        path.write_text(
            yaml.safe_dump_all(
                {
                    "apiVersion": "nodeyard.dev/v1alpha1",
                    "kind": kind,
                    "metadata": {"name": name},
                    "spec": spec,
                }
                for kind, name, spec in documents
            )
        )
        return path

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

    def apply(self, spec):
        return self.nodeyard("apply", spec, "--no-kubernetes", "--yes", NODEYARD_PACING="off")

    def floor(self, pools):
        return self.once(sys.executable, HERE / "floor.py", CLUSTER, pools)
