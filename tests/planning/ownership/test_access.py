"""Authorising a node role on a cluster that takes no access entries."""

ROLES = "arn:aws:iam::123456789012:role"


def test_aws_auth_is_advised_the_arn_without_its_path(yard, aws):
    aws.iam.create_role(RoleName="pathed", Path="/team/nodes/", AssumeRolePolicyDocument="{}")
    aws.iam.create_instance_profile(InstanceProfileName="pathed")
    aws.iam.add_role_to_instance_profile(InstanceProfileName="pathed", RoleName="pathed")
    yard.sandbox.set_cluster("demo", authentication_mode="CONFIG_MAP")
    yard.pool(template={"role": "pathed"})
    for said in (yard.run("plan").out, yard.run("doctor", "--no-kubernetes", status=None).out):
        assert f"maps {ROLES}/pathed (without the role's path" in said
