"""The truth about the sandbox's account, which no fault hides."""

import base64
import re

from nodeyard.sandbox import CannotJoin, admit
from tests.simulation.workloads import NodeView

POOL_TAG, GROUP_TAG = "nodeyard:pool", "aws:autoscaling:groupName"
POOLS = ("web", "batch")

_POOL = re.compile(rf"\b({'|'.join(POOLS)})\b")
_ID = re.compile(r"\b(?:i|lt)-[0-9a-f]{17}\b")


def pool_of(machine):
    return machine.tags.get(POOL_TAG) or pool_named_in(machine.tags.get(GROUP_TAG, ""))


def pool_named_in(text):
    """The name of each of a pool's resources holds the pool's."""
    return found[1] if (found := _POOL.search(text)) else None


def tags_of(item):
    return {tag["Key"]: tag["Value"] for tag in item.get("Tags", ())}


class Account:
    def __init__(self, sandbox, clock):
        self._sandbox, self._clock = sandbox, clock
        self.foreign_machines = {machine.id: machine for machine in sandbox.machines()}
        self.foreign_at_start = self.foreign_resources()
        self.machines = {}
        """The live instances that have been launched since the start, by id."""
        self.launched_at = {}
        self.unasked_for = set()
        """The instances that a group launched beyond its desired size, in order to replace another."""
        self._never_live = set(self.foreign_machines)  # the ids that `machines` can never hold again
        self._pools = {}  # by the id of an instance or a template
        self._instances = {}  # by the name of its node

    def ask(self, service, operation, **params):
        return self._sandbox.call(service, operation, params, aside=True)

    def refresh(self):
        """Looks at the instances again, and describes what has changed."""
        before = self.machines
        found = self._sandbox.machines(without=self._never_live)
        self._never_live.update(each.id for each in found if each.state == "terminated")
        self.machines = {each.id: each for each in found if each.state in ("pending", "running")}
        changes = [
            f"terminated {each} ({before[each].private_dns})" for each in before if each not in self.machines
        ]
        for each in self.machines.values():
            if each.id not in before:
                self.launched_at[each.id] = self._clock.now()
                self._pools[each.id], self._instances[each.private_dns] = pool_of(each), each.id
                what = f"{each.instance_type}{' spot' * each.spot} in {each.zone} for {pool_of(each)}"
                changes.append(f"launched {each.id} ({each.private_dns}): {what}")
        for each in self.machines.values():
            if each.id not in before and self._is_over_size(each.tags.get(GROUP_TAG), before | self.machines):
                self.unasked_for.add(each.id)
        return changes

    def members(self, pool):
        return [each for each in self.machines.values() if pool_of(each) == pool]

    def node_to_be(self, machine):
        """The node that an instance would join as, if it could join.

        Its labels and taints are settled at launch, so an edit of those outdates it before it has a Node.
        """
        try:
            labels, taints = admit(machine, "demo", self._sandbox.groups_let_in("demo"))
        except CannotJoin:
            return None
        return NodeView(False, False, labels, {}, (), taint_keys=tuple(each.key for each in taints))

    def templates(self, pool):
        """Without those that EKS derives."""
        return [each for each in self._templates() if each["LaunchTemplateName"].startswith(f"demo-{pool}")]

    def scaling_groups(self, pool):
        """Backing groups included."""
        return [each for each in self._groups() if pool_named_in(each["AutoScalingGroupName"]) == pool]

    def nodegroups(self, pool):
        names = self.ask("eks", "ListNodegroups", clusterName="demo")["nodegroups"]
        return [name for name in names if pool_named_in(name) == pool]

    def hold(self, pool):
        """The text of the tag that holds the pool at an earlier version."""
        return " ".join(tags_of(each).get("nodeyard:hold", "") for each in self.templates(pool))

    def held_user_data(self, pool):
        """What a held pool launches, which may be older than any of its nodes."""
        held = (each for each in self.templates(pool) if "nodeyard:hold" in tags_of(each))
        return [base64.b64decode(self.version_data(each, "$Default").get("UserData", "")) for each in held]

    def version_data(self, template, version):
        params = {"LaunchTemplateId": template["LaunchTemplateId"], "Versions": [version]}
        reply = self.ask("ec2", "DescribeLaunchTemplateVersions", **params)
        return reply["LaunchTemplateVersions"][0]["LaunchTemplateData"]

    def foreign_resources(self):
        named = {each["AutoScalingGroupName"]: each for each in self._groups()}
        named |= {each["LaunchTemplateName"]: each for each in self._templates()}
        # EKS names what it derives from a node group as it likes.
        return {name: each for name, each in named.items() if not name.startswith(_PREFIXES)}

    def why_terminated(self, machine):
        group = machine.tags.get(GROUP_TAG)
        found = self.ask("autoscaling", "DescribeScalingActivities", AutoScalingGroupName=group)["Activities"]
        ended = f"Terminating EC2 instance: {machine.id}"
        return next((each["Cause"] for each in found if each["Description"] == ended), "")

    def target_of(self, call):
        """The pool that a write is for, and the instance, where it has them."""
        if call.service == "kubernetes":
            target = call.params["target"]
            instance_id = self._instances.get(getattr(target, "node", target))
            return self._pools.get(instance_id), instance_id
        text = str(call.params)
        if not (found := _ID.search(text)):
            return pool_named_in(text), None
        if found[0] not in self._pools:
            for each in self._templates():
                self._pools[each["LaunchTemplateId"]] = tags_of(each).get(POOL_TAG)
        return self._pools.get(found[0]), found[0] if found[0].startswith("i-") else None

    def _is_over_size(self, group, machines):
        size = sum(each.tags.get(GROUP_TAG) == group for each in machines.values())
        found = self._groups(AutoScalingGroupNames=[group]) if group else ()
        return any(size > each["DesiredCapacity"] for each in found)

    def _templates(self):
        return self.ask("ec2", "DescribeLaunchTemplates")["LaunchTemplates"]

    def _groups(self, **selection):
        return self.ask("autoscaling", "DescribeAutoScalingGroups", **selection)["AutoScalingGroups"]


_PREFIXES = ("eks-", *(f"demo-{pool}" for pool in POOLS))
