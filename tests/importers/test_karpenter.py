"""Karpenter's manifests keep their meaning, defaults included."""

import json

import pytest

REGION = ("--region", "us-east-1")


def test_allows_spot_unless_excluded_and_prefers_it(run_import):
    imported = run_import("karpenter", *REGION, "--strict")
    pool = imported.pool("general")
    assert list(imported.documents("TargetCluster")) == ["demo"]
    assert [tuple(each.values()) for each in pool["fallback"]] == [
        ("m5.large", "Spot"),
        ("m6a.large", "Spot"),
        ("m5.large", "OnDemand"),
        ("m6a.large", "OnDemand"),
    ]
    assert "does not get m6g.large" in imported.err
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
def test_budgets_limit_the_rollout(run_import, budgets, rollout):
    assert run_import("karpenter", edits={'- nodes: "2"': budgets}).pool("general")["rollout"] == rollout


def test_startup_taints_do_not_become_permanent(run_import):
    taints = "      startupTaints: [{key: cni, effect: NoExecute}]\n      requirements"
    imported = run_import("karpenter", edits={"      requirements": taints})
    assert "taints" not in imported.pool("general")
    assert imported.left == ["spec.template.spec.startupTaints"]


def test_pattern_is_not_taken_for_a_value(run_import):
    imported = run_import("karpenter", edits={'demo: "*"': 'demo: "de*"'})
    assert "FILL_IN" in imported.pool("general")["subnets"]


def test_provisioner_implies_on_demand_x86_al2_and_two_hops(run_import):
    types = "t3.large,c6g.large,m5.large"
    pool = run_import("provisioner", *REGION, "--role", "r", "--max", "3", "--instance-type", types).pool(
        "old"
    )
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


def test_mime_that_is_never_closed_gets_its_closing_boundary(run_import):
    script = "Content-Type: text/x-shellscript\n\n#!/bin/sh"
    opened = f'Content-Type: multipart/mixed; boundary="B"\n\n--B\n{script}\n--B'
    edits = {"bottlerocket@latest": f"al2023@v20260101\n  userData: {json.dumps(opened)}"}
    node = run_import("karpenter", *REGION, edits=edits).pool("general")["template"]
    assert node["bootstrap"]["userData"] == f"{opened}--\n"
    assert node["ami"] == {"family": "AL2023", "release": "20260101"}
