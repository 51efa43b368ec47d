"""Short ways to make valid requests of the sandbox, so that a test shows only what it changes."""

import pytest

AL2023 = "/aws/service/eks/optimized-ami/1.33/amazon-linux-2023/x86_64/standard/recommended/image_id"


def given(**params):
    """A test removes a parameter by setting it to None."""
    return {name: value for name, value in params.items() if value is not None}


class Account:
    role = "arn:aws:iam::123456789012:role/demo-node"

    def __init__(self, aws, clock):
        self.aws, self.clock = aws, clock
        self.image = aws.ssm.get_parameter(Name=AL2023)["Parameter"]["Value"]
        self.cluster = aws.eks.describe_cluster(name="demo")["cluster"]
        self.subnets = self.cluster["resourcesVpcConfig"]["subnetIds"]

    def settle(self):
        self.clock.sleep(3)

    def template(self, name="web", **data):
        data = given(**{"ImageId": self.image, "InstanceType": "m5.large", **data})
        created = self.aws.ec2.create_launch_template(LaunchTemplateName=name, LaunchTemplateData=data)
        return created["LaunchTemplate"]["LaunchTemplateId"]

    def version(self, name="web", **data):
        data = given(**{"ImageId": self.image, "InstanceType": "m5.large", **data})
        self.aws.ec2.create_launch_template_version(LaunchTemplateName=name, LaunchTemplateData=data)

    def run(self, **params):
        base = {"ImageId": self.image, "InstanceType": "m5.large", "SubnetId": self.subnets[0]}
        return self.aws.ec2.run_instances(**given(**base | {"MinCount": 1, "MaxCount": 1} | params))[
            "Instances"
        ]

    def instance(self, instance_id):
        return self.aws.ec2.describe_instances(InstanceIds=[instance_id])["Reservations"][0]["Instances"][0]

    def create_group(self, **params):
        base = {"AutoScalingGroupName": "web", "MinSize": 1, "MaxSize": 9, "DesiredCapacity": 3}
        base |= {"VPCZoneIdentifier": ",".join(self.subnets), "LaunchTemplate": {"LaunchTemplateName": "web"}}
        self.aws.autoscaling.create_auto_scaling_group(**given(**base | params))
        self.settle()

    def group(self, name="web"):
        found = self.aws.autoscaling.describe_auto_scaling_groups(AutoScalingGroupNames=[name])
        return next(iter(found["AutoScalingGroups"]), None)

    def members(self, name="web"):
        return [self.instance(member["InstanceId"]) for member in self.group(name)["Instances"]]

    def create_nodegroup(self, **params):
        base = {"clusterName": "demo", "nodegroupName": "web", "subnets": self.subnets, "nodeRole": self.role}
        return self.aws.eks.create_nodegroup(**base | params)["nodegroup"]

    def nodegroup(self, name="web"):
        return self.aws.eks.describe_nodegroup(clusterName="demo", nodegroupName=name)["nodegroup"]

    def backing(self, name="web"):
        return self.nodegroup(name)["resources"]["autoScalingGroups"][0]["name"]


@pytest.fixture
def account(aws, clock):
    return Account(aws, clock)
