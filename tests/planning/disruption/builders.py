"""Members of a group, as frozen data."""

from nodeyard.model.resources import Instance, MachineSet
from nodeyard.model.workloads import Node
from nodeyard.planning.members import Member

GROUP = MachineSet(name="web", minimum=0, maximum=0, desired=0, tags={}, template=None, instances=())


def member(name, *, age=0, zone="a", spot=False, ready=True, cordoned=False, draining=False, **more):
    instance = Instance(name, "running", "m5.large", zone, launched_at=1000 - age, spot=spot)
    node = Node(name, name, ready, cordoned or draining, draining, shielded=False, kubelet_version="v1.33.0")
    return Member(instance, GROUP, node, ready, **more)


def members(prefix, number, **facts):
    """The oldest comes first."""
    return [member(f"{prefix}{index}", age=number - index, **facts) for index in range(number)]


def ids(chosen):
    return [each.id for each in chosen]
