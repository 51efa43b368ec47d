"""What a run says when IAM or KMS refuses it."""

import pytest

from nodeyard.state import tags

CALLER = "User: arn:aws:iam::123456789012:user/ci is not authorized to perform:"
GROUP = "arn:aws:ec2:us-east-1:123456789012:security-group/sg-1"
ROLE = "arn:aws:iam::123456789012:role/demo-node"


@pytest.mark.parametrize(
    ("pool_type", "operation", "code", "message", "needs", "statement"),
    [
        (
            "Machines",
            "RunInstances",
            "UnauthorizedOperation",
            f"{CALLER} ec2:RunInstances on resource: {GROUP} because. Encoded authorization failure "
            "message: zzz",
            f"ec2:RunInstances on {GROUP}",
            "SecurityGroups",
        ),
        (
            "Managed",
            "CreateNodegroup",
            "InvalidRequestException",
            f"{CALLER} iam:PassRole on resource: {ROLE}.",
            f"iam:PassRole on {ROLE}",
            "PassToEks",
        ),
        (
            "AutoScaling",
            "CreateLaunchTemplate",
            "UnauthorizedOperation",
            "You are not authorized to perform this operation.",
            f"ec2:CreateLaunchTemplate on {tags.resource_name('demo', 'web')}",
            "NewTemplates",
        ),
        (
            "AutoScaling",
            "CreateAutoScalingGroup",
            "AccessDenied",
            "You are not authorized to use launch template: lt-1",
            "ec2:RunInstances on ",
            "NewMachines",
        ),
    ],
)
def test_a_denial_names_the_action_the_resource_and_the_statement(
    yard, pool_type, operation, code, message, needs, statement
):
    yard.pool(pool_type)
    yard.sandbox.inject("error", operation=operation, code=code, message=message)
    said = yard.run("apply", status=1).text
    assert f"It needs {needs}" in said
    assert f"The missing statement of `nodeyard iam-policy` is {statement} (" in said
    assert "zzz" not in said
    assert f'"Sid": "{statement}"' in yard.run("iam-policy", "--account", "123456789012").out


def test_an_unusable_key_is_not_taken_for_a_shortage(yard):
    entries = [{"instanceType": "m5.large"}, {"instanceType": "m6a.large"}]
    yard.pool("Machines", fallback=entries, template={"disk": {"kmsKeyId": "alias/nodes"}})
    yard.sandbox.inject("error", operation="RunInstances", code="InvalidKMSKey.InvalidState")
    said = yard.run("apply", status=1).text
    assert "InvalidKMSKey.InvalidState" in said
    assert "`nodeyard doctor` checks the KMS key" in said
    assert [call.params["InstanceType"] for call in yard.writes("RunInstances")] == ["m5.large"]


@pytest.mark.parametrize("pool_type", ["AutoScaling", "Machines"])
def test_instances_that_die_of_their_key_show_the_cause(yard, pool_type):
    yard.pool(pool_type, nodes=1, template={"disk": {"kmsKeyId": "alias/nodes"}})
    yard.sandbox.inject(
        "die-pending", reason="Client.InvalidKMSKey.InvalidState: The key is in an incorrect state"
    )
    outcome = yard.run("apply", "--timeout", "2m", status=None)
    assert outcome.status != 0
    assert "InvalidKMSKey.InvalidState" in outcome.text
