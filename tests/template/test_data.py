"""The launch template data apart from user data, and what outdates nodes."""

from dataclasses import replace

import botocore.session
import pytest
from botocore.validate import validate_parameters

from nodeyard import template
from nodeyard.model.facts import Image
from nodeyard.spec import NodeTemplateSpec
from tests.template.builders import IPV4, PROFILE, TAINT, image_for, offline, pool, refusal, render

GP3 = {"VolumeType": "gp3", "Iops": 3000, "Throughput": 125, "Encrypted": True, "DeleteOnTermination": True}
EVERYTHING = {
    "disk": {"sizeGiB": 100, "type": "io2", "iops": 5000, "kmsKeyId": "alias/nodes"},
    "volumes": [{"deviceName": "/dev/xvdc", "sizeGiB": 500, "throughput": 500, "encrypted": False}],
    "metadataService": {"httpTokens": "optional", "hopLimit": 2},
    "keyName": "ops",
    "publicIP": False,
    "detailedMonitoring": True,
    "nitroEnclaves": True,
    "placement": {"groupName": "hpc", "tenancy": "dedicated"},
    "capacityReservation": {"id": "cr-1"},
    "bootstrap": {
        "preCommands": ["true"],
        "files": [{"path": "/a", "content": "b"}],
        "userData": "#!/bin/sh",
    },
    "launchTemplateData": {"CpuOptions": {"ThreadsPerCore": 1}, "Placement": {"PartitionNumber": 2}},
}


def volumes(pool, **facts):
    return {each["DeviceName"]: each.get("Ebs") for each in render(pool, **facts).data["BlockDeviceMappings"]}


def test_the_defaults_are_safe():
    data = render(pool()).data
    del data["UserData"]
    assert data == {
        "ImageId": "ami-1",
        "InstanceType": "m5.large",
        "IamInstanceProfile": {"Arn": PROFILE},
        "BlockDeviceMappings": [{"DeviceName": "/dev/xvda", "Ebs": {"VolumeSize": 20, **GP3}}],
        "SecurityGroupIds": ["sg-1", "sg-2"],
        "MetadataOptions": {
            "HttpEndpoint": "enabled",
            "HttpTokens": "required",
            "HttpPutResponseHopLimit": 1,
            "InstanceMetadataTags": "disabled",
        },
        "Monitoring": {"Enabled": False},
        "TagSpecifications": [
            {"ResourceType": kind, "Tags": [{"Key": "team", "Value": "platform"}]}
            for kind in ("instance", "network-interface", "volume")
        ],
    }


def test_every_setting_lands_where_ec2_expects_it():
    data = render(pool(types=["m5.xlarge"], **EVERYTHING)).data
    model = botocore.session.Session().get_service_model("ec2")
    validate_parameters(data, model.shape_for("RequestLaunchTemplateData"))
    root, extra = (each["Ebs"] for each in data["BlockDeviceMappings"])
    assert (root["VolumeType"], root["Iops"], root["KmsKeyId"]) == ("io2", 5000, "alias/nodes")
    assert "Throughput" not in root
    assert extra == GP3 | {"VolumeSize": 500, "Throughput": 500, "Encrypted": False}
    assert "SecurityGroupIds" not in data
    assert data["NetworkInterfaces"] == [
        {
            "DeviceIndex": 0,
            "Groups": ["sg-1", "sg-2"],
            "DeleteOnTermination": True,
            "AssociatePublicIpAddress": False,
        }
    ]
    assert data["Placement"] == {"GroupName": "hpc", "Tenancy": "dedicated", "PartitionNumber": 2}
    assert data["CapacityReservationSpecification"] == {
        "CapacityReservationTarget": {"CapacityReservationId": "cr-1"}
    }
    assert data["MetadataOptions"]["HttpTokens"] == "optional"
    assert data["MetadataOptions"]["HttpPutResponseHopLimit"] == 2
    assert data["EnclaveOptions"] == data["Monitoring"] == {"Enabled": True}
    assert (data["KeyName"], data["CpuOptions"]) == ("ops", {"ThreadsPerCore": 1})


def test_a_managed_template_has_the_disk_and_nothing_that_eks_forbids_or_supplies():
    managed = pool("Managed", disk={"sizeGiB": 100}, spec={"capacityType": "Spot"})
    assert volumes(managed)["/dev/xvda"]["VolumeSize"] == 100
    assert not {"ImageId", "InstanceType", "IamInstanceProfile", "InstanceMarketOptions"} & set(
        render(managed).data
    )
    assert render(managed, image=replace(image_for(managed), id="ami-2")) == render(managed)


@pytest.mark.parametrize(
    "other",
    [
        pool("Machines"),
        pool(types=["m5.large", "m5.xlarge"]),
        pool(spec={"capacityType": "Spot"}),
        pool(spec={"mix": {"onDemandPercent": 100}}),
    ],
)
def test_only_a_plain_auto_scaling_pool_holds_its_instance_type(other):
    assert not template.holds_instance_type(other)
    assert not {"InstanceType", "InstanceMarketOptions"} & set(render(other).data)


def test_bottlerocket_sizes_the_data_volume_and_encrypts_both():
    assert volumes(pool(family="Bottlerocket", disk={"sizeGiB": 100, "kmsKeyId": "k"})) == {
        "/dev/xvda": GP3 | {"KmsKeyId": "k"},
        "/dev/xvdb": GP3 | {"KmsKeyId": "k", "VolumeSize": 100},
    }
    larger_system = pool(family="Bottlerocket", volumes=[{"deviceName": "xvda", "sizeGiB": 4}])
    assert {name: ebs["VolumeSize"] for name, ebs in volumes(larger_system).items()} == {
        "/dev/xvda": 4,
        "/dev/xvdb": 20,
    }


def test_the_device_and_the_least_size_come_from_the_image():
    image = Image("ami-1", "golden", "x86_64", "/dev/sda1", {"/dev/sda1": 30})
    assert volumes(pool(ami={"id": "ami-1"}), image=image) == {"/dev/sda1": GP3 | {"VolumeSize": 30}}
    assert "less than the 30 GiB snapshot" in refusal(pool(disk={"sizeGiB": 29}), image=image)
    on_root = pool(volumes=[{"deviceName": "/dev/sda1", "sizeGiB": 50}])
    assert offline(on_root) == ""
    assert "where pods live" in refusal(on_root, image=image)


def test_a_disk_that_ec2_could_not_make_is_refused():
    assert "cannot boot from st1" in offline(pool(disk={"type": "st1", "sizeGiB": 200}))
    assert "at least 125" in offline(pool(family="Bottlerocket", disk={"type": "st1"}))
    assert "set sizeGiB to 32" in refusal(pool(disk={"iops": 16_000}))


def test_further_interfaces_and_devices_are_merged_with_ours():
    extra = {
        "NetworkInterfaces": [
            {"NetworkCardIndex": 1, "DeviceIndex": 1, "InterfaceType": "efa-only"},
            {"DeviceIndex": 0, "InterfaceType": "efa"},
        ],
        "BlockDeviceMappings": [
            {"DeviceName": "/dev/xvdb", "Ebs": {"SnapshotId": "snap-1"}},
            {"DeviceName": "/dev/xvdd", "VirtualName": "ephemeral0"},
        ],
    }
    merged = pool(family="Bottlerocket", launchTemplateData=extra)
    data = render(merged).data
    assert "SecurityGroupIds" not in data
    assert [(each["InterfaceType"], each["Groups"]) for each in data["NetworkInterfaces"]] == [
        ("efa", ["sg-1", "sg-2"]),
        ("efa-only", ["sg-1", "sg-2"]),
    ]
    assert volumes(merged) == {
        "/dev/xvda": GP3,
        "/dev/xvdb": GP3 | {"VolumeSize": 20, "SnapshotId": "snap-1"},
        "/dev/xvdd": None,
    }


@pytest.mark.parametrize(
    ("kind", "extra", "expected"),
    [
        ("AutoScaling", {"cpuOptions": {}}, "did you mean CpuOptions?"),
        ("AutoScaling", {"CpuOptions": {"ThreadsPerCore": "1"}}, "must be a whole number"),
        ("AutoScaling", {"CpuOptions": {"ThreadsPerCore": True}}, "must be a whole number"),
        ("AutoScaling", {"CpuOptions": [1]}, "must be a mapping"),
        ("AutoScaling", {"NetworkInterfaces": [3]}, "must be a mapping"),
        ("AutoScaling", {"CpuOptions": {"AmdSevSnp": "Enabled"}}, "did you mean enabled?"),
        ("AutoScaling", {"ImageId": "ami-1"}, "ImageId clashes with ami.id"),
        ("AutoScaling", {"MetadataOptions": {"HttpTokens": "optional"}}, "with metadataService.httpTokens"),
        ("AutoScaling", {"NetworkInterfaces": [{"SubnetId": "subnet-1"}]}, "SubnetId clashes with subnets"),
        ("AutoScaling", {"NetworkInterfaces": [{"Groups": []}]}, "Groups clashes with securityGroups"),
        ("AutoScaling", {"NetworkInterfaces": [{}, {"DeviceIndex": 0}]}, "of an earlier interface"),
        ("AutoScaling", {"BlockDeviceMappings": [{}]}, "needs a DeviceName"),
        (
            "AutoScaling",
            {"BlockDeviceMappings": [{"DeviceName": "xvda", "Ebs": {"VolumeSize": 50}}]},
            "VolumeSize clashes with disk",
        ),
        ("Managed", {"HibernationOptions": {"Configured": True}}, "HibernationOptions is forbidden by EKS"),
        ("Managed", {"InstanceInitiatedShutdownBehavior": "stop"}, "forbidden by EKS"),
        ("Machines", {"DisableApiTermination": True}, "would stop nodeyard from removing"),
    ],
)
def test_launch_template_data_is_checked_offline(kind, extra, expected):
    assert expected in offline(pool(kind, launchTemplateData=extra))


@pytest.mark.parametrize(
    ("pinned", "fingerprint"),
    [
        (pool("Managed"), "1:ff0d1c593550"),
        (pool(spec={"labels": {"a": "b"}, "taints": [TAINT]}), "1:3dbbccf74399"),
        (
            pool("Machines", "Bottlerocket", bootstrap={"kubeletConfig": {"podPidsLimit": 100}}),
            "1:56414c9722e4",
        ),
        (pool(types=["m5.xlarge"], **EVERYTHING), "1:78de97ba10c2"),
    ],
)
def test_fingerprints_never_change(pinned, fingerprint):
    """They are stored in AWS: a change here would replace users' nodes when they upgrade nodeyard."""
    assert render(pinned).fingerprint == fingerprint


@pytest.mark.parametrize("kind", ["Managed", "AutoScaling", "Machines"])
def test_each_setting_outdates_nodes(kind):
    arrive_resolved = {"role", "instanceProfile", "ami", "securityGroups", "clusterSecurityGroup"}
    fields = {field.alias for field in NodeTemplateSpec.model_fields.values()}
    settings = EVERYTHING | {"instanceStore": "RAID0"}
    assert fields == {*settings, *arrive_resolved, "keepVersions"}
    edits = [{}, *({name: value} for name, value in settings.items())]
    edits += [
        {name: {key: value}}
        for name in ("placement", "metadataService")
        for key, value in EVERYTHING[name].items()
    ]
    rendered = [render(pool(kind, types=["m5d.xlarge"], **edit)) for edit in edits]
    assert (
        len({each.fingerprint for each in rendered})
        == len({str(each.data) for each in rendered})
        == len(edits)
    )


@pytest.mark.parametrize(
    "facts",
    [
        {"image": replace(image_for(pool()), id="ami-2")},
        {"security_group_ids": ("sg-1",)},
        {"profile_arn": PROFILE + "2"},
        {"control_plane": replace(IPV4, certificate="TkVX")},
    ],
)
def test_resolved_facts_outdate_nodes(facts):
    assert render(pool(), **facts).fingerprint != render(pool()).fingerprint


def test_spelling_out_defaults_changes_nothing():
    spelled = pool(
        ami={"family": "AL2023", "gpu": False, "release": "latest"},
        disk={"sizeGiB": 20, "type": "gp3", "iops": 3000, "throughput": 125, "encrypted": True},
        metadataService={"httpTokens": "required", "hopLimit": 1},
        placement={"tenancy": "default"},
        detailedMonitoring=False,
        nitroEnclaves=False,
        bootstrap={"maxPods": 29, "preCommands": [], "onUserDataChange": "Roll"},
        keepVersions=9,
    )
    assert render(spelled, security_group_ids=("sg-1", "sg-2")) == render(pool())


def test_the_order_of_labels_and_taints_changes_nothing():
    taints = [TAINT, {"key": "a", "effect": "NoExecute"}]
    one = pool(spec={"labels": {"a": "1", "b": "2"}, "taints": taints})
    other = pool(spec={"labels": {"b": "2", "a": "1"}, "taints": taints[::-1]})
    assert render(one) == render(other)


def test_labels_outdate_nodes_only_where_kubelet_registers_them():
    marked = {"labels": {"a": "b"}, "taints": [TAINT]}
    assert render(pool("Managed", spec=marked)) == render(pool("Managed"))
    assert (
        render(pool("Managed", "Ubuntu", spec=marked)).fingerprint
        != render(pool("Managed", "Ubuntu")).fingerprint
    )


def joining(token, **bootstrap):
    source = {"secret": {"name": "join", "namespace": "default"}}
    return render(pool(family="Custom", sourced=token, bootstrap={"userDataFrom": source, **bootstrap}))


def test_tags_the_market_and_kept_user_data_make_a_version_but_outdate_no_node():
    for before, after in (
        (render(pool()), render(pool(), tags={"team": "data"})),
        (render(pool()), render(pool(spec={"capacityType": "Spot"}))),
        (joining(b"one"), joining(b"two")),
    ):
        assert before.fingerprint == after.fingerprint
        assert before.content != after.content
        assert before.data != after.data
    assert (
        joining(b"one", onUserDataChange="Roll").fingerprint
        != joining(b"two", onUserDataChange="Roll").fingerprint
    )


@pytest.mark.parametrize(
    "other",
    [
        {"control_plane": replace(IPV4, endpoint="https://other.example.com")},
        {"image": Image("ami-2", "ours", "x86_64", "/dev/xvda", {"/dev/xvda": 20})},
        {"security_group_ids": ("sg-3",)},
        {"profile_arn": f"{PROFILE}-2"},
        {"tags": {"team": "data"}},
    ],
    ids=lambda other: next(iter(other)),
)
def test_a_pool_is_rendered_again_exactly_when_a_fact_has_changed(other):
    same = pool()
    first = render(same)
    assert render(same) is first
    assert render(same, **other) == render(pool(), **other) != first
