"""The check of customer KMS keys. With an unusable one, instances die while they are pending."""

import json

from nodeyard.doctor import documents
from nodeyard.doctor.findings import Findings, failed, warning
from nodeyard.doctor.site import Site
from nodeyard.errors import AccessDenied
from nodeyard.iam import keys
from nodeyard.model import operations
from nodeyard.spec import Pool

_FOR_A_LAUNCH = ("kms:GenerateDataKeyWithoutPlaintext", "kms:Decrypt", "kms:ReEncryptTo", keys.GRANTING)


def usable(site: Site, pool: Pool) -> Findings:
    named = keys.of(pool)
    for name in named:
        yield from _check(site, pool, name, f"KMS key {name}", "correct kmsKeyId")
    try:
        for name in set(keys.of(pool, keys.look_up_default(site.call, [pool]))) - set(named):
            what = f"KMS key {name} (the account's default for EBS)"
            yield from _check(site, pool, name, what, "set kmsKeyId, or change the account's default")
    except AccessDenied as error:
        # A policy that was printed offline lacks this key, so that alone must not fail the doctor.
        yield warning(
            f"the account's default EBS key is not checked, and a customer key needs permissions: {error}",
            "attach the policy that `nodeyard iam-policy --doctor --look-up` prints",
        )


def _check(site: Site, pool: Pool, name: str, what: str, if_missing: str) -> Findings:
    key = site.call(operations.DESCRIBE_KEY, KeyId=name).get("KeyMetadata")
    if not key:
        yield failed(f"{site.cluster.region} has no {what}", if_missing)
    elif key["KeyState"] != "Enabled":
        yield failed(f"{what} is {key['KeyState']}", "enable it, or choose another")
    elif key.get("KeySpec", "SYMMETRIC_DEFAULT") != "SYMMETRIC_DEFAULT":
        yield failed(f"{what} is {key['KeySpec']}", "EBS takes only a symmetric encryption key")
    elif pool.capabilities.uses_auto_scaling and key.get("KeyManager") != "AWS":
        policy = site.call(operations.GET_KEY_POLICY, KeyId=key["Arn"], PolicyName="default")["Policy"]
        role = keys.auto_scaling_role(site.subject)
        if missing := [each for each in _FOR_A_LAUNCH if not documents.allows(policy, "AWS", [role], each)]:
            yield failed(
                f"the policy of {what} does not allow Auto Scaling {', '.join(missing)}",
                f"add these statements to it: {json.dumps(keys.policy_statements(site.subject))}",
            )
