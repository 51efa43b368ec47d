"""Real instance types that moto's data leaves out, with the figures that AWS publishes for them."""

from typing import NamedTuple

from ..base import Json


class Unlisted(NamedTuple):
    like: str
    """A listed type, which supplies the architecture, the hypervisor and the zones that offer it."""
    vcpus: int
    memory_gib: float
    interfaces: int
    addresses_per_interface: int
    gpus: int = 0
    gpu_maker: str = "NVIDIA"

    def describe(self, name: str, listed: Json) -> Json:
        """The type as DescribeInstanceTypes shows it, given how that shows the type it is like."""
        network = {
            "DefaultNetworkCardIndex": 0,
            "NetworkCards": [{"NetworkCardIndex": 0, "MaximumNetworkInterfaces": self.interfaces}],
            "MaximumNetworkInterfaces": self.interfaces,
            "Ipv4AddressesPerInterface": self.addresses_per_interface,
            "Ipv6AddressesPerInterface": self.addresses_per_interface,
        }
        shared = ("ProcessorInfo", "Hypervisor", "BareMetal", "SupportedUsageClasses")
        gpus = [{"Manufacturer": self.gpu_maker, "Count": self.gpus}]
        return {
            **{key: listed[key] for key in shared if key in listed},
            "InstanceType": name,
            "CurrentGeneration": False,
            "BurstablePerformanceSupported": False,
            "VCpuInfo": {"DefaultVCpus": self.vcpus},
            "MemoryInfo": {"SizeInMiB": int(self.memory_gib * 1024)},
            "NetworkInfo": network,
            **({"GpuInfo": {"Gpus": gpus}} if self.gpus else {}),
        }


UNLISTED = {
    "a1.medium": Unlisted("m6g.large", 1, 2, 2, 4),
    "a1.large": Unlisted("m6g.large", 2, 4, 3, 10),
    "a1.xlarge": Unlisted("m6g.large", 4, 8, 4, 15),
    "a1.2xlarge": Unlisted("m6g.large", 8, 16, 4, 15),
    "a1.4xlarge": Unlisted("m6g.large", 16, 32, 8, 30),
    "a1.metal": Unlisted("m6g.metal", 16, 32, 8, 30),
    "f1.2xlarge": Unlisted("i3.large", 8, 122, 4, 15),
    "f1.4xlarge": Unlisted("i3.large", 16, 244, 8, 30),
    "f1.16xlarge": Unlisted("i3.large", 64, 976, 8, 50),
    "g3s.xlarge": Unlisted("i3.large", 4, 30.5, 4, 15, 1),
    "g3.4xlarge": Unlisted("i3.large", 16, 122, 8, 30, 1),
    "g3.8xlarge": Unlisted("i3.large", 32, 244, 8, 30, 2),
    "g3.16xlarge": Unlisted("i3.large", 64, 488, 15, 50, 4),
    "g4ad.xlarge": Unlisted("g4dn.xlarge", 4, 16, 2, 4, 1, "AMD"),
    "g4ad.2xlarge": Unlisted("g4dn.xlarge", 8, 32, 2, 4, 1, "AMD"),
    "g4ad.4xlarge": Unlisted("g4dn.xlarge", 16, 64, 3, 10, 1, "AMD"),
    "g4ad.8xlarge": Unlisted("g4dn.xlarge", 32, 128, 4, 15, 2, "AMD"),
    "g4ad.16xlarge": Unlisted("g4dn.xlarge", 64, 256, 8, 30, 4, "AMD"),
    "i3.metal": Unlisted("i3en.metal", 72, 512, 15, 50),
    "p2.xlarge": Unlisted("i3.large", 4, 61, 4, 15, 1),
    "p2.8xlarge": Unlisted("i3.large", 32, 488, 8, 30, 8),
    "p2.16xlarge": Unlisted("i3.large", 64, 732, 8, 30, 16),
    "p3.2xlarge": Unlisted("i3.large", 8, 61, 4, 15, 1),
    "p3.8xlarge": Unlisted("i3.large", 32, 244, 8, 30, 4),
    "p3.16xlarge": Unlisted("i3.large", 64, 488, 8, 30, 8),
}
