"""Customer KMS keys: which a pool uses, and what their policies must allow Auto Scaling."""

from typing import Any

from nodeyard.iam.subject import Subject
from nodeyard.spec import Pool

USING = ("kms:Encrypt", "kms:Decrypt", "kms:ReEncrypt*", "kms:GenerateDataKey*", "kms:DescribeKey")
GRANTING = "kms:CreateGrant"


def of(pool: Pool) -> list[str]:
    """As the spec names them: by id, alias or ARN."""
    node = pool.node
    named = [disk.kms_key_id for disk in (node.disk, *node.volumes)]
    named += [
        mapping.get("Ebs", {}).get("KmsKeyId")
        for mapping in node.launch_template_data.get("BlockDeviceMappings", ())
    ]
    return sorted(set(filter(None, named)))


def used_by_groups(subject: Subject) -> list[str]:
    return sorted({key for pool in subject.pools if pool.capabilities.uses_auto_scaling for key in of(pool)})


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
