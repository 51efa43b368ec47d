"""The spec that a simulation's user edits, and how a pool's nodes differ from it."""

import json
import math

from tests.support.yard import merged

NEVER_JOINS = "echo sandbox:never-join"
READY_TIMEOUT, DRAIN_TIMEOUT, REPAIR_AFTER = 120, 180, 300
TAINT = {"key": "dedicated", "value": "yes", "effect": "NoSchedule"}


def command(text):
    """An edit that outdates every node."""
    return {"template": {"bootstrap": {"preCommands": [text]}}}


def command_of(pool):
    return pool["template"].get("bootstrap", {}).get("preCommands", [""])[0]


def size_range(pool):
    size = pool["size"]
    return size.get("desired", size["min"]), size.get("desired", size["max"])


def offerings(pool):
    """The instance types that a pool may run, each with whether it is spot."""
    if "fallback" in pool:
        return {(each["instanceType"], each.get("capacityType") == "Spot") for each in pool["fallback"]}
    markets = (False, True) if "mix" in pool else (pool.get("capacityType") == "Spot",)
    return {(name, spot) for name in pool["instanceTypes"] for spot in markets}


def on_demand_share(mix, size):
    base = min(mix["onDemandBase"], size)
    return base + math.ceil((size - base) * mix["onDemandPercent"] / 100)


def outdated(pool, machine, node):
    """Why an instance is not what the spec asks for, if it is not. It does not ask nodeyard."""
    in_group = "aws:autoscaling:groupName" in machine.tags
    pool_type = "Managed" if machine.nodegroup else "AutoScaling" if in_group else "Machines"
    if pool_type != pool["type"]:
        return f"belongs to a pool of type {pool_type}"
    if (machine.instance_type, machine.spot) not in offerings(pool):
        return f"is {'a spot' if machine.spot else 'an on-demand'} {machine.instance_type}"
    if command_of(pool).encode() not in machine.user_data:
        return "has other user data"
    if node and node.labels.get("tier") != pool.get("labels", {}).get("tier"):
        return "has other labels"
    if node and (TAINT["key"] in node.taint_keys) != (TAINT in pool.get("taints", ())):
        return "has other taints"
    return None


class Spec:
    def __init__(self):
        self.pools = {}

    def add(self, pool_type, name="web", *, nodes=2, **fields):
        self.pools[name] = {
            "type": pool_type,
            "size": {"min": 0, "max": 10, "desired": nodes},
            "instanceTypes": ["m5.large"],
            "template": {"role": "demo-node"},
            "rollout": {"readyTimeout": f"{READY_TIMEOUT}s", "drainTimeout": f"{DRAIN_TIMEOUT}s"},
        }
        self.edit(name, **fields)

    def edit(self, name="web", **changes):
        """Maps merge, and None removes a key."""
        self.pools[name] = merged(self.pools[name], changes)

    def write(self, path):
        documents = [("TargetCluster", "demo", {"region": "us-east-1"})]
        documents += [("WorkerPool", name, spec) for name, spec in self.pools.items()]
        texts = (
            json.dumps(
                {
                    "apiVersion": "nodeyard.dev/v1alpha1",
                    "kind": kind,
                    "metadata": {"name": name},
                    "spec": spec,
                }
            )
            for kind, name, spec in documents
        )
        path.write_text("\n---\n".join(texts))
        return path
