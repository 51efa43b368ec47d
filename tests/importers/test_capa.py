"""Cluster API's manifests keep their meaning, defaults included."""

import pytest

PRIVATE = [{"tags": {"kubernetes.io/role/internal-elb": "1"}}]
REGION = ("--region", "us-east-1")
OLDER = "  amiType: AL2023_x86_64_STANDARD\n  instanceType: m5.large\n  diskSize: 40\n"


def test_older_managed_fields_are_converted_with_a_note(run_import):
    imported = run_import("capa", "--strict")
    assert imported.cluster == {
        "region": "us-east-1",
        "kubernetesVersion": "1.33",
        "tags": {"team": "platform"},
    }
    assert imported.pool("managed") == {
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
    assert "(amiType, diskSize, instanceType) are converted" in imported.err


def test_launch_template_beside_the_older_fields_is_an_error(run_import):
    imported = run_import("capa", edits={OLDER: f"{OLDER}  awsLaunchTemplate: {{}}\n"}, status=2)
    assert imported.out == ""
    for field in ("amiType", "diskSize", "instanceType"):
        assert f"spec.{field}: cannot be used beside awsLaunchTemplate" in imported.err


def test_managed_launch_template_picks_the_image(run_import):
    template = "{instanceType: g4dn.xlarge, ami: {eksLookupType: AmazonLinux2023}}"
    pool = run_import("capa", edits={OLDER: f"  amiType: CUSTOM\n  awsLaunchTemplate: {template}\n"}).pool(
        "managed"
    )
    assert pool["instanceTypes"] == ["g4dn.xlarge"]
    assert pool["template"]["ami"] == {"family": "AL2023", "gpu": False}


def test_machine_pool_takes_its_bootstrap_config_and_leaves_size_to_the_autoscaler(run_import):
    assert run_import("capa").pool("scaled") == {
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


def test_instance_details_become_the_fallback_list(run_import):
    pool = run_import("capa").pool("single")
    assert pool["fallback"] == [
        {"instanceType": "m6a.large", "capacityType": "Spot", "maxPrice": "0.10"},
        {"instanceType": "m5.large", "capacityType": "Spot"},
        {"instanceType": "m5.large", "capacityType": "OnDemand"},
    ]
    assert "instanceTypes" not in pool
    assert pool["size"] == {"min": 1, "max": 1, "desired": 1}
    assert pool["rollout"] == {"maxSurge": "50%", "drainTimeout": "5m", "onBlocked": "Force"}
    assert (pool["scaleInOrder"], pool["template"]["keyName"]) == ("Random", "ops")


def test_generated_names_are_worked_out(run_import):
    imported = run_import("capa", "--adopt", edits={"  eksClusterName: demo\n": ""})
    assert imported.cluster["eksName"] == "default_demo-plane"
    adopted = [imported.pool(name).get("adopt") for name in ("managed", "scaled", "single")]
    assert adopted == [{"name": "default_managed"}, {"name": "scaled"}, None]


def test_reference_to_an_absent_object_is_named(run_import):
    edits = {"{kind: NodeadmConfig, name: scaled}": "{kind: NodeadmConfig, name: other}"}
    assert "the input has no NodeadmConfig 'other'" in run_import("capa", edits=edits, status=2).err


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


def test_eks_config_lifts_labels_out_of_kubelet_flags(yard, tmp_path):
    settings = "{kubeletExtraArgs: {node-labels: 'a=b,c=d', max-pods: 9}, dnsClusterIP: 10.0.0.10}"
    text = DEPLOYMENT.replace("TOOL", "EKS").replace("SETTINGS", settings)
    out = import_text(yard, tmp_path, text, *REGION, "--cluster", "shop").out
    for line in ("labels: {a: b, c: d}", "maxPods: 9", "{family: AL2}", '[--dns-cluster-ip, "10.0.0.10"]'):
        assert line in out


def test_kubeadm_nodes_need_an_image_and_user_data(yard, tmp_path):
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


def test_control_plane_that_is_not_in_the_input_is_reported(run_import):
    imported = run_import("capa", edits={"name: demo-plane}": "name: Demo-plane}"})
    assert "spec.controlPlaneRef" in imported.left
    assert "FILL_IN" in imported.cluster["region"]


def test_a_pool_that_adopts_its_group_is_not_shrunk_to_the_manifests_size(run_import):
    def sizes(*flags):
        imported = run_import("capa", *flags)
        return [
            each["size"] for each in imported.documents("WorkerPool").values() if each["type"] != "Machines"
        ]

    assert any("desired" in each for each in sizes())
    assert not any("desired" in each for each in sizes("--adopt"))


def test_what_cluster_api_does_by_default_and_nodeyard_does_not_is_noted(run_import):
    imported = run_import("capa")
    assert imported.noted("node-eks-additional") == ["pools scaled, single"]
    assert imported.noted("instance refresh") == ["pool scaled"]
    assert "managed" in imported.noted("often gp2")[0]


@pytest.mark.parametrize(("size", "pools"), [("2xlarge", []), ("4xlarge", ["pool managed"])])
def test_the_cap_of_eks_on_max_pods_is_noted_for_large_types(run_import, size, pools):
    template = f"  awsLaunchTemplate: {{instanceType: m5.{size}, ami: {{eksLookupType: AmazonLinux2023}}}}\n"
    assert run_import("capa", edits={OLDER: template}).noted("EKS caps max pods") == pools


def test_a_managed_al2_pool_with_a_template_gets_the_two_hops_of_eks(run_import):
    node = run_import("capa", edits={OLDER: "  awsLaunchTemplate: {}\n", "1.33": "1.32"}).pool("managed")[
        "template"
    ]
    assert node["metadataService"] == {"httpTokens": "optional", "hopLimit": 2}
