"""eksctl's manifests keep their meaning, defaults included."""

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
