"""TargetCluster: an existing cluster that pools join."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field

from nodeyard.spec.base import (
    API_VERSION,
    Int32,
    KubernetesVersion,
    Line,
    Metadata,
    Model,
    Shape,
    SoughtValue,
    Tags,
    resource_id,
)

Region = Annotated[str, Shape(r"[a-z]{2,4}(-[a-z]+)+-\d{1,2}", "an AWS Region", "such as us-east-1")]
AccountId = Annotated[str, Shape(r"\d{12}", "an account id of 12 digits")]
RoleArn = Annotated[
    str,
    Shape(
        r"arn:aws[a-z-]*:iam::\d{12}:role/[\w+=,.@/-]{1,576}",
        "an IAM role's ARN",
        "such as arn:aws:iam::123456789012:role/nodeyard",
    ),
]
EksName = Annotated[
    str, Shape(r"[0-9A-Za-z][\w-]{0,99}", "up to 100 letters, digits, '-' or '_', from a letter or digit on")
]
QueueName = Annotated[str, Shape(r"[\w-]{1,80}", "an SQS queue's name", "give the name, not the URL or ARN")]

ONE_POOL_ONLY = ("cluster", "adopt", "renamedFrom")
"""These fields say which pool a WorkerPool is, so `poolDefaults` cannot hold them."""


class SelfManaged(Model):
    """A cluster that EKS does not run, such as one made by kOps or kubeadm."""

    vpc_id: Annotated[str, resource_id("vpc")] = Field(description="The VPC that the cluster is in.")


class DiscoveryTag(Model):
    """The tag that marks a cluster's subnets and security groups."""

    key: Line | None = Field(default=None, description="Default: `nodeyard.dev/discovery/<cluster>`.")
    value: SoughtValue | None = Field(default=None, description="Default: the cluster's name.")


class Network(Model):
    """How the cluster's network is set up. nodeyard does not configure the VPC CNI."""

    prefix_delegation: bool = Field(
        default=False, description="The VPC CNI assigns prefixes, so that a node holds more pods."
    )
    custom_networking: bool = Field(
        default=False, description="The VPC CNI uses custom networking, so that a node holds fewer pods."
    )
    webhook_ports: tuple[Annotated[int, Field(ge=1, le=65535)], ...] = Field(
        default=(), description="Ports on which the control plane must reach nodes; `doctor` checks them."
    )


class TargetClusterSpec(Model):
    """Where the cluster is, and the defaults for its pools."""

    region: Region = Field(description="The cluster's AWS Region.")
    account_id: AccountId | None = Field(
        default=None, description="The AWS account. Credentials for any other are refused."
    )
    assume_role_arn: RoleArn | None = Field(
        default=None, alias="assumeRoleARN", description="A role to assume for all calls for this cluster."
    )
    eks_name: EksName | None = Field(default=None, description="The name in EKS. Default: `metadata.name`.")
    self_managed: SelfManaged | None = Field(
        default=None, description="Set for a cluster that EKS does not run, such as kOps or kubeadm."
    )
    kubernetes_version: KubernetesVersion | None = Field(
        default=None, description="The default Kubernetes version of this cluster's pools."
    )
    discovery_tag: DiscoveryTag = Field(
        default=DiscoveryTag(),
        description="The tag that finds subnets and security groups for pools that select none.",
    )
    network: Network = Field(default=Network(), description="How the cluster's network is set up.")
    max_concurrent_rollouts: Int32 = Field(
        default=1, ge=1, description="How many pools may replace nodes at one time."
    )
    interruption_queue: QueueName | None = Field(
        default=None, description="The SQS queue from which the operator reads interruption notices."
    )
    tags: Tags = Field(default={}, description="AWS tags for everything made for this cluster.")
    pool_defaults: Mapping[str, Any] | None = Field(
        default=None,
        repr=False,
        description="Defaults for the spec of every WorkerPool. A pool's own fields override them: maps "
        "merge, lists replace, null unsets.",
    )


class TargetCluster(Model):
    """An existing Kubernetes cluster. nodeyard never creates one."""

    api_version: Literal["nodeyard.dev/v1alpha1"] = Field(default=API_VERSION, description="The format.")
    kind: Literal["TargetCluster"] = Field(default="TargetCluster", description="The kind of document.")
    metadata: Metadata = Field(description="The document's name, labels and annotations.")
    spec: TargetClusterSpec = Field(description="Where the cluster is, and the defaults for its pools.")
