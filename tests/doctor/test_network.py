"""Doctor's checks of subnets, routes, security groups and zones."""

import pytest


@pytest.fixture
def subnet(aws, config):
    """Makes a subnet with a route table of its own, which has no way out."""

    def make(zone="us-east-1a"):
        made = aws.ec2.create_subnet(VpcId=config["vpcId"], CidrBlock="10.0.200.0/28", AvailabilityZone=zone)
        table = aws.ec2.create_route_table(VpcId=config["vpcId"])["RouteTable"]["RouteTableId"]
        aws.ec2.associate_route_table(RouteTableId=table, SubnetId=made["Subnet"]["SubnetId"])
        return made["Subnet"]["SubnetId"], table

    return make


def test_free_addresses(yard, expect, subnet):
    small, _ = subnet()  # 11 addresses
    yard.pool(subnets=[{"id": small}], size={"max": 11})
    expect("addresses", "warning", "size.max takes 110")
    yard.edit(size={"desired": 11})
    yard.run("apply")
    expect("addresses", "failed", f"{small} (us-east-1a) has no free addresses")


def test_a_subnet_with_no_route_needs_every_endpoint(yard, aws, expect, config, subnet):
    closed, table = subnet()
    yard.pool(subnets=[{"id": closed}])
    expect("routes", "failed", f"{closed} has no default route", "ec2, ecr.api, ecr.dkr, s3")
    for name in ("ec2", "ecr.api", "ecr.dkr"):
        aws.ec2.create_vpc_endpoint(
            VpcId=config["vpcId"],
            ServiceName=f"com.amazonaws.us-east-1.{name}",
            VpcEndpointType="Interface",
            PrivateDnsEnabled=True,
        )
    expect("routes", "failed", "no endpoint for s3")
    aws.ec2.create_vpc_endpoint(
        VpcId=config["vpcId"],
        ServiceName="com.amazonaws.us-east-1.s3",
        VpcEndpointType="Gateway",
        RouteTableIds=[table],
    )
    expect("routes", "passed")


def test_an_internet_gateway_needs_a_public_address(yard, expect):
    yard.pool(subnets=[{"name": "public-a"}])
    expect("routes", "passed")
    yard.edit(template={"publicIP": False})
    expect("routes", "failed", "no public address")


def test_eks_needs_a_public_subnet_to_assign_addresses_whatever_the_template_says(yard, aws, expect):
    (public,) = aws.ec2.describe_subnets(Filters=[{"Name": "tag:tier", "Values": ["public"]}])["Subnets"]
    aws.ec2.modify_subnet_attribute(SubnetId=public["SubnetId"], MapPublicIpOnLaunch={"Value": False})
    yard.pool(subnets=[{"name": "public-a"}], template={"publicIP": True})
    expect("routes", "passed")
    yard.edit(type="Managed")
    assert "Ec2SubnetInvalidConfiguration" in yard.run("apply", status=1).err
    expect("routes", "failed", f"--subnet-id {public['SubnetId']} --map-public-ip-on-launch")


def test_security_groups_pass_once_each_flow_is_allowed(yard, aws, expect, config):
    own = aws.ec2.create_security_group(GroupName="own", Description="own", VpcId=config["vpcId"])["GroupId"]
    cluster = config["clusterSecurityGroupId"]
    yard.cluster["network"] = {"webhookPorts": [8443]}
    yard.pool(template={"securityGroups": [{"id": own}], "clusterSecurityGroup": False})

    def allow(group, first, last, **source):
        rule = {"IpProtocol": "tcp", "FromPort": first, "ToPort": last, **source}
        aws.ec2.authorize_security_group_ingress(GroupId=group, IpPermissions=[rule])

    fix = f"--group-id {cluster} --protocol tcp --port 443 --source-group {own}"
    expect("security-groups", "failed", fix, "kubelet on port 10250", "webhooks on port 8443")
    allow(cluster, 443, 443, UserIdGroupPairs=[{"GroupId": own}])
    allow(own, 10000, 11000, IpRanges=[{"CidrIp": "10.0.0.0/16"}])
    allow(own, 8443, 8443, IpRanges=[{"CidrIp": "10.0.0.0/19"}])  # one of the control plane's three subnets
    assert len(expect("security-groups", "failed", "webhooks on port 8443").splitlines()) == 1
    allow(own, 8443, 8443, UserIdGroupPairs=[{"GroupId": cluster}])
    expect("security-groups", "passed")
    everything = {"IpProtocol": "-1", "IpRanges": [{"CidrIp": "0.0.0.0/0"}]}
    aws.ec2.revoke_security_group_egress(GroupId=own, IpPermissions=[everything])
    expect("security-groups", "failed", f"no egress rule of {own}")


@pytest.mark.parametrize(("pool_type", "status"), [("AutoScaling", "failed"), ("Machines", "warning")])
def test_a_type_that_a_zone_does_not_offer(yard, expect, subnet, pool_type, status):
    old_zone, _ = subnet("us-east-1e")
    yard.pool(pool_type, subnets=[{"id": old_zone}, {"name": "private-a"}])
    expect("offerings", status, "m5.large is not offered in us-east-1e")
