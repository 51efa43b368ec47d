"""Each tool's manifests keep their meaning, defaults included."""

import json

import pytest

PRIVATE = [{"tags": {"kubernetes.io/role/internal-elb": "1"}}]
REGION = ("--region", "us-east-1")
OLDER = "  amiType: AL2023_x86_64_STANDARD\n  instanceType: m5.large\n  diskSize: 40\n"


def test_capa_older_managed_fields_are_converted_with_a_note(bring):
    brought = bring("capa", "--strict")
    assert brought.cluster == {
        "region": "us-east-1",
        "kubernetesVersion": "1.33",
        "tags": {"team": "platform"},
    }
    assert brought.pool("managed") == {
        "type": "Managed",
        "size": {"min": 1, "max": 4, "desired": 2},
        "instanceTypes": ["m5.large"],
        "capacityType": "Spot",
        "subnets": PRIVATE,
        "labels": {"tier": "web"},
        "taints": [{"key": "dedicated", "value": "web", "effect": "PreferNoSchedule"}],
        "rollout": {"maxUnavailable": "25%"},
        "template": {
            "role": "demo-node",
            "ami": {"type": "AL2023_x86_64_STANDARD"},
            "disk": {"sizeGiB": 40, "encrypted": False},
        },
    }
    assert "(amiType, diskSize, instanceType) are converted" in brought.err


def test_capa_launch_template_beside_the_older_fields_is_an_error(bring):
    brought = bring("capa", edits={OLDER: f"{OLDER}  awsLaunchTemplate: {{}}\n"}, status=2)
    assert brought.out == ""
    for field in ("amiType", "diskSize", "instanceType"):
        assert f"spec.{field}: cannot be used beside awsLaunchTemplate" in brought.err


def test_capa_managed_launch_template_picks_the_image(bring):
    template = "{instanceType: g4dn.xlarge, ami: {eksLookupType: AmazonLinux2023}}"
    pool = bring("capa", edits={OLDER: f"  amiType: CUSTOM\n  awsLaunchTemplate: {template}\n"}).pool(
        "managed"
    )
    assert pool["instanceTypes"] == ["g4dn.xlarge"]
    assert pool["template"]["ami"] == {"family": "AL2023", "gpu": False}


def test_capa_machine_pool_takes_its_bootstrap_config_and_leaves_size_to_the_autoscaler(bring):
    assert bring("capa").pool("scaled") == {
        "type": "AutoScaling",
        "size": {"min": 1, "max": 6},
        "instanceTypes": ["m5.large", "m6a.large"],
        "mix": {"onDemandBase": 1, "onDemandPercent": 0},
        "spot": {"strategy": "lowest-price"},
        "subnets": [{"tags": {"tier": "private"}}],
        "labels": {"tier": "batch"},
        "taints": [{"key": "batch", "value": "true", "effect": "NoSchedule"}],
        "template": {
            "instanceProfile": "demo-node",
            "ami": {"family": "AL2023"},
            "disk": {"sizeGiB": 50},
            "metadataService": {"httpTokens": "optional", "hopLimit": 2},
            "bootstrap": {
                "preCommands": ["echo hello"],
                "files": [{"path": "/etc/motd", "content": "hello", "mode": "0600"}],
                "kubeletExtraArgs": ["--v=2"],
                "maxPods": 20,
                "kubeletConfig": {"podPidsLimit": 4096},
            },
        },
    }


def test_capa_instance_details_become_the_fallback_list(bring):
    pool = bring("capa").pool("single")
    assert pool["fallback"] == [
        {"instanceType": "m6a.large", "capacityType": "Spot", "maxPrice": "0.10"},
        {"instanceType": "m5.large", "capacityType": "Spot"},
        {"instanceType": "m5.large", "capacityType": "OnDemand"},
    ]
    assert "instanceTypes" not in pool
    assert pool["size"] == {"min": 1, "max": 1, "desired": 1}
    assert pool["rollout"] == {"maxSurge": "50%", "drainTimeout": "5m", "onBlocked": "Force"}
    assert (pool["scaleInOrder"], pool["template"]["keyName"]) == ("Random", "ops")


def test_capa_generated_names_are_worked_out(bring):
    brought = bring("capa", "--adopt", edits={"  eksClusterName: demo\n": ""})
    assert brought.cluster["eksName"] == "default_demo-plane"
    adopted = [brought.pool(name).get("adopt") for name in ("managed", "scaled", "single")]
    assert adopted == [{"name": "default_managed"}, {"name": "scaled"}, None]


def test_capa_reference_to_an_absent_object_is_named(bring):
    edits = {"{kind: NodeadmConfig, name: scaled}": "{kind: NodeadmConfig, name: other}"}
    assert "the input has no NodeadmConfig 'other'" in bring("capa", edits=edits, status=2).err


def import_text(yard, tmp_path, text, *flags):
    (tmp_path / "in.yaml").write_text(text)
    return yard.cli("import", tmp_path / "in.yaml", *flags)


DEPLOYMENT = """
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: md}
spec:
  clusterName: shop
  template:
    spec:
      infrastructureRef: {kind: AWSMachineTemplate, name: md}
      bootstrap: {configRef: {kind: TOOLConfigTemplate, name: md}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachineTemplate
metadata: {name: md}
spec: {template: {spec: {instanceType: m5.large, iamInstanceProfile: nodes}}}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: TOOLConfigTemplate
metadata: {name: md}
spec: {template: {spec: SETTINGS}}
"""


def test_capa_eks_config_lifts_labels_out_of_kubelet_flags(yard, tmp_path):
    settings = "{kubeletExtraArgs: {node-labels: 'a=b,c=d', max-pods: 9}, dnsClusterIP: 10.0.0.10}"
    text = DEPLOYMENT.replace("TOOL", "EKS").replace("SETTINGS", settings)
    out = import_text(yard, tmp_path, text, *REGION, "--cluster", "shop").out
    for line in ("labels: {a: b, c: d}", "maxPods: 9", "{family: AL2}", '[--dns-cluster-ip, "10.0.0.10"]'):
        assert line in out


def test_capa_kubeadm_nodes_need_an_image_and_user_data(yard, tmp_path):
    text = DEPLOYMENT.replace("TOOL", "Kubeadm").replace("SETTINGS", "{preKubeadmCommands: [reboot]}")
    outcome = import_text(yard, tmp_path, text, *REGION)
    needs = [line.split(": ")[2] for line in outcome.err.splitlines() if line.startswith("fill in")]
    assert sorted(needs) == [
        "spec.selfManaged.vpcId",
        "spec.template.ami.id",
        "spec.template.bootstrap.userDataFrom.file",
    ]
    assert "preKubeadmCommands: kubeadm's bootstrap provider" in outcome.err
    assert "{name: shop-node}" in outcome.out


def test_kops_group_keeps_the_defaults_names_and_tags_of_kops(bring, tmp_path):
    (tmp_path / "join.sh").write_text("#!/bin/bash\njoin\n")
    brought = bring("kops", "--user-data", tmp_path / "join.sh", "--adopt", "--strict")
    assert list(brought.documents("WorkerPool")) == ["nodes"]
    assert brought.cluster == {
        "region": "us-east-1",
        "selfManaged": {"vpcId": "vpc-0abc"},
        "kubernetesVersion": "1.32",
        "tags": {"team": "shop"},
    }
    pool, hint = brought.pool("nodes"), "k8s.io/cluster-autoscaler/node-template"
    assert pool.pop("tags").items() >= {
        ("kops.k8s.io/instancegroup", "nodes"),
        (f"{hint}/label/tier", "web"),
        (f"{hint}/taint/dedicated", "web:NoSchedule"),
    }
    assert pool == {
        "type": "AutoScaling",
        "size": {"min": 2, "max": 5},
        "instanceTypes": ["m5.large"],
        "capacityType": "Spot",
        "spot": {"maxPrice": "0.10"},
        "subnets": [{"name": "inner.shop.example.com"}, {"id": "subnet-0abc"}],
        "rollout": {"maxSurge": 0, "maxUnavailable": 1},
        "adopt": {"name": "nodes.shop.example.com"},
        "template": {
            "instanceProfile": "nodes.shop.example.com",
            "ami": {"id": "ami-0abc", "family": "Custom"},
            "disk": {"sizeGiB": 128, "iops": 3000},
            "volumes": [{"deviceName": "/dev/xvdd", "sizeGiB": 30, "type": "io1", "iops": 100}],
            "securityGroups": [{"name": "nodes.shop.example.com"}],
            "keyName": "ops",
            "publicIP": False,
            "bootstrap": {"userDataFrom": {"file": str(tmp_path / "join.sh")}},
        },
    }


def test_kops_price_beside_a_mixed_policy_does_not_make_nodes_spot(bring):
    policy = "  mixedInstancesPolicy: {instances: [c5.large, c6a.large]}\n  maxSize"
    brought = bring("kops", edits={"  maxSize": policy})
    assert brought.pool("nodes")["instanceTypes"] == ["c5.large", "c6a.large"]
    assert not brought.pool("nodes").keys() & {"capacityType", "mix", "spot"}
    assert brought.left == ["spot.maxPrice"]


def test_kops_key_counts_only_when_encryption_is_written(bring):
    key = "  rootVolumeEncryptionKey: alias/disks\n"
    assert bring("kops", edits={"  maxSize": f"{key}  maxSize"}).left == ["spec.rootVolumeEncryptionKey"]
    written = bring("kops", edits={"  maxSize": f"{key}  rootVolumeEncryption: true\n  maxSize"})
    assert written.pool("nodes")["template"]["disk"]["kmsKeyId"] == "alias/disks"


def test_karpenter_allows_spot_unless_excluded_and_prefers_it(bring):
    brought = bring("karpenter", *REGION, "--strict")
    pool = brought.pool("general")
    assert list(brought.documents("TargetCluster")) == ["demo"]
    assert [tuple(each.values()) for each in pool["fallback"]] == [
        ("m5.large", "Spot"),
        ("m6a.large", "Spot"),
        ("m5.large", "OnDemand"),
        ("m6a.large", "OnDemand"),
    ]
    assert "does not get m6g.large" in brought.err
    assert (pool["size"], pool["rollout"]) == ({"min": 0, "max": 8}, {"maxSurge": 2})
    assert pool["template"] == {
        "role": "demo-node",
        "ami": {"family": "Bottlerocket", "release": "latest"},
        "disk": {"sizeGiB": 94},
        "securityGroups": [{"tags": {"kubernetes.io/cluster/demo": "owned"}}],
        "clusterSecurityGroup": False,
        "bootstrap": {"maxPods": 25},
    }


@pytest.mark.parametrize(
    ("budgets", "rollout"),
    [
        ('- nodes: "0"', {"mode": "Manual"}),
        ('- {nodes: "0", schedule: "@daily", duration: 1h}', {"maxSurge": "10%"}),
        ("- nodes: 20%\n      - nodes: 5%", {"maxSurge": "5%"}),
    ],
)
def test_karpenter_budgets_limit_the_rollout(bring, budgets, rollout):
    assert bring("karpenter", edits={'- nodes: "2"': budgets}).pool("general")["rollout"] == rollout


def test_karpenter_startup_taints_do_not_become_permanent(bring):
    taints = "      startupTaints: [{key: cni, effect: NoExecute}]\n      requirements"
    brought = bring("karpenter", edits={"      requirements": taints})
    assert "taints" not in brought.pool("general")
    assert brought.left == ["spec.template.spec.startupTaints"]


def test_karpenter_pattern_is_not_taken_for_a_value(bring):
    brought = bring("karpenter", edits={'demo: "*"': 'demo: "de*"'})
    assert "FILL_IN" in brought.pool("general")["subnets"]


def test_provisioner_implies_on_demand_x86_al2_and_two_hops(bring):
    types = "t3.large,c6g.large,m5.large"
    pool = bring("provisioner", *REGION, "--role", "r", "--max", "3", "--instance-type", types).pool("old")
    assert pool["instanceTypes"] == ["m5.large"]
    assert "capacityType" not in pool
    assert pool["subnets"] == [{"id": "subnet-0a"}, {"id": "subnet-0b"}]
    node = pool["template"]
    assert [each["tags"]["role"] for each in node["securityGroups"]] == ["web", "batch"]
    assert (node["ami"]["family"], node["metadataService"]) == ("AL2", {"hopLimit": 2})
    assert node["bootstrap"]["kubeletExtraArgs"] == [
        "--eviction-hard=memory.available<5%",
        "--kube-reserved=cpu=1,memory=1Gi",
    ]


def test_eksctl_groups_keep_the_defaults_of_eksctl(bring):
    brought = bring("eksctl", "--strict")
    web, batch = brought.pool("web"), brought.pool("batch")
    assert (web["size"], web["capacityType"]) == ({"min": 1, "max": 1, "desired": 1}, "Spot")
    assert web["template"]["metadataService"] == {"hopLimit": 2}
    assert web["template"]["disk"] == batch["template"]["disk"] == {"sizeGiB": 80, "encrypted": False}
    assert "metadataService" not in batch["template"]
    assert (batch["mix"], batch["spot"]) == (
        {"onDemandPercent": 50},
        {"maxPrice": "0.10", "strategy": "lowest-price"},
    )
    assert batch["taints"] == [
        {"key": "batch", "value": "true", "effect": "NoSchedule"},
        {"key": "slow", "effect": "PreferNoSchedule"},
    ]
    assert batch["template"]["bootstrap"] == {"userData": '[settings]\nmotd = "hello"\n'}


def test_eksctl_is_public_by_default_and_picks_listed_subnets_by_zone(bring):
    subnets = "vpc: {subnets: {public: {us-east-1a: {id: subnet-0a}, b: {id: subnet-0b, az: us-east-1b}}}}"
    edits = {
        "managedNodeGroups": f"{subnets}\nmanagedNodeGroups",
        "privateNetworking: true": "availabilityZones: [us-east-1b]",
        'version: "1.33"': "version: 1.30",
    }
    brought = bring("eksctl", edits=edits)
    assert brought.pool("web")["subnets"] == [{"id": "subnet-0b"}]
    assert brought.pool("batch")["subnets"] == PRIVATE
    assert brought.cluster["kubernetesVersion"] == "1.30"


def test_eksctl_own_bootstrap_command_replaces_the_bootstrap(bring):
    own = "amiFamily: AmazonLinux2\n    ami: ami-0abc\n    overrideBootstrapCommand: join now\n    spot"
    node = bring("eksctl", edits={"spot": own}).pool("web")["template"]
    assert node["ami"] == {"family": "Custom", "id": "ami-0abc"}
    assert "#!/bin/bash\njoin now" in node["bootstrap"]["userData"]


def test_pulumi_references_that_the_program_states_are_followed(bring):
    brought = bring("pulumi", "--strict")
    assert brought.documents("TargetCluster") == {"demo": {"region": "us-east-1"}}
    assert brought.pool("workers") == {
        "type": "Managed",
        "size": {"min": 1, "max": 5, "desired": 2},
        "instanceTypes": ["t3.medium"],
        "labels": {"tier": "web"},
        "taints": [{"key": "web", "value": "true", "effect": "NoExecute"}],
        "template": {
            "role": "demo-node",
            "disk": {"encrypted": False},
            "metadataService": {"httpTokens": "optional", "hopLimit": 2},
            "bootstrap": {"maxPods": 15, "kubeletExtraArgs": ["--v=2"]},
        },
    }


def test_pulumi_values_known_only_at_deployment_are_gaps(bring):
    computed = "subnetIds: ${vpc.privateSubnetIds}\n      tags: {vpc: '${vpc.id}', a: b}\n      nodeRole"
    edits = {"{name: demo-node}": "{}", "nodeRole": f"ignoreScalingChanges: true\n      {computed}"}
    pool = bring("pulumi", edits=edits).pool("workers")
    assert "${vpc.privateSubnetIds}" in pool["subnets"]["FILL_IN"]
    assert "FILL_IN" in pool["template"]["role"]
    assert ("FILL_IN" in pool["tags"]["vpc"], pool["tags"]["a"]) == (True, "b")
    assert pool["size"] == {"min": 1, "max": 5}


def test_karpenter_mime_that_is_never_closed_gets_its_closing_boundary(bring):
    script = "Content-Type: text/x-shellscript\n\n#!/bin/sh"
    opened = f'Content-Type: multipart/mixed; boundary="B"\n\n--B\n{script}\n--B'
    edits = {"bottlerocket@latest": f"al2023@v20260101\n  userData: {json.dumps(opened)}"}
    node = bring("karpenter", *REGION, edits=edits).pool("general")["template"]
    assert node["bootstrap"]["userData"] == f"{opened}--\n"
    assert node["ami"] == {"family": "AL2023", "release": "20260101"}


def test_capa_control_plane_that_is_not_in_the_input_is_reported(bring):
    brought = bring("capa", edits={"name: demo-plane}": "name: Demo-plane}"})
    assert "spec.controlPlaneRef" in brought.left
    assert "FILL_IN" in brought.cluster["region"]


def test_kops_group_of_another_cluster_than_the_given_one_is_refused(bring):
    brought = bring("kops", edits={"cluster: shop.example.com": "cluster: Shop.example.com"}, status=2)
    assert "did you mean shop.example.com?" in brought.err


def test_pulumi_operating_system_known_only_at_deployment_is_a_gap(bring):
    pool = bring("pulumi", edits={"nodeRole": "operatingSystem: ${base.os}\n      nodeRole"}).pool("workers")
    assert "${base.os}" in pool["template"]["ami"]["family"]["FILL_IN"]


def test_a_pool_that_adopts_its_group_is_not_shrunk_to_the_manifests_size(bring):
    def sizes(*flags):
        brought = bring("capa", *flags)
        return [
            each["size"] for each in brought.documents("WorkerPool").values() if each["type"] != "Machines"
        ]

    assert any("desired" in each for each in sizes())
    assert not any("desired" in each for each in sizes("--adopt"))
