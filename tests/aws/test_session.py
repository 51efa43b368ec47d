"""The session's shortcuts give what boto3's own session gives."""

import botocore.session
import pytest

from nodeyard.aws.session import default_session

READS = [
    ("ec2", "describe_launch_templates", {}),
    ("ec2", "describe_launch_template_versions", {"Versions": ["$Latest"]}),
    ("ec2", "describe_instances", {}),
    ("ec2", "describe_images", {}),
    ("ec2", "describe_instance_types", {"MaxResults": 20}),
    ("autoscaling", "describe_auto_scaling_groups", {}),
    ("iam", "list_instance_profiles_for_role", {"RoleName": "demo-node"}),
    ("eks", "describe_cluster", {"name": "demo"}),  # EKS sends times as numbers, and the others as text.
]


def test_replies_are_read_as_boto3_reads_them(yard):
    yard.pool(tags={"empty": "", "accented": "é"})
    yard.apply()
    session = default_session()
    for service, method, params in READS:
        clients = session.client(service), yard.aws.client(service)
        ours, theirs = (getattr(each, method)(**params) for each in clients)
        del ours["ResponseMetadata"], theirs["ResponseMetadata"]
        assert any(theirs.values()) and ours == theirs, method


@pytest.mark.parametrize(
    ("service", "operation", "body"),
    [
        ("ec2", "DescribeSubnets", "<r><novel>1</novel><subnetSet/><nextToken/></r>"),
        ("s3", "ListObjectsV2", "<r><Contents><Key>a</Key></Contents><Contents><Key>b</Key></Contents></r>"),
    ],
    ids=["unknown and empty elements", "a flattened list"],
)
def test_forms_that_the_sandbox_never_sends(service, operation, body):
    plain = botocore.session.get_session()
    shape = plain.get_service_model(service).operation_model(operation).output_shape
    reply = {"body": body.encode(), "headers": {}, "status_code": 200}
    ours, theirs = (
        each.get_component("response_parser_factory").create_parser("ec2").parse(reply, shape)
        for each in (default_session()._session, plain)
    )
    assert len(theirs) > 1 and ours == theirs
