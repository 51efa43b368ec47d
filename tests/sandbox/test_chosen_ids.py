"""The tag `sandbox:id`, which gives a new resource its id."""

import pytest
from botocore.exceptions import ClientError

from nodeyard.sandbox import Sandbox


def tagged(kind, resource_id):
    tags = [{"Key": "sandbox:id", "Value": resource_id}, {"Key": "team", "Value": "a"}]
    return [{"ResourceType": kind, "Tags": tags}]


def test_the_tag_chooses_the_id_once_and_is_not_kept(aws):
    request = {"CidrBlock": "10.9.0.0/16", "TagSpecifications": tagged("vpc", "vpc-0abc")}
    vpc = aws.ec2.create_vpc(**request)["Vpc"]
    assert (vpc["VpcId"], vpc["Tags"]) == ("vpc-0abc", [{"Key": "team", "Value": "a"}])
    with pytest.raises(ClientError, match="is in use"):
        aws.ec2.create_vpc(**request)
    assert aws.ec2.create_vpc(CidrBlock="10.9.0.0/16")["Vpc"]["VpcId"] != "vpc-0abc"


def test_an_image_cannot_take_the_id_of_another(aws, account):
    with pytest.raises(ClientError, match="is in use"):
        aws.ec2.register_image(Name="twin", TagSpecifications=tagged("image", account.image))


def test_a_chosen_id_survives_when_moto_is_rebuilt_from_the_journal(aws, sandbox):
    aws.ec2.create_vpc(CidrBlock="10.9.0.0/16", TagSpecifications=tagged("vpc", "vpc-0abc"))
    with Sandbox().serve() as url:
        type(aws)(url).ec2.create_vpc(CidrBlock="10.8.0.0/16")
    assert aws.ec2.describe_vpcs(VpcIds=["vpc-0abc"])["Vpcs"][0]["CidrBlock"] == "10.9.0.0/16"
