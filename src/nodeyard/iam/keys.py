"""Customer KMS keys: which a pool uses, and what their policies must allow Auto Scaling."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from nodeyard.iam.subject import DefaultKey, Subject
from nodeyard.model import operations
from nodeyard.model.operations import Operation
from nodeyard.spec import Pool

USING = ("kms:Encrypt", "kms:Decrypt", "kms:ReEncrypt*", "kms:GenerateDataKey*", "kms:DescribeKey")
GRANTING = "kms:CreateGrant"


def of(pool: Pool, default: DefaultKey | None = None) -> list[str]:
    """As the spec names them: by id, alias or ARN. An encrypted volume that names none gets the default."""
    found = {key for key, _ in _volumes(pool) if key}
    if default and any(not key and (encrypted or default.encrypts_all) for key, encrypted in _volumes(pool)):
        found.add(default.name)
    return sorted(found)


def look_up_default(
    call: Callable[[Operation], Mapping[str, Any]], pools: Iterable[Pool]
) -> DefaultKey | None:
    """None if every volume names its key, or if the default is AWS's own, which needs no permission."""
    if all(key for pool in pools for key, _ in _volumes(pool)):
        return None
    name = call(operations.GET_DEFAULT_KEY)["KmsKeyId"]
    if name.endswith("alias/aws/ebs"):
        return None
    return DefaultKey(name, call(operations.GET_ENCRYPTION_BY_DEFAULT)["EbsEncryptionByDefault"])


def _volumes(pool: Pool) -> list[tuple[str | None, bool]]:
    """The key of each volume, and whether it asks to be encrypted."""
    node = pool.node
    mappings = node.launch_template_data.get("BlockDeviceMappings", ())
    return [(disk.kms_key_id, disk.encrypted) for disk in (node.disk, *node.volumes)] + [
        (each["Ebs"].get("KmsKeyId"), each["Ebs"].get("Encrypted", False))
        for each in mappings
        if "Ebs" in each
    ]


def used_by_groups(subject: Subject) -> list[str]:
    groups = (pool for pool in subject.pools if pool.capabilities.uses_auto_scaling)
    return sorted({key for pool in groups for key in of(pool, subject.looked_up.default_key)})


def auto_scaling_role(subject: Subject) -> str:
    return subject.service_role("autoscaling", "AWSServiceRoleForAutoScaling")


def policy_statements(subject: Subject) -> list[dict[str, Any]]:
    """For the key's own policy. No identity policy can be attached to a service-linked role."""
    allowed = {"Effect": "Allow", "Principal": {"AWS": auto_scaling_role(subject)}}
    return [
        {"Sid": "AutoScalingUsesTheKey", **allowed, "Action": list(USING), "Resource": "*"},
        {
            "Sid": "AutoScalingAttachesVolumes",
            **allowed,
            "Action": GRANTING,
            "Resource": "*",
            "Condition": {"Bool": {"kms:GrantIsForAWSResource": "true"}},
        },
    ]
