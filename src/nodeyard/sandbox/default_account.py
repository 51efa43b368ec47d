"""The account that a fresh sandbox starts with."""

import base64
import json
import pickle
from datetime import UTC, datetime
from functools import cache
from typing import Any

from . import account, tags
from .autoscaling import groups
from .base import Json
from .dispatch import perform
from .ec2 import catalog, images, network
from .eks import clusters
from .state import Region, Request, Tags, World

VERSION = "1.33"
CUSTOM_IMAGE = "ami-0123456789abcdef0"
_CREATED_AT = datetime(2025, 12, 2, tzinfo=UTC).timestamp()
_CLUSTERS = ("demo", "staging", "ipv6")
_NODE_POLICIES = ("AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryReadOnly")
_KOPS = "kops.example.com"
_NODE_CONFIG = """\
MIME-Version: 1.0
Content-Type: multipart/mixed; boundary="BOUNDARY"

--BOUNDARY
Content-Type: application/node.eks.aws

apiVersion: node.eks.aws/v1alpha1
kind: NodeConfig
spec:
  cluster:
    name: demo
    apiServerEndpoint: {endpoint}
    certificateAuthority: {certificate}
    cidr: {cidr}
  kubelet:
    flags:
      - --node-labels=group={label}

--BOUNDARY--
"""
_NODEUP = """\
#!/bin/bash
mkdir -p /opt/kops/conf
cat > /opt/kops/conf/kube_env.yaml <<'END'
CloudProvider: aws
ClusterName: {cluster}
InstanceGroupName: {group}
InstanceGroupRole: {role}
END
/opt/kops/bin/nodeup --install-systemd-unit --conf=/opt/kops/conf/kube_env.yaml
"""


def fresh_world() -> World:
    world: World = pickle.loads(_snapshot())
    return world


@cache
def _snapshot() -> bytes:
    world = World(_CREATED_AT)
    builder = _Builder(world.region())
    builder.network()
    builder.roles()
    builder.clusters()
    builder.custom_image()
    builder.legacy_groups()
    builder.kops_groups()
    builder.managed_groups()
    world.advance(world.now + 60)
    builder.remember_common_reads()
    return pickle.dumps(world)


def _discovery(*names: str) -> Tags:
    return {f"nodeyard.dev/discovery/{name}": name for name in names}


def _tagged(kind: str, own: Tags) -> list[Json]:
    return [{"ResourceType": kind, "Tags": tags.as_list(own)}]


def _encoded(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


class _Builder:
    def __init__(self, region: Region) -> None:
        self.region = region
        self.vpc = ""
        self.subnets: list[str] = []
        self.node_groups: dict[str, str] = {}
        self.arns: dict[str, str] = {}
        self.release, self.image = next(
            iter(catalog.public(region).releases["AL2023_x86_64_STANDARD", VERSION].items())
        )

    def call(self, service: str, operation: str, /, **params: Any) -> Json:
        return perform(self.region, Request(service, operation, params))

    def ec2(self, operation: str, /, **params: Any) -> Json:
        return self.call("ec2", operation, **params)

    def subnet(self, name: str, zone: str, block: str, own: Tags, **more: str) -> str:
        specifications = _tagged("subnet", {"Name": name} | own)
        place = {"VpcId": self.vpc, "AvailabilityZone": self.region.name + zone, "CidrBlock": block}
        return str(
            self.ec2("CreateSubnet", TagSpecifications=specifications, **place, **more)["Subnet"]["SubnetId"]
        )

    def route(self, subnets: list[str], *routes: Json) -> None:
        table = self.ec2("CreateRouteTable", VpcId=self.vpc)["RouteTable"]["RouteTableId"]
        for route in routes:
            self.ec2("CreateRoute", RouteTableId=table, **route)
        for subnet in subnets:
            self.ec2("AssociateRouteTable", RouteTableId=table, SubnetId=subnet)

    def network(self) -> None:
        name = _tagged("vpc", {"Name": "sandbox"})
        vpc = self.ec2(
            "CreateVpc", CidrBlock="10.0.0.0/16", AmazonProvidedIpv6CidrBlock=True, TagSpecifications=name
        )
        self.vpc = vpc["Vpc"]["VpcId"]
        prefix = vpc["Vpc"]["Ipv6CidrBlockAssociationSet"][0]["Ipv6CidrBlock"].removesuffix("00::/56")
        self.ec2("ModifyVpcAttribute", VpcId=self.vpc, EnableDnsHostnames={"Value": True})
        for index, zone in enumerate("abc"):
            own = {"tier": "private", "kubernetes.io/role/internal-elb": "1", **_discovery(*_CLUSTERS)}
            block, ipv6 = f"10.0.{index * 32}.0/19", f"{prefix}0{index}::/64"
            self.subnets.append(self.subnet(f"private-{zone}", zone, block, own, Ipv6CidrBlock=ipv6))
        public = self.subnet("public-a", "a", "10.0.128.0/24", {"tier": "public"})
        self.ec2("ModifySubnetAttribute", SubnetId=public, MapPublicIpOnLaunch={"Value": True})
        gateway = self.ec2("CreateInternetGateway")["InternetGateway"]["InternetGatewayId"]
        self.ec2("AttachInternetGateway", InternetGatewayId=gateway, VpcId=self.vpc)
        address = self.ec2("AllocateAddress", Domain="vpc")["AllocationId"]
        nat = self.ec2("CreateNatGateway", SubnetId=public, AllocationId=address)["NatGateway"][
            "NatGatewayId"
        ]
        egress = self.ec2("CreateEgressOnlyInternetGateway", VpcId=self.vpc)["EgressOnlyInternetGateway"]
        self.route([public], {"DestinationCidrBlock": "0.0.0.0/0", "GatewayId": gateway})
        self.route(
            self.subnets,
            {"DestinationCidrBlock": "0.0.0.0/0", "NatGatewayId": nat},
            {
                "DestinationIpv6CidrBlock": "::/0",
                "EgressOnlyInternetGatewayId": egress["EgressOnlyInternetGatewayId"],
            },
        )
        self.ec2("CreateKeyPair", KeyName="ops", KeyType="ed25519")
        self.ec2("CreatePlacementGroup", GroupName="hpc", Strategy="cluster")

    def role(self, name: str, service: str, policies: tuple[str, ...]) -> None:
        trust = {"Effect": "Allow", "Principal": {"Service": service}, "Action": "sts:AssumeRole"}
        document = json.dumps({"Version": "2012-10-17", "Statement": [trust]})
        self.arns[name] = self.call("iam", "CreateRole", RoleName=name, AssumeRolePolicyDocument=document)[
            "Role"
        ]["Arn"]
        for policy in policies:
            self.call("iam", "AttachRolePolicy", RoleName=name, PolicyArn=f"arn:aws:iam::aws:policy/{policy}")

    def roles(self) -> None:
        for name in ("demo-node", "staging-node", "ipv6-node", "demo-windows-node", "legacy-node"):
            self.role(name, "ec2.amazonaws.com", _NODE_POLICIES)
            self.call("iam", "CreateInstanceProfile", InstanceProfileName=name)
            self.call("iam", "AddRoleToInstanceProfile", InstanceProfileName=name, RoleName=name)
        self.role("eks-cluster", "eks.amazonaws.com", ("AmazonEKSClusterPolicy",))

    def cluster_group(self, name: str) -> str:
        return str(self.region.clusters[name].view["resourcesVpcConfig"]["clusterSecurityGroupId"])

    def clusters(self) -> None:
        for name in _CLUSTERS:
            self.call(
                "eks",
                "CreateCluster",
                name=name,
                version=VERSION,
                roleArn=self.arns["eks-cluster"],
                resourcesVpcConfig={"subnetIds": self.subnets, "endpointPrivateAccess": True},
                kubernetesNetworkConfig={"ipFamily": "ipv6" if name == "ipv6" else "ipv4"},
                accessConfig={"authenticationMode": "API_AND_CONFIG_MAP"},
            )
            own = {"Name": f"{name}-nodes", **_discovery(name)}
            nodes = self.node_groups[name] = clusters.create_security_group(
                self.region, self.vpc, own["Name"], own
            )
            clusters.allow_all(self.region, nodes, self.cluster_group(name))
            clusters.allow_all(self.region, self.cluster_group(name), nodes)
        self.region.world.advance(self.region.now + 60)

    def custom_image(self) -> None:
        own = {
            "ImageId": CUSTOM_IMAGE,
            "OwnerId": self.region.account,
            "Public": False,
            "ImageOwnerAlias": None,
            "DeprecationTime": None,
        }
        names = dict.fromkeys(("Name", "Description", "ImageLocation"), f"custom-node-{VERSION}")
        self.region.images[CUSTOM_IMAGE] = images.find(self.region, self.image) | own | names
        self.call("ssm", "PutParameter", Name="/images/custom-node", Value=CUSTOM_IMAGE, Type="String")

    def user_data(self, label: str) -> str:
        demo = self.region.clusters["demo"].view
        certificate, cidr = (
            demo["certificateAuthority"]["data"],
            demo["kubernetesNetworkConfig"]["serviceIpv4Cidr"],
        )
        return _encoded(
            _NODE_CONFIG.format(endpoint=demo["endpoint"], certificate=certificate, cidr=cidr, label=label)
        )

    def settings(self, user_data: str, security_groups: list[str]) -> Json:
        return {
            "ImageId": self.image,
            "InstanceType": "m5.large",
            "KeyName": "ops",
            "UserData": user_data,
            "SecurityGroupIds": security_groups,
            "BlockDeviceMappings": [
                {"DeviceName": "/dev/xvda", "Ebs": {"VolumeSize": 50, "VolumeType": "gp3"}}
            ],
        }

    def configuration(self, name: str, settings: Json, **more: str) -> Json:
        settings = dict(settings, IamInstanceProfile="legacy-node", **more)
        settings["SecurityGroups"] = settings.pop("SecurityGroupIds")
        self.call("autoscaling", "CreateLaunchConfiguration", LaunchConfigurationName=name, **settings)
        return {"LaunchConfigurationName": name}

    def template(self, name: str, data: Json) -> Json:
        self.ec2("CreateLaunchTemplate", LaunchTemplateName=name, LaunchTemplateData=data)
        return {"LaunchTemplate": {"LaunchTemplateName": name, "Version": "1"}}

    def group(self, name: str, size: int, source: Json, own: Tags) -> None:
        self.call(
            "autoscaling",
            "CreateAutoScalingGroup",
            AutoScalingGroupName=name,
            MinSize=1,
            MaxSize=5,
            DesiredCapacity=size,
            VPCZoneIdentifier=",".join(self.subnets),
            Tags=tags.as_list({"Name": name} | own),
            **source,
        )

    def legacy_groups(self) -> None:
        owned, profile = (
            {"kubernetes.io/cluster/demo": "owned"},
            {"IamInstanceProfile": {"Name": "legacy-node"}},
        )

        def settings(label: str) -> Json:
            return self.settings(
                self.user_data(label), [self.cluster_group("demo"), self.node_groups["demo"]]
            )

        self.group("legacy-workers", 2, self.configuration("legacy-workers", settings("workers")), owned)
        self.group(
            "legacy-spot", 1, self.configuration("legacy-spot", settings("spot"), SpotPrice="0.05"), owned
        )
        self.group(
            "legacy-template", 2, self.template("legacy-template", settings("template") | profile), owned
        )
        shared = self.template("legacy-shared", settings("shared") | profile)
        self.group("legacy-shared-a", 1, shared, owned)
        self.group("legacy-shared-b", 1, shared, owned)
        self.group("legacy-stack", 1, self.configuration("legacy-stack", settings("stack")), owned)
        stack = self.region.arn("cloudformation", f"stack/demo-nodes/{self.region.new_uuid()}")
        for key, value in (("stack-name", "demo-nodes"), ("stack-id", stack), ("logical-id", "NodeGroup")):
            groups.put_tag(self.region.groups["legacy-stack"], f"aws:cloudformation:{key}", value)

    def kops_groups(self) -> None:
        owned = {"KubernetesCluster": _KOPS, f"kubernetes.io/cluster/{_KOPS}": "owned"}
        security_group = clusters.create_security_group(self.region, self.vpc, f"nodes.{_KOPS}", owned)
        for group, name, role, role_tags in (
            ("nodes", f"nodes.{_KOPS}", "Node", ["node"]),
            ("control-plane", f"control-plane.masters.{_KOPS}", "ControlPlane", ["control-plane", "master"]),
        ):
            settings = self.settings(
                _encoded(_NODEUP.format(cluster=_KOPS, group=group, role=role)), [security_group]
            )
            own = (
                owned
                | {"kops.k8s.io/instancegroup": group}
                | {f"k8s.io/role/{mark}": "1" for mark in role_tags}
            )
            self.group(name, 1, self.configuration(name, settings), own)

    def managed_groups(self) -> None:
        data = {"BlockDeviceMappings": self.settings("", [])["BlockDeviceMappings"], "KeyName": "ops"}
        self.template("legacy-managed-template", data)
        with_template = {"launchTemplate": {"name": "legacy-managed-template", "version": "1"}}
        for name, more in (("legacy-managed", {}), ("legacy-managed-template", with_template)):
            self.call(
                "eks",
                "CreateNodegroup",
                clusterName="demo",
                nodegroupName=name,
                nodeRole=self.arns["legacy-node"],
                subnets=self.subnets,
                instanceTypes=["m5.large"],
                releaseVersion=self.release,
                scalingConfig={"minSize": 1, "maxSize": 5, "desiredSize": 2},
                labels={"group": name},
                **more,
            )

    def remember_common_reads(self) -> None:
        """Cache the common reads, so that an ordinary plan or apply never has to start moto."""
        network.subnets(self.region)
        network.security_groups(self.region)
        network.key_pairs(self.region)
        network.is_public(self.region, network.default_subnet(self.region))
        for name in self.arns:
            account.find_role(self.region, name)
            account.find_profile(self.region, name)
            self.call("iam", "ListInstanceProfilesForRole", RoleName=name)
            self.call("iam", "ListAttachedRolePolicies", RoleName=name)
