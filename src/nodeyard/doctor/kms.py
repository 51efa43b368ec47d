"""The check of customer KMS keys. With an unusable one, instances die while they are pending."""

import json

from nodeyard.doctor import documents
from nodeyard.doctor.findings import Findings, failed
from nodeyard.doctor.site import Site
from nodeyard.iam import keys
from nodeyard.model import operations
from nodeyard.spec import Pool

_FOR_A_LAUNCH = ("kms:GenerateDataKeyWithoutPlaintext", "kms:Decrypt", "kms:ReEncryptTo", keys.GRANTING)


def usable(site: Site, pool: Pool) -> Findings:
    for name in keys.of(pool):
        key = site.call(operations.DESCRIBE_KEY, KeyId=name).get("KeyMetadata")
        if not key:
            yield failed(f"{site.cluster.region} has no KMS key {name}", "correct kmsKeyId")
        elif key["KeyState"] != "Enabled":
            yield failed(f"KMS key {name} is {key['KeyState']}", "enable it, or choose another")
        elif key.get("KeySpec", "SYMMETRIC_DEFAULT") != "SYMMETRIC_DEFAULT":
            yield failed(f"KMS key {name} is {key['KeySpec']}", "EBS takes only a symmetric encryption key")
        elif pool.capabilities.uses_auto_scaling and key.get("KeyManager") != "AWS":
            policy = site.call(operations.GET_KEY_POLICY, KeyId=key["Arn"], PolicyName="default")["Policy"]
            role = keys.auto_scaling_role(site.subject)
            if missing := [
                each for each in _FOR_A_LAUNCH if not documents.allows(policy, "AWS", [role], each)
            ]:
                yield failed(
                    f"the policy of KMS key {name} does not allow Auto Scaling {', '.join(missing)}",
                    f"add these statements to it: {json.dumps(keys.policy_statements(site.subject))}",
                )
