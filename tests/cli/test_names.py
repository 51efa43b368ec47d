"""What a plan says beyond bare values: names beside ids, and a change that pools share."""

import json

import pytest

from nodeyard.model.plan import Difference
from tests.support.yard import POOL_TYPES


def reads(yard, operation):
    return sum(call.operation.endswith(operation) for call in yard.sandbox.calls)


def shown(changes, field):
    return next(
        each.get("shown") for change in changes for each in change["fields"] if each["field"] == field
    )


@pytest.mark.parametrize("pool_type", POOL_TYPES)
def test_an_upgrade_reads_differently_from_a_patch(yard, pool_type):
    yard.pool(pool_type, nodes=1)
    yard.apply()
    yard.sandbox.publish_images()
    patch = yard.changes("--upgrade-images")
    yard.sandbox.set_cluster("demo", version="1.34")
    yard.edit(kubernetesVersion="1.34")
    upgrade = yard.changes()

    for changes, move in ((patch, "release "), (upgrade, "Kubernetes 1.33 -> 1.34")):
        (headline,) = filter(None, (each["headline"] for each in changes))
        why = next(each["details"][0] for each in changes if each["action"] == "replace")
        assert headline.startswith(move) and move in why
    if pool_type == "Managed":
        yard.edit(instanceTypes=["m6a.large"])  # Blue/green then takes the place of EKS's own update.
        assert "Kubernetes 1.33 -> 1.34" in [each["headline"] for each in yard.changes()]
    else:
        image = shown(upgrade, "ImageId")
        assert image["old"].endswith(" (AL2023, Kubernetes 1.33, release 20260101)")
        assert " (AL2023, Kubernetes 1.34, release 2026" in image["new"]
        assert f"{image['old']} -> {image['new']}" in yard.run("plan").out


def test_names_are_read_once_and_are_no_part_of_an_approval(yard, aws, tmp_path):
    vpc = aws.eks.describe_cluster(name="demo")["cluster"]["resourcesVpcConfig"]["vpcId"]
    group = aws.ec2.create_security_group(GroupName="mesh", Description="mesh", VpcId=vpc)["GroupId"]
    yard.pool(nodes=1, template={"ami": {"family": "Ubuntu"}})
    yard.apply()
    yard.sandbox.publish_images()
    yard.edit(zones=["us-east-1a"], template={"securityGroups": [{"id": group}]}, tags={"peer": group})
    saved = tmp_path / "plan.json"
    yard.run("plan", "--upgrade-images", "--out", saved)
    document = json.loads(saved.read_text())
    (cluster,) = document["clusters"]
    changes = cluster["pools"][0]["changes"]
    assert cluster["names"][group] == "mesh" and shown(changes, "tags.peer") is None
    assert shown(changes, "subnets")["old"].count(" (us-east-1") == 3
    assert shown(changes, "subnets")["new"].endswith(" (us-east-1a)")
    assert "differs in image (release 20260101 -> " in json.dumps(changes)

    saved.write_text(saved.read_text().replace("mesh", "its earlier name"))
    yard.sandbox.clear_calls()
    yard.run("apply", "--plan", saved)
    assert reads(yard, "DescribeImages") == 2  # The planner's, and one for the old image's name.
    assert f"{group} (mesh)" in yard.run("history").out

    yard.sandbox.clear_calls()
    yard.run("plan", "--check")
    assert [reads(yard, f"Describe{each}") for each in ("Images", "Subnets", "SecurityGroups")] == [1, 1, 1]


@pytest.mark.parametrize("trouble", ["deregistered", "UnauthorizedOperation", "InternalError"])
def test_an_old_image_that_cannot_be_read_costs_only_its_name(yard, aws, trouble):
    old = "ami-0123456789abcdef0"
    yard.pool(nodes=0, template={"ami": {"family": "AL2023", "id": old}})
    yard.apply()
    yard.edit(template={"ami": {"id": None}})
    assert shown(yard.changes(), "ImageId")["old"].startswith(f"{old} (")

    def fail_reads_of_images():
        yard.sandbox.inject("error", operation="DescribeImages", code=trouble)

    def spare_the_new_image(operation, error):
        """It is read straight after the parameter that names it."""
        if str(operation).endswith("GetParameters"):
            yard.sandbox.clear_faults()
        elif str(operation).endswith("DescribeImages") and not yard.sandbox.list_faults():
            fail_reads_of_images()

    if trouble == "deregistered":
        aws.ec2.deregister_image(ImageId=old)
    else:
        fail_reads_of_images()
    out = yard.run("plan", on_call=None if trouble == "deregistered" else spare_the_new_image).out
    assert f"ImageId: {old} -> ami-" in out and "(AL2023, Kubernetes 1.33, release 20260101)" in out
    assert ("ec2:DescribeImages" in out) == (trouble == "UnauthorizedOperation")


def test_the_operators_consent_does_not_depend_on_what_is_shown():
    """It is a digest of this text, and people have put it in annotations."""
    named = Difference("subnets", "a", "b", readable=("a (one)", "b (two)"))
    assert repr(named) == "Difference(field='subnets', old='a', new='b', text=False)"


def test_one_roles_access_entry_is_listed_and_counted_once(yard, tmp_path):
    for name in ("a", "b", "c"):
        yard.pool(name=name, nodes=0)
    for form in ("text", "markdown"):
        assert yard.run("plan", "-o", form, "--verbose").out.count("create an access entry") == 1
    saved = tmp_path / "plan.json"
    document = yard.run("plan", "-o", "json", "--out", saved).json
    pools = document["clusters"][0]["pools"]
    assert [sum(each["shared"] for each in pool["changes"]) for pool in pools] == [1, 1, 1]
    assert document["summary"]["changes"] == sum(len(pool["changes"]) for pool in pools) - 2

    assert "create an access entry" in yard.run("plan", "--pool", "c").out
    yard.run("apply", "--plan", saved, "--pool", "c")
    assert len(yard.writes("CreateAccessEntry")) == 1
    yard.apply("--plan", saved)
