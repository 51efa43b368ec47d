"""pulumi-eks' manifests keep their meaning, defaults included."""


def test_references_that_the_program_states_are_followed(run_import):
    imported = run_import("pulumi", "--strict")
    assert imported.documents("TargetCluster") == {"demo": {"region": "us-east-1"}}
    assert imported.pool("workers") == {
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


def test_values_known_only_at_deployment_are_gaps(run_import):
    computed = "subnetIds: ${vpc.privateSubnetIds}\n      tags: {vpc: '${vpc.id}', a: b}\n      nodeRole"
    edits = {"{name: demo-node}": "{}", "nodeRole": f"ignoreScalingChanges: true\n      {computed}"}
    pool = run_import("pulumi", edits=edits).pool("workers")
    assert "${vpc.privateSubnetIds}" in pool["subnets"]["FILL_IN"]
    assert "FILL_IN" in pool["template"]["role"]
    assert ("FILL_IN" in pool["tags"]["vpc"], pool["tags"]["a"]) == (True, "b")
    assert pool["size"] == {"min": 1, "max": 5}


def test_operating_system_known_only_at_deployment_is_a_gap(run_import):
    pool = run_import("pulumi", edits={"nodeRole": "operatingSystem: ${base.os}\n      nodeRole"}).pool(
        "workers"
    )
    assert "${base.os}" in pool["template"]["ami"]["family"]["FILL_IN"]


def with_cluster(run_import, arguments, *flags):
    return run_import("pulumi", *flags, edits={"{name: demo}": f"{{name: demo, {arguments}}}"}).pool(
        "workers"
    )


def test_nodes_stay_in_the_clusters_private_subnets(run_import):
    listed = with_cluster(run_import, "publicSubnetIds: [subnet-0a], privateSubnetIds: [subnet-0b]")
    assert listed["subnets"] == [{"id": "subnet-0b"}]
    computed = "privateSubnetIds: '${vpc.privateSubnetIds}'"
    assert "private subnets" in with_cluster(run_import, computed)["subnets"]["FILL_IN"]
    assert with_cluster(run_import, computed, "--subnet=subnet-0c")["subnets"] == [{"id": "subnet-0c"}]


def test_the_subnets_of_a_cluster_outside_the_program_are_noted(run_import):
    assert run_import("pulumi", edits={"${cluster}": "${other}"}).noted("preferred private ones")


def test_the_default_family_is_al2_where_the_arguments_show_it_and_is_noted_otherwise(run_import):
    assert run_import("pulumi").noted("may run AL2")
    edits = {"nodeRole": "bootstrapExtraArgs: --dns-cluster-ip 10.0.0.10\n      nodeRole"}
    node = run_import("pulumi", "--strict", edits=edits).pool("workers")["template"]
    assert node["ami"] == {"family": "AL2"}
    assert node["bootstrap"]["bootstrapExtraArgs"] == ["--dns-cluster-ip", "10.0.0.10"]


def test_other_kinds_of_node_group_are_left_behind_by_name(run_import):
    others = "  own: {type: eks:NodeGroupV2}\n  plain: {type: aws:eks:NodeGroup}\n  workers:"
    assert run_import("pulumi", edits={"  workers:": others}).left == ["resources.own", "resources.plain"]
