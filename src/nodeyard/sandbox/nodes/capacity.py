"""What a node offers to pods: its instance type's resources, less what the EKS images reserve."""

from collections import Counter

from ..base import Json
from ..ec2 import instance_types
from .joining import user_data_says
from .machines import Machine

NO_DEVICES = "sandbox:no-devices"
"""A node whose user data contains this text offers no accelerator, as when its driver is broken."""

_GPU_RESOURCES = {"NVIDIA": "nvidia.com/gpu", "AMD": "amd.com/gpu", "Habana": "habana.ai/gaudi"}
_EVICTION_THRESHOLD_MIB = 100


def resources(machine: Machine) -> Json:
    """The `capacity` and `allocatable` of a node's status."""
    info = instance_types.find(machine.instance_type)
    cpus, memory, pods = info["VCpuInfo"]["DefaultVCpus"], info["MemoryInfo"]["SizeInMiB"], _max_pods(info)
    devices = {} if user_data_says(machine, NO_DEVICES) else _devices(info)
    whole = {"pods": str(pods)} | {name: str(count) for name, count in devices.items()}
    disk = machine.disk_gib * 1024
    return {
        "capacity": whole | {"cpu": str(cpus), "memory": f"{memory}Mi", "ephemeral-storage": f"{disk}Mi"},
        "allocatable": whole
        | {
            "cpu": f"{cpus * 1000 - _reserved_millicores(cpus)}m",
            "memory": f"{max(0, memory - (255 + 11 * pods) - _EVICTION_THRESHOLD_MIB)}Mi",
            "ephemeral-storage": f"{max(0, disk * 9 // 10 - 1024)}Mi",
        },
    }


def _max_pods(info: Json) -> int:
    """Each pod takes a secondary address of the default network card, and two use the host's network."""
    network = info["NetworkInfo"]
    card = network["NetworkCards"][network["DefaultNetworkCardIndex"]]
    return int(card["MaximumNetworkInterfaces"] * (network["Ipv4AddressesPerInterface"] - 1) + 2)


def _reserved_millicores(cpus: int) -> int:
    """6% of the first core, 1% of the second, 0.5% of the next two, and 0.25% of the rest."""
    return int(sum((60, 10, 5, 5)[:cpus]) + 2.5 * max(0, cpus - 4))


def _devices(info: Json) -> Counter[str]:
    found: Counter[str] = Counter()
    for gpu in info.get("GpuInfo", {}).get("Gpus", ()):
        if name := _GPU_RESOURCES.get(gpu["Manufacturer"]):
            # A type with a fraction of a GPU has a count of 0, and offers that fraction as one device.
            found[name] += gpu.get("Count") or 1
    for device in info.get("NeuronInfo", {}).get("NeuronDevices", ()):
        found["aws.amazon.com/neuron"] += device["Count"]
    return found
