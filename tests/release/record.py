"""How `recorded/` was made. It runs only on the release, since later code would record its own mistakes.

    git worktree add ../released 431450a && cp -r tests/release ../released/tests/
    cd ../released && make .venv/ready && .venv/bin/pytest tests/release/record.py

Its input is the specs, `join.sh` and `program.py`. It writes all the other files.
"""

import base64
import contextlib
import json
import math
import subprocess
import threading
from pathlib import Path

import pytest
import yaml

import nodeyard
from tests.release import interface
from tests.release.recorder import NumberingProxy, Recorder, write
from tests.release.world import CLUSTER, RECORDED, World
from tests.support.operator import CHART, PLURALS, Operator, Release, one_pass
from tests.support.programs import program
from tests.support.yard import Killed

RELEASE = "431450a"
ACCOUNT = "123456789012"
MARKS = ("nodeyard.dev/", "cluster-autoscaler.kubernetes.io/")


@pytest.fixture(scope="session", autouse=True)
def only_on_the_release():
    for folder in (Path(nodeyard.__file__).parent, CHART):
        compared = ["git", "diff", "--quiet", RELEASE, "--", ":/", ":(top,exclude)tests/release"]
        if subprocess.run(compared, cwd=folder, check=False).returncode:
            pytest.exit(f"{folder} is not in a clean checkout of {RELEASE}", 1)


@pytest.fixture
def world(yard, monkeypatch):
    with NumberingProxy(yard.sandbox).serving() as proxy:
        yield World(yard, proxy, monkeypatch)


class Take(Recorder):
    """The recording of one folder. Pools are applied one at a time, so that their requests stay together."""

    def __init__(self, world, name):
        world.restore()
        super().__init__(world)
        self.name, world.folder = name, RECORDED / name

    def run(self, command, pool, *args, **options):
        return self.world.run(command, "--pool", pool, "--yes", *args, session=self.session, **options)

    def apply_all(self, spec):
        for pool in nodeyard.load(self.world.folder / spec).pools:
            self.run("apply", pool.name, spec=spec)
        self.world.clock.sleep(60)

    def kill(self, pool, when):
        def check(*_):
            if when():
                raise Killed
            return True

        with pytest.raises(Killed):
            self.run("apply", pool, on_call=check, may_write=check)

    def sent(self, text):
        """A condition: a request sent from now on holds this text."""
        start = len(self.steps)
        return lambda: any(text in json.dumps(step) for step in self.steps[start:])

    def policy(self, *flags):
        printed = self.world.yard.cli("iam-policy", self.world.folder / "spec.yaml", *flags, "-o", "json")
        return printed.json

    def finish(self, **files):
        self.explain(files)
        for name, data in {"requests": self.steps, **files}.items():
            write(f"{self.name}/{name}.yaml", data)


def tagged(kind, **tags):
    return [{"ResourceType": kind, "Tags": [{"Key": key, "Value": value} for key, value in tags.items()]}]


def test_account(world):
    """It has its own network and cluster, so that it depends on nothing that the sandbox starts with."""
    recorder = Recorder(world)
    ec2, iam, eks, ssm, autoscaling = map(
        recorder.session.client, ("ec2", "iam", "eks", "ssm", "autoscaling")
    )
    discovery = {f"nodeyard.dev/discovery/{CLUSTER}": CLUSTER}
    vpc = ec2.create_vpc(CidrBlock="10.9.0.0/16")["Vpc"]["VpcId"]
    ec2.modify_vpc_attribute(VpcId=vpc, EnableDnsHostnames={"Value": True})
    gateway = ec2.create_internet_gateway()["InternetGateway"]["InternetGatewayId"]
    ec2.attach_internet_gateway(InternetGatewayId=gateway, VpcId=vpc)
    table = ec2.create_route_table(VpcId=vpc)["RouteTable"]["RouteTableId"]
    ec2.create_route(RouteTableId=table, DestinationCidrBlock="0.0.0.0/0", GatewayId=gateway)
    subnets = []
    for index, zone in enumerate("ab"):
        place = {"VpcId": vpc, "AvailabilityZone": f"us-east-1{zone}", "CidrBlock": f"10.9.{index * 32}.0/19"}
        tags = tagged("subnet", Name=f"prod-{zone}", zone=zone, **discovery)
        subnets.append(ec2.create_subnet(**place, TagSpecifications=tags)["Subnet"]["SubnetId"])
        ec2.modify_subnet_attribute(SubnetId=subnets[-1], MapPublicIpOnLaunch={"Value": True})
        ec2.associate_route_table(RouteTableId=table, SubnetId=subnets[-1])
    ec2.create_key_pair(KeyName="prod", KeyType="ed25519")
    ec2.create_placement_group(GroupName="prod", Strategy="spread")

    roles = {}
    node = ("AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryReadOnly")
    for name, service in (("prod-cluster", "eks"), ("prod-node", "ec2"), ("prod-windows", "ec2")):
        principal = {"Service": f"{service}.amazonaws.com"}
        trust = {"Effect": "Allow", "Principal": principal, "Action": "sts:AssumeRole"}
        document = json.dumps({"Version": "2012-10-17", "Statement": [trust]})
        roles[name] = iam.create_role(RoleName=name, AssumeRolePolicyDocument=document)["Role"]["Arn"]
        for policy in node if service == "ec2" else ["AmazonEKSClusterPolicy"]:
            iam.attach_role_policy(RoleName=name, PolicyArn=f"arn:aws:iam::aws:policy/{policy}")
        if service == "ec2":
            iam.create_instance_profile(InstanceProfileName=name)
            iam.add_role_to_instance_profile(InstanceProfileName=name, RoleName=name)

    eks.create_cluster(
        name=CLUSTER,
        version="1.33",
        roleArn=roles["prod-cluster"],
        resourcesVpcConfig={"subnetIds": subnets},
        kubernetesNetworkConfig={"serviceIpv4Cidr": "172.20.0.0/16"},
        accessConfig={"authenticationMode": "API_AND_CONFIG_MAP"},
    )
    world.clock.sleep(1200)
    cluster = eks.describe_cluster(name=CLUSTER)["cluster"]
    own = cluster["resourcesVpcConfig"]["clusterSecurityGroupId"]
    path = "cluster.resourcesVpcConfig.clusterSecurityGroupId"
    recorder.add("eks.describe_cluster", {"name": CLUSTER}, {own: path})
    tags = tagged("security-group", Name="prod-nodes", **discovery)
    made = ec2.create_security_group(
        GroupName="nodes", Description="nodes", VpcId=vpc, TagSpecifications=tags
    )
    for into, source in ((own, made["GroupId"]), (made["GroupId"], own), (made["GroupId"], made["GroupId"])):
        rule = {"IpProtocol": "-1", "UserIdGroupPairs": [{"GroupId": source}]}
        ec2.authorize_security_group_ingress(GroupId=into, IpPermissions=[rule])

    parameter = "/aws/service/eks/optimized-ami/1.32/amazon-linux-2/amazon-eks-node-1.32-v20251201/image_id"
    image = ssm.get_parameter(Name=parameter)["Parameter"]["Value"]
    ssm.put_parameter(Name="/prod/image", Value=image, Type="String")
    script = (RECORDED / "settled" / "join.sh").read_bytes()
    data = {"ImageId": image, "InstanceType": "m5.large", "SecurityGroupIds": [own]}
    data |= {"IamInstanceProfile": {"Name": "prod-node"}, "UserData": base64.b64encode(script).decode()}
    ec2.create_launch_template(LaunchTemplateName="old-group", LaunchTemplateData=data)
    autoscaling.create_auto_scaling_group(
        AutoScalingGroupName="old-group",
        LaunchTemplate={"LaunchTemplateName": "old-group", "Version": "1"},
        MinSize=1,
        MaxSize=5,
        VPCZoneIdentifier=",".join(subnets),
        Tags=[{"Key": f"kubernetes.io/cluster/{CLUSTER}", "Value": "owned", "PropagateAtLaunch": True}],
    )
    eks.create_nodegroup(
        clusterName=CLUSTER,
        nodegroupName="old-node-group",
        nodeRole=roles["prod-node"],
        subnets=subnets,
        instanceTypes=["m5.large"],
        amiType="AL2023_x86_64_STANDARD",
        releaseVersion="1.33.5-20251201",
        scalingConfig={"minSize": 1, "maxSize": 5, "desiredSize": 1},
    )
    world.clock.sleep(600)
    recorder.add("eks.describe_nodegroup", {"clusterName": CLUSTER, "nodegroupName": "old-node-group"}, {})
    write("account.yaml", recorder.steps)
    certificate = cluster["certificateAuthority"]["data"]
    write("cluster.yaml", {"endpoint": cluster["endpoint"], "certificate": certificate})


def test_settled(world):
    take = Take(world, "settled")
    world.sandbox.inject("capacity", market="spot")
    take.run("apply", "fallback")
    world.sandbox.clear_faults()
    take.apply_all("spec.yaml")
    pools = world.run("plan", "--check", "-o", "json").json["clusters"][0]["pools"]
    policies = {"full": take.policy("--look-up"), "read-only": take.policy("--read-only", "--doctor")}
    take.finish(goals={pool["name"]: pool["goal"] for pool in pools}, policies=policies)


def test_held(world, kubernetes):
    take = Take(world, "held")
    take.apply_all("before.yaml")
    world.join(kubernetes)
    for pool in ("back-managed", "back-group", "back-machines"):
        take.run("apply", pool)
        take.run("rollback", pool)
    for pool in ("canary-group", "canary-machines"):
        assert "the first new node failed" in take.run("apply", pool, status=1).text
    world.clock.sleep(60)
    world.run("plan", "--check")
    take.finish()


def test_interrupted(world, kubernetes):
    from nodeyard.model import tags
    from nodeyard.model.plan import Written

    take, yard = Take(world, "interrupted"), world.yard
    take.apply_all("before.yaml")
    world.join(kubernetes)
    old = {pool: sorted(yard.instance_ids(pool)) for pool in ("surge", "surge-ending", "roll", "blue-green")}

    def cordoned(pool):
        return lambda: any(world.nodes()[each]["spec"].get("unschedulable") for each in old[pool])

    for pool in ("surge", "roll", "blue-green"):
        take.kill(pool, cordoned(pool))
    take.kill("surge-ending", take.sent("terminate_instance_in_auto_scaling_group"))
    # As the operator does when Cluster Autoscaler asks it to delete a node.
    old["marked"] = [yard.instances("marked")[-1]["InstanceId"]]
    mark = {"Key": tags.DOOMED, "Value": Written.WHY}
    take.session.client("ec2").create_tags(Resources=old["marked"], Tags=[mark])
    take.kill("launch-recorded", take.sent("nodeyard:launch"))
    take.kill("fleet-made", take.sent("create_fleet"))
    world.sandbox.inject("capacity", market="spot")
    take.kill("launch-made", take.sent("run_instances"))
    nodes = {}
    for instance, node in sorted(world.nodes().items()):
        marks = {
            key: value for key, value in node["metadata"]["annotations"].items() if key.startswith(MARKS)
        }
        if marks and instance in world.running():
            cordon = {"unschedulable": node["spec"].get("unschedulable", False)}
            nodes[instance] = {"metadata": {"annotations": marks}, "spec": cordon}
    take.finish(nodes=nodes, leaving={pool: sorted({*ids} & world.running()) for pool, ids in old.items()})


def test_edited(world):
    take = Take(world, "edited")
    take.apply_all("before.yaml")
    for spec in ("spec.yaml", "before.yaml") * 2:  # so that versions are pruned
        take.run("apply", "group", spec=spec)
    world.clock.sleep(60)
    plan = world.folder / "plan.json"
    world.run("plan", "--prune", "--allow-undrained", "--out", plan)
    take.explain(plan.read_text())
    policy = take.policy("--look-up", "--previous", world.folder / "before.yaml")
    take.explain(sorted(world.running() - world.seeded))
    take.finish(policy=policy)
    write("edited/outputs.yaml", interface.outputs(world))


def test_operator(world, kubernetes, control_plane, tmp_path):
    from nodeyard.operator.schedule import Timing

    from nodeyard.engine.environment import Environment
    from nodeyard.kube import access
    from nodeyard.kube.custom import CustomObjects
    from nodeyard.operator.controller import Controller
    from nodeyard.operator.leadership import Term

    take = Take(world, "operator")
    world.join(kubernetes)
    release = Release(control_plane, tmp_path)
    operator = Operator(release, control_plane, kubernetes, world.yard, tmp_path)
    secret = {"metadata": {"name": "join"}, "stringData": {"value": "#!/bin/sh\necho first-token\n"}}
    kubernetes.request("POST", "/api/v1/namespaces/default/secrets", secret)
    world.sandbox.inject("capacity", market="spot")
    client = access.from_kubeconfig(kubernetes.kubeconfig)
    environment = Environment(kubernetes=client, paced=False, clock=world.clock, session=take.session)
    controller = Controller(
        CustomObjects(client), environment, Term(math.inf), Timing(0, 1), threading.Event()
    )
    with contextlib.closing(client), contextlib.closing(controller):
        for item in yaml.safe_load_all((world.folder / "spec.yaml").read_text()):
            operator.apply(item)
            name = item["metadata"]["name"]
            while (
                item["kind"] == "WorkerPool" and operator.condition(name, "UpToDate").get("status") != "True"
            ):
                one_pass(controller)
                world.clock.sleep(1)
        operator.annotate("paused", "paused", "true")
        while operator.condition("paused", "Ready")["reason"] != "Paused":
            one_pass(controller)
        controller.term.end()

    objects = [each for plural in reversed(PLURALS) for each in operator.all(plural)]
    for each in objects:
        del each["metadata"]["managedFields"]
    values = "--set=image.repository=nodeyard,secrets[0].namespace=default"
    command = [program("helm"), "template", "released", CHART, "--namespace=released", values]
    chart = list(filter(None, yaml.safe_load_all(subprocess.check_output(command))))
    rbac = [each for each in chart if "Role" in each["kind"] or each["kind"] == "ServiceAccount"]
    (pod,) = (each["spec"]["template"]["spec"] for each in chart if each["kind"] == "Deployment")
    chart = {"args": pod["containers"][0]["args"], "rbac": rbac}
    take.finish(objects=objects, chart=chart, policy=take.policy("--account", ACCOUNT, "--operator"))


def test_interface(world):
    write("commands.yaml", interface.commands())
    write("metrics.yaml", interface.metrics())
    program = interface.run_program(world)
    assert all(program[name] is getattr(nodeyard, name) for name in nodeyard.__all__)
