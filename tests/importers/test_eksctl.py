"""eksctl's manifests keep their meaning, defaults included."""

import pytest

PRIVATE = [{"tags": {"kubernetes.io/role/internal-elb": "1"}}]


def test_groups_keep_the_defaults_of_eksctl(run_import):
    imported = run_import("eksctl", "--strict")
    web, batch = imported.pool("web"), imported.pool("batch")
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


def test_is_public_by_default_and_picks_listed_subnets_by_zone(run_import):
    subnets = "vpc: {subnets: {public: {us-east-1a: {id: subnet-0a}, b: {id: subnet-0b, az: us-east-1b}}}}"
    edits = {
        "managedNodeGroups": f"{subnets}\nmanagedNodeGroups",
        "privateNetworking: true": "availabilityZones: [us-east-1b]",
        'version: "1.33"': "version: 1.30",
    }
    imported = run_import("eksctl", edits=edits)
    assert imported.pool("web")["subnets"] == [{"id": "subnet-0b"}]
    assert imported.pool("batch")["subnets"] == PRIVATE
    assert imported.cluster["kubernetesVersion"] == "1.30"


def test_own_bootstrap_command_replaces_the_bootstrap(run_import):
    own = "amiFamily: AmazonLinux2\n    ami: ami-0abc\n    overrideBootstrapCommand: join now\n    spot"
    node = run_import("eksctl", edits={"spot": own}).pool("web")["template"]
    assert node["ami"] == {"family": "Custom", "id": "ami-0abc"}
    assert "#!/bin/bash\njoin now" in node["bootstrap"]["userData"]


def test_defaults_that_eksctl_changed_are_noted_unless_the_version_rules_the_old_ones_out(run_import):
    assert not run_import("eksctl").noted("; before")
    for edits in ({'"1.33"': '"1.32"'}, {'  version: "1.33"\n': ""}):
        imported = run_import("eksctl", edits=edits)
        assert imported.noted("could be AL2") == imported.noted("allowed IMDSv1") == ["pool web"]


def test_a_call_of_bootstrap_sh_is_not_taken_for_al2023(run_import):
    own = "ami: ami-0abc\n    overrideBootstrapCommand: /etc/eks/bootstrap.sh demo\n    spot"
    assert run_import("eksctl", edits={"spot": own}).pool("web")["template"]["ami"]["family"] == "Custom"


@pytest.mark.parametrize(
    ("groups", "attached"),
    [
        ("{}", True),
        ("{withShared: false}", True),
        ("{withLocal: false}", True),
        ("{withShared: false, withLocal: false, attachIDs: [sg-0a]}", False),
    ],
)
def test_the_clusters_security_group_stands_in_for_either_of_eksctls(run_import, groups, attached):
    imported = run_import("eksctl", edits={"minSize": f"securityGroups: {groups}\n    minSize"})
    assert imported.pool("batch")["template"].get("clusterSecurityGroup", True) == attached
    assert bool(imported.noted("replaces those that eksctl made")) == attached


def test_instances_keep_their_name(run_import):
    assert run_import("eksctl").pool("web")["tags"] == {"Name": "demo-web-Node"}


def test_what_a_dry_run_spells_out_means_what_it_would_unsaid(yard, tmp_path):
    def imported(fields):
        (tmp_path / "in.yaml").write_text(
            "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata: {name: demo, region: us-east-1}\n"
            f"managedNodeGroups: [{{name: web, {fields}}}]\n"
        )
        return yard.cli("import", tmp_path / "in.yaml", "--role", "r", "--strict").out

    spelled = "instanceSelector: {}, labels: {alpha.eksctl.io/nodegroup-name: web, tier: web}"
    assert imported(spelled) == imported("labels: {tier: web}")
    assert "tier: web" in imported(spelled)
