"""The account and cluster under test, and the checks that come before the first write."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import boto3
from botocore.config import Config

from nodeyard.aws.client import Aws
from nodeyard.clock import Clock
from nodeyard.kube import access
from nodeyard.model.workloads import Node

Json = dict[str, Any]

LIVE = {"Name": "instance-state-name", "Values": ["pending", "running", "stopping", "stopped"]}
_CONFIG = Config(retries={"mode": "standard", "total_max_attempts": 5})


class Unfit(Exception):
    """Why the tests do not start."""


@dataclass
class Site:
    """It reads AWS with plain boto3, so that a mistake of nodeyard's cannot hide itself."""

    account: str
    region: str
    cluster: str
    role: str
    caller_role: str | None
    instance_type: str
    subnets: list[str]
    kubeconfig: Path | None
    session: boto3.Session
    clock: Clock
    _clients: dict[str, Any] = field(default_factory=dict)

    def client(self, service: str) -> Any:
        if service not in self._clients:
            session: Any = self.session  # Its stubs take only literal names.
            self._clients[service] = session.client(service, self.region, config=_CONFIG)
        return self._clients[service]

    def listed(self, service: str, operation: str, path: str, **params: Any) -> list[Any]:
        return list(self.client(service).get_paginator(operation).paginate(**params).search(path))

    @cached_property
    def control_plane(self) -> Json:
        found: Json = self.client("eks").describe_cluster(name=self.cluster)["cluster"]
        return found

    @property
    def partition(self) -> str:
        return str(self.control_plane["arn"].split(":")[1])

    @property
    def is_aws(self) -> bool:
        host = urlsplit(self.client("ec2").meta.endpoint_url).hostname or ""
        return host.endswith((".amazonaws.com", ".amazonaws.com.cn", ".api.aws"))

    def instances(self, *filters: Json) -> list[Json]:
        return self.listed("ec2", "describe_instances", "Reservations[].Instances[]", Filters=list(filters))

    def node_groups(self, prefix: str = "") -> Iterator[Json]:
        eks = self.client("eks")
        for name in self.listed("eks", "list_nodegroups", "nodegroups", clusterName=self.cluster):
            try:
                if name.startswith(prefix):
                    yield eks.describe_nodegroup(clusterName=self.cluster, nodegroupName=name)["nodegroup"]
            except eks.exceptions.ResourceNotFoundException:
                continue  # Its deletion has just ended.

    def nodes(self) -> list[Node]:
        if self.kubeconfig:
            kubernetes = access.from_kubeconfig(self.kubeconfig)
        else:
            signer, plane = Aws(self.session, self.region, self.clock), self.control_plane
            kubernetes = access.from_eks(
                plane["endpoint"],
                plane["certificateAuthority"]["data"],
                lambda: signer.eks_token(self.cluster),
            )
        try:
            return list(kubernetes.nodes().values())
        finally:
            kubernetes.close()

    def access_entries(self) -> list[str]:
        """The node role's. EKS may list it with or without its path."""
        found = self.listed("eks", "list_access_entries", "accessEntries", clusterName=self.cluster)
        return [arn for arn in found if self._is_the_role(arn)]

    def role_is_in_use(self) -> bool:
        if any(self._is_the_role(group["nodeRole"]) for group in self.node_groups()):
            return True
        profiles = {"Name": "iam-instance-profile.arn", "Values": self._profiles}
        return bool(self._profiles and self.instances(LIVE, profiles))

    def check_account(self) -> None:
        """The refusal names no account, since an id that is pasted from it would confirm nothing."""
        if self.client("sts").get_caller_identity()["Account"] != self.account:
            raise Unfit("the credentials are not for the account that CONFIRM_ACCOUNT names")
        if self.caller_role and self.caller_role.split(":")[4:5] != [self.account]:
            raise Unfit("CALLER_ROLE must be the ARN of a role in the account that CONFIRM_ACCOUNT names")

    def check_cluster(self) -> None:
        """EKS deauthorises a role with its last node group, which would cut off anyone else's nodes."""
        if self.control_plane.get("accessConfig", {}).get("authenticationMode", "CONFIG_MAP") == "CONFIG_MAP":
            raise Unfit("the cluster takes no access entries, so EKS would edit its aws-auth ConfigMap")
        if not self._profiles:
            raise Unfit("ROLE is in no instance profile; create one and add the role to it")
        if self.access_entries() or self.role_is_in_use():
            raise Unfit(
                "ROLE has an access entry, a node group or an instance already, and the tests would delete "
                "its access entry; give them a node role of their own"
            )
        self.nodes()  # Without access to Kubernetes, nodes would be paid for and prove nothing.

    @cached_property
    def _profiles(self) -> list[str]:
        return self.listed(
            "iam", "list_instance_profiles_for_role", "InstanceProfiles[].Arn", RoleName=self.role
        )

    def _is_the_role(self, arn: str) -> bool:
        """IAM ignores the case of a role's name."""
        return f":{self.account}:role/" in arn and arn.rpartition("/")[2].lower() == self.role.lower()


def tags_of(item: Json) -> dict[str, str]:
    return {tag["Key"]: tag["Value"] for tag in item.get("Tags", ())}
