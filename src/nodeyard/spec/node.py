"""NodeTemplate: what one node is like. It becomes a launch template."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from nodeyard.spec.base import (
    API_VERSION,
    DNS_NAME,
    Duration,
    Int32,
    Invalid,
    Line,
    Metadata,
    Model,
    Selector,
    Shape,
    Text,
    resource_id,
    selects,
)
from nodeyard.spec.scalars import free_form
from nodeyard.spec.spellings import AnySpelling, InGiB

Family = Literal[
    "AL2023", "AL2", "Bottlerocket", "Ubuntu", "Windows2019", "Windows2022", "Windows2025", "Custom"
]
AmiType = Literal[
    "AL2023_x86_64_STANDARD",
    "AL2023_ARM_64_STANDARD",
    "AL2023_x86_64_NVIDIA",
    "AL2023_ARM_64_NVIDIA",
    "AL2023_x86_64_NEURON",
    "AL2_x86_64",
    "AL2_x86_64_GPU",
    "AL2_ARM_64",
    "BOTTLEROCKET_x86_64",
    "BOTTLEROCKET_ARM_64",
    "BOTTLEROCKET_x86_64_FIPS",
    "BOTTLEROCKET_ARM_64_FIPS",
    "BOTTLEROCKET_x86_64_NVIDIA",
    "BOTTLEROCKET_ARM_64_NVIDIA",
    "BOTTLEROCKET_x86_64_NVIDIA_FIPS",
    "BOTTLEROCKET_ARM_64_NVIDIA_FIPS",
    "WINDOWS_CORE_2019_x86_64",
    "WINDOWS_FULL_2019_x86_64",
    "WINDOWS_CORE_2022_x86_64",
    "WINDOWS_FULL_2022_x86_64",
    "WINDOWS_CORE_2025_x86_64",
    "WINDOWS_FULL_2025_x86_64",
    "CUSTOM",
]
Variant = Literal["Core", "Full", "FIPS", "Pro"]
VolumeType = Literal["gp3", "gp3a", "gp2", "io1", "io2", "io2a", "st1", "sc1", "standard"]

# kubelet refuses a number in these maps, so `cpu: 1` has to stay text.
_KUBELET_TEXT_MAPS = frozenset(
    {
        "cpuManagerPolicyOptions",
        "evictionHard",
        "evictionMinimumReclaim",
        "evictionSoft",
        "evictionSoftGracePeriod",
        "kubeReserved",
        "qosReserved",
        "systemReserved",
        "topologyManagerPolicyOptions",
    }
)


FreeForm = Annotated[Mapping[str, Any], BeforeValidator(lambda data: free_form(data))]
KubeletConfig = Annotated[
    Mapping[str, Any], BeforeValidator(lambda data: free_form(data, _KUBELET_TEXT_MAPS))
]
Role = Annotated[
    str,
    Shape(r"[\w+=,.@-]{1,64}|arn:aws[a-z-]*:iam::\d{12}:role/[\w+=,.@/-]{1,576}", "a role's name or ARN"),
]
InstanceProfile = Annotated[
    str,
    Shape(
        r"[\w+=,.@-]{1,128}|arn:aws[a-z-]*:iam::\d{12}:instance-profile/[\w+=,.@/-]{1,640}",
        "an instance profile's name or ARN",
    ),
]
Release = Annotated[str, Shape(r"\w[\w.-]{0,63}", "a release, or latest", 'such as "20260101"')]
SsmParameter = Annotated[str, Shape(r"[\w./:-]+", "an SSM parameter's name or ARN"), Field(max_length=2048)]
DeviceName = Annotated[str, Shape(r"(/dev/)?[a-z][a-z0-9]{1,15}", "a device name", "such as /dev/xvdc")]
DiskSize = Annotated[Int32, Field(ge=1), InGiB()]
KubernetesName = Annotated[str, Field(max_length=253), Shape(DNS_NAME, "a Kubernetes name")]

_FAMILY_OF_PREFIX: dict[str, Family] = {
    "AL2023": "AL2023",
    "AL2": "AL2",
    "BOTTLEROCKET": "Bottlerocket",
    "CUSTOM": "Custom",
    "2019": "Windows2019",
    "2022": "Windows2022",
    "2025": "Windows2025",
}


def family_of(ami_type: str) -> Family:
    """The family that an EKS amiType belongs to."""
    words = ami_type.split("_")
    return _FAMILY_OF_PREFIX[words[2] if words[0] == "WINDOWS" else words[0]]


class Ami(Model):
    """Which image nodes boot from."""

    family: Annotated[Family, AnySpelling()] | None = Field(
        default=None,
        description="The operating system. With `id` or `ssmParameter`, this only sets the user data "
        "format. Default: the family of `type`, else AL2023.",
    )
    gpu: bool | None = Field(
        default=None, description="Use the image with GPU drivers. Default: follows the instance types."
    )
    type: Annotated[AmiType, AnySpelling()] | None = Field(default=None, description="An EKS amiType.")
    id: Annotated[str, resource_id("ami")] | None = Field(default=None, description="An image of your own.")
    ssm_parameter: SsmParameter | None = Field(
        default=None, description="An SSM parameter that holds an image's id."
    )
    release: Release | None = Field(
        default=None,
        description="A release to pin, or `latest` to follow AWS. Default: a new pool takes the newest "
        "release, and then keeps it.",
    )
    min_age: Duration | None = Field(
        default=None,
        description="Take an image only once it is this old, such as 7d. Not with a pinned `release` or an "
        "`id`.",
    )
    skip: tuple[Release, ...] = Field(
        default=(), description="Releases or image ids never to take. Not with a pinned `release` or an `id`."
    )
    variant: Annotated[Variant, AnySpelling()] | None = Field(
        default=None, description="Core or Full for Windows, FIPS for Bottlerocket, Pro for Ubuntu."
    )
    os_version: Annotated[str, Shape(r"\d\d\.\d\d", "an Ubuntu version", 'such as "24.04"')] | None = Field(
        default=None, description='Ubuntu\'s version, such as "24.04".'
    )

    def without_timing(self) -> Self:
        """These fields reach a node only through the image that is chosen, so digests leave them out."""
        return self.model_copy(update={"min_age": None, "skip": ()})


class Disk(Model):
    """An EBS volume."""

    size_gib: DiskSize | None = Field(
        default=None,
        alias="sizeGiB",
        description="The size, such as 100 or 100Gi. Default: 20 for most images, and 50 for Windows.",
    )
    type: Annotated[VolumeType, AnySpelling()] = Field(default="gp3", description="The EBS volume type.")
    iops: Int32 | None = Field(default=None, ge=1, description="Provisioned IOPS, for gp3, io1 and io2.")
    throughput: Int32 | None = Field(default=None, ge=1, description="Throughput in MiB/s, for gp3.")
    encrypted: bool = Field(default=True, description="Encrypt the volume.")
    kms_key_id: Line | None = Field(
        default=None, description="The KMS key's id, alias or ARN. Default: the account's key for EBS."
    )


class Volume(Disk):
    """A further EBS volume."""

    device_name: DeviceName = Field(description="Where the volume is attached, such as /dev/xvdc.")
    size_gib: DiskSize = Field(alias="sizeGiB", description="The size, such as 100 or 100Gi.")


class MetadataService(Model):
    """Access to the instance metadata service."""

    http_tokens: Annotated[Literal["required", "optional"], AnySpelling()] = Field(
        default="required", description="`required` allows IMDSv2 only."
    )
    hop_limit: int = Field(
        default=1, ge=1, le=64, description="With 1, only pods on the host's network can reach the service."
    )


class Placement(Model):
    """Where instances are placed."""

    group_name: Line | None = Field(default=None, description="An existing placement group.")
    tenancy: Annotated[Literal["default", "dedicated", "host"], AnySpelling()] | None = Field(
        default=None, description="Whether instances share hardware with other accounts."
    )


class CapacityReservation(Model):
    """Reserved capacity to launch into."""

    id: Annotated[str, resource_id("cr")] = Field(description="The capacity reservation's id.")
    type: Annotated[Literal["OnDemand", "CapacityBlock"], AnySpelling()] = Field(
        default="OnDemand",
        description="The kind of reservation. A CapacityBlock's nodes are drained before it ends.",
    )


class File(Model):
    """A file written before the node joins."""

    path: Annotated[str, Shape(r"(/|[A-Za-z]:[\\/])[^\x00-\x1f\x7f]+", "an absolute path")] = Field(
        description="The file's absolute path."
    )
    content: str = Field(repr=False, description="The file's text.")
    mode: Annotated[str, Shape(r"0?[0-7]{3,4}", "an octal mode", 'such as "0644"')] = Field(
        default="0644", description="The file's permissions, in octal."
    )


class SecretRef(Model):
    """One key of a Kubernetes Secret."""

    name: KubernetesName = Field(description="The Secret's name.")
    namespace: KubernetesName = Field(description="The Secret's namespace.")
    key: Annotated[str, Shape(r"[\w.-]{1,253}", "a key of a Secret")] = Field(
        default="value", description="The key that holds the user data. Cluster API uses `value`."
    )


class UserDataFrom(Model):
    """A bootstrap provider's output. Give one of file and secret."""

    file: Annotated[str, Shape(r"[^\x00-\x1f\x7f]+", "a file's path")] | None = Field(
        default=None, description="A file, relative to the spec file that names it. Not for the operator."
    )
    secret: SecretRef | None = Field(default=None, description="A Secret in the cluster.")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.file is None) == (self.secret is None):
            raise Invalid("needs exactly one of file and secret", "null unsets one that a NodeTemplate gives")
        return self


class Bootstrap(Model):
    """What a node does at its first boot."""

    pre_commands: tuple[Text, ...] = Field(default=(), description="Commands run before the node joins.")
    post_commands: tuple[Text, ...] = Field(default=(), description="Commands run after kubelet starts.")
    files: tuple[File, ...] = Field(default=(), description="Files written before the node joins.")
    kubelet_extra_args: tuple[Text, ...] = Field(default=(), description="More flags for kubelet.")
    kubelet_config: KubeletConfig = Field(default={}, description="Fields of KubeletConfiguration.")
    bootstrap_extra_args: tuple[Text, ...] = Field(
        default=(), description="More arguments for the bootstrap script, in families that have one."
    )
    max_pods: Int32 | None = Field(
        default=None, ge=1, description="The most pods on a node. Default: follows the instance types."
    )
    user_data: Text | None = Field(
        default=None,
        repr=False,
        description="User data, merged with what nodeyard renders. With family Custom it is passed through.",
    )
    user_data_from: UserDataFrom | None = Field(
        default=None, description="User data from a file or a Secret. Only its size and hash are ever shown."
    )
    on_user_data_change: Annotated[Literal["Roll", "Keep"], AnySpelling()] | None = Field(
        default=None,
        description="Whether to replace the nodes when the user data changes. Default: Keep if it comes "
        "from a Secret and the pool is not Managed, else Roll.",
    )


class NodeTemplateSpec(Model):
    """The settings of a node."""

    role: Role | None = Field(
        default=None, description="The node's IAM role, by name or ARN. Its instance profile is looked up."
    )
    instance_profile: InstanceProfile | None = Field(
        default=None, description="The node's instance profile, by name or ARN. Not for Managed pools."
    )
    ami: Ami = Field(default=Ami(), description="Which image nodes boot from.")
    disk: Disk = Field(default=Disk(), description="The EBS volume that holds pods and their images.")
    volumes: tuple[Volume, ...] = Field(default=(), description="Further EBS volumes.")
    instance_store: Annotated[Literal["RAID0"], AnySpelling()] | None = Field(
        default=None, description="Stripe the local NVMe disks, and keep pods and images there."
    )
    security_groups: tuple[Annotated[Selector, selects("sg")], ...] = Field(
        default=(),
        description="Attach the security groups that match any of these selectors. Default: those with the "
        "discovery tag.",
    )
    cluster_security_group: bool = Field(default=True, description="Attach EKS's own security group too.")
    metadata_service: MetadataService = Field(
        default=MetadataService(), description="Access to the instance metadata service."
    )
    key_name: Line | None = Field(default=None, description="An EC2 key pair, for SSH.")
    public_ip: bool | None = Field(
        default=None,
        alias="publicIP",
        description="Give nodes a public address. Default: the subnet decides.",
    )
    detailed_monitoring: bool = Field(default=False, description="Send CloudWatch metrics every minute.")
    nitro_enclaves: bool = Field(default=False, description="Enable Nitro Enclaves.")
    placement: Placement | None = Field(default=None, description="A placement group, and tenancy.")
    capacity_reservation: CapacityReservation | None = Field(
        default=None, description="Reserved capacity to launch into."
    )
    bootstrap: Bootstrap = Field(default=Bootstrap(), description="What a node does at its first boot.")
    keep_versions: int = Field(
        default=5, ge=1, le=9999, description="Launch template versions to keep, besides those in use."
    )
    launch_template_data: FreeForm = Field(
        default={}, description="Any other field of EC2's launch template data, under EC2's own names."
    )


class NodeTemplate(Model):
    """Node settings that pools share. Each pool still gets its own launch template."""

    api_version: Literal["nodeyard.dev/v1alpha1"] = Field(default=API_VERSION, description="The format.")
    kind: Literal["NodeTemplate"] = Field(default="NodeTemplate", description="The kind of document.")
    metadata: Metadata = Field(description="The document's name, labels and annotations.")
    spec: NodeTemplateSpec = Field(default=NodeTemplateSpec(), description="The settings of a node.")
