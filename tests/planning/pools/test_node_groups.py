"""Managed pools, as EKS really works."""

import pytest

OWN_IMAGE = {"id": "ami-0123456789abcdef0"}


def test_the_disk_is_in_the_template_and_not_in_the_request(yard):
    yard.pool("Managed", nodes=1, template={"disk": {"sizeGiB": 100}})
    yard.apply()
    (request,) = yard.writes("CreateNodegroup")
    data = yard.versions()[0]["LaunchTemplateData"]
    assert data["BlockDeviceMappings"][0]["Ebs"]["VolumeSize"] == 100
    assert not {"ImageId", "IamInstanceProfile"} & data.keys()
    assert not {"diskSize", "remoteAccess"} & request.params.keys()


def test_with_an_image_in_the_template_no_request_names_a_version_or_type(yard):
    yard.pool("Managed", nodes=1, kubernetesVersion="1.33", template={"ami": OWN_IMAGE})
    yard.apply()
    yard.edit(template={"disk": {"sizeGiB": 100}})
    yard.apply()
    created, updated = *yard.writes("CreateNodegroup"), *yard.writes("UpdateNodegroupVersion")
    assert not {"version", "releaseVersion", "amiType"} & {*created.params, *updated.params}
    assert yard.instances()[0]["ImageId"] == OWN_IMAGE["id"]


def test_labels_limits_and_image_change_in_separate_updates(yard):
    taints = [{"key": "a", "effect": "NoSchedule"}, {"key": "b", "value": "1", "effect": "NoSchedule"}]
    yard.pool("Managed", labels={"old": "x"}, taints=taints, template={"ami": {"release": "20251201"}})
    yard.apply()
    yard.sandbox.clear_calls()
    yard.edit(
        labels={"old": None, "new": "y"},
        taints=[{"key": "a", "effect": "NoExecute"}, {"key": "b", "value": "2", "effect": "NoSchedule"}],
        size={"min": 1, "max": 4},
        rollout={"maxUnavailable": "50%"},
        template={"ami": {"release": "20260101"}, "disk": {"sizeGiB": 30}},
    )
    yard.apply()
    (group,) = yard.nodegroups()
    assert [call.error for call in yard.writes() if call.error] == []
    assert len(yard.writes("UpdateNodegroupVersion")) == 1
    assert group["labels"] == {
        "new": "y",
        "nodeyard.dev/pool": "web",
        "nodeyard.dev/capacity-type": "on-demand",
    }
    assert {(each.get("value"), each["effect"]) for each in group["taints"]} == {
        (None, "NO_EXECUTE"),
        ("2", "NO_SCHEDULE"),
    }
    assert group["scalingConfig"] == {"minSize": 1, "maxSize": 4, "desiredSize": 2}
    assert group["updateConfig"]["maxUnavailablePercentage"] == 50
    assert group["releaseVersion"].endswith("20260101")


def test_an_update_that_fails_while_the_group_stays_active_fails_the_apply(yard):
    yard.pool("Managed", nodes=1)
    yard.apply()
    yard.sandbox.inject("fail-update", times=1)
    yard.edit(template={"disk": {"sizeGiB": 30}})
    assert "PodEvictionFailure" in yard.apply(status=1).err
    assert yard.nodegroups()[0]["status"] == "ACTIVE"
    yard.apply()


def test_a_group_that_cannot_be_created_says_why_and_a_rerun_leaves_one(yard):
    yard.pool("Managed", nodes=1)
    yard.sandbox.inject("fail-create", times=1)
    assert "NodeCreationFailure" in yard.apply(status=1).err
    yard.apply()
    assert [each["status"] for each in yard.nodegroups()] == ["ACTIVE"]


def test_health_issues_are_shown_with_their_cause(yard):
    yard.pool("Managed", nodes=1)
    yard.apply()
    yard.sandbox.inject("degrade")
    for command in ("plan", "status"):
        assert "AsgInstanceLaunchFailures" in yard.run(command).out


def test_what_eks_cannot_change_in_place_is_a_replacement_that_names_the_field(yard):
    yard.pool("Managed", nodes=1)
    yard.apply()
    for field, edit in {
        "instanceTypes": {"instanceTypes": ["m6a.large"]},
        "capacityType": {"capacityType": "Spot"},
        "subnets": {"subnets": [{"tags": {"tier": "public"}}]},
        "role": {"template": {"role": "staging-node"}},
        "amiType": {"template": {"ami": OWN_IMAGE}},
    }.items():
        yard.pool("Managed", nodes=1, **edit)
        (change,) = (each for each in yard.changes() if each["action"] == "replace")
        assert ([each["field"] for each in change["fields"]], change["nodes"]) == ([field], 1)


@pytest.mark.parametrize("leaving", ["managed", "web"])
def test_a_shared_role_stays_authorised_whichever_pool_goes(yard, aws, leaving):
    yard.pool("Managed", "managed", nodes=1)
    yard.pool(nodes=1)
    yard.apply()
    yard.run("destroy", "--pool", leaving)
    assert any(
        arn.endswith("/demo-node") for arn in aws.eks.list_access_entries(clusterName="demo")["accessEntries"]
    )


def test_a_role_in_aws_auth_is_not_taken_from_the_nodes_that_share_it(yard):
    yard.sandbox.set_cluster("demo", authentication_mode="CONFIG_MAP")
    yard.pool("Managed", "managed", nodes=1)
    yard.pool(nodes=1)
    assert "aws-auth ConfigMap" in yard.apply().out
    refusal = yard.run("destroy", "--pool", "managed", status=1).err
    assert "would cut off pool web;" in refusal
    assert yard.instances("managed")


def test_the_release_that_eks_chooses_for_windows_is_within_the_approval(yard):
    yard.pool("Managed", template={"role": "demo-windows-node", "ami": {"family": "Windows2022"}})
    yard.apply()
    assert len(yard.instances()) == 2


def test_reruns_do_not_pile_up_failed_groups_whose_nodes_work(yard):
    yard.pool("Managed", nodes=1)
    yard.sandbox.inject("fail-create", times=3)
    yard.apply(status=1)
    serving = yard.instance_ids()
    for _ in range(2):
        yard.apply(status=1)
        assert len(yard.nodegroups()) == 2 and serving < yard.instance_ids()
    yard.apply()
    assert [each["status"] for each in yard.nodegroups()] == ["ACTIVE"]


def test_status_with_no_spec_counts_a_failed_group_only_until_it_has_a_successor(yard):
    check = ("status", "--check", "--cluster", "demo", "--region", "us-east-1", *yard.access)
    yard.pool("Managed", nodes=1, rollout={"mode": "Manual"})
    yard.sandbox.inject("fail-create", times=1)
    yard.apply(status=1)
    assert "has failed" in yard.cli(*check, status=4).err
    yard.apply()
    assert len(yard.nodegroups()) == 2
    yard.cli(*check, status=0)
