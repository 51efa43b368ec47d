"""What tests of Machines pools share: fallback lists, and a view of EC2 that no fault can hide."""

from collections import Counter

ZONES = ("us-east-1a", "us-east-1b", "us-east-1c")


def entries(*texts):
    """A fallback list from texts such as "m5.large spot"."""
    words = (text.split() for text in texts)
    return [
        {"instanceType": name, "capacityType": "Spot" if market == "spot" else "OnDemand"}
        for name, market in words
    ]


SPOT_A, SPOT_B, ON_DEMAND_A = "m6a.large spot", "m5.large spot", "m6a.large on-demand"
THREE = entries(SPOT_A, SPOT_B, ON_DEMAND_A)


def kind(machine):
    return f"{machine.instance_type} {'spot' if machine.spot else 'on-demand'}"


class Ec2:
    """The instances launched since this was made, whether or not EC2's listing shows them."""

    def __init__(self, sandbox):
        self._sandbox = sandbox
        self._seeded = {machine.id for machine in sandbox.machines()}

    def ever(self):
        return [machine for machine in self._sandbox.machines() if machine.id not in self._seeded]

    def live(self):
        return [machine for machine in self.ever() if machine.state in ("pending", "running")]

    def kinds(self):
        return Counter(map(kind, self.live()))

    def zones(self):
        return Counter(machine.zone for machine in self.live())

    def calls(self, operation="RunInstances"):
        return [call for call in self._sandbox.calls if call.operation == operation]

    def attempts(self):
        """The entry that each RunInstances call asked for."""
        asked = (call.params for call in self.calls())
        return [
            f"{each['InstanceType']} {'spot' if 'InstanceMarketOptions' in each else 'on-demand'}"
            for each in asked
        ]


def keep_out_new_machines(kubernetes, sandbox):
    """From now on, no new instance joins the cluster."""
    joined = {machine.id for machine in sandbox.machines()}

    def ignore():
        kubernetes.kubelet.ignored |= {machine.id for machine in sandbox.machines()} - joined

    sandbox.watchers.insert(0, ignore)
