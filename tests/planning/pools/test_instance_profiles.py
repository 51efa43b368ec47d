"""Karpenter's instance profiles, which it deletes with their node class."""

from contextlib import contextmanager
from unittest import mock

import pytest

from nodeyard.model import foreign
from nodeyard.planning.resolve import edits

PROFILES = "arn:aws:iam::123456789012:instance-profile"
WARNING = "is Karpenter's, which deletes it with its node class"


@pytest.fixture
def add_profile(aws):
    aws.iam.create_role(RoleName="shared", AssumeRolePolicyDocument="{}")

    def add(name, path="/"):
        aws.iam.create_instance_profile(InstanceProfileName=name, Path=path)
        aws.iam.add_role_to_instance_profile(InstanceProfileName=name, RoleName="shared")

    return add


@contextmanager
def as_released():
    """The first release took Karpenter's profile like any other, and stored no digest of the spec."""
    with (
        mock.patch.object(foreign, "is_karpenters_profile", return_value=False),
        mock.patch.object(edits, "spec_digest", return_value=""),
    ):
        yield


def profiles(yard):
    return {each["IamInstanceProfile"]["Arn"] for each in yard.instances()}


@pytest.mark.parametrize(
    ("name", "path"),
    [("a", "/karpenter/us-east-1/demo/1/"), ("demo_123", "/"), ("other_15263850527776840129", "/")],
)
def test_it_is_never_chosen(yard, add_profile, name, path):
    add_profile(name, path)
    yard.pool(nodes=1, template={"role": "shared"})
    assert "role shared is in no instance profile but Karpenter's" in yard.run("plan", status=2).err
    add_profile("workers_2")
    assert "Karpenter" not in yard.apply().text
    assert profiles(yard) == {f"{PROFILES}/workers_2"}


@pytest.mark.parametrize("pool_type", ["AutoScaling", "Machines"])
def test_a_pool_that_runs_on_one_keeps_its_nodes_and_is_warned(yard, add_profile, pool_type):
    add_profile("demo_123")
    add_profile("workers")
    yard.pool(pool_type, nodes=1, template={"role": "shared"})
    with as_released():
        yard.apply()
    assert f"demo_123 {WARNING}" in yard.run("plan", "--check").out
    yard.edit(template={"instanceProfile": "workers"})
    yard.apply()
    assert profiles(yard) == {f"{PROFILES}/workers"}
    assert WARNING not in yard.run("plan").out


def test_a_group_that_was_adopted_with_one_keeps_its_nodes_and_rolls_to_another(yard, add_profile):
    add_profile("demo_123")
    yard.pool(adopt={"name": "legacy-template"}, template={"role": "shared"})
    with as_released():
        yard.apply()
    yard.run("plan", "--check")
    assert "no instance profile but Karpenter's" in yard.run("roll", status=2).err
    add_profile("workers")
    yard.run("plan", "--check")
    yard.run("roll")
    assert profiles(yard) == {f"{PROFILES}/workers"}
