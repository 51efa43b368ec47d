"""Which image a pool runs as AWS publishes new ones and the cluster is upgraded."""

import pytest

from tests.support.yard import POOL_TYPES

each_type = pytest.mark.parametrize("pool_type", POOL_TYPES)


def image_name(yard):
    (image,) = {each["ImageId"] for each in yard.instances()}
    return yard.aws.ec2.describe_images(ImageIds=[image])["Images"][0]["Name"]


@each_type
def test_a_new_image_is_mentioned_and_taken_only_when_asked(yard, pool_type):
    yard.pool(pool_type, nodes=1)
    yard.apply()
    first = image_name(yard)
    yard.sandbox.publish_images()
    assert "a newer image is published" in yard.run("plan", "--check").out
    yard.edit(template={"disk": {"sizeGiB": 30}})
    yard.apply()
    assert image_name(yard) == first
    yard.apply("--upgrade-images")
    assert image_name(yard) > first


@each_type
def test_a_pin_holds_and_latest_follows(yard, pool_type):
    yard.pool(pool_type, nodes=1, template={"ami": {"release": "20251201"}})
    yard.apply("--upgrade-images")
    assert image_name(yard).endswith("20251201")
    yard.edit(template={"ami": {"release": None}})
    yard.run("plan", "--check")
    yard.edit(template={"ami": {"release": "latest"}})
    yard.apply()
    assert image_name(yard).endswith("20260101")
    yard.sandbox.publish_images()
    yard.run("plan", "--check", status=3)


@each_type
def test_nodes_follow_the_control_plane_only_by_an_edit(yard, pool_type):
    yard.pool(pool_type, nodes=1)
    yard.apply()
    yard.edit(kubernetesVersion="1.34")
    assert "newer than the control plane" in yard.run("plan", status=2).err
    yard.sandbox.set_cluster("demo", version="1.34")
    yard.edit(kubernetesVersion=None)
    yard.run("plan", "--check")
    yard.edit(kubernetesVersion="1.34", template={"ami": {"release": "1.33.5-20251201"}})
    assert "template.ami.release" in yard.run("plan", status=2).err
    yard.edit(template={"ami": None})
    yard.apply()
    assert "-1.34-" in image_name(yard)


def test_leaving_an_image_of_ones_own_does_not_go_back_a_kubernetes_version(yard, aws):
    yard.pool(nodes=1)
    yard.apply()
    yard.sandbox.set_cluster("demo", version="1.34")
    parameter = "/aws/service/eks/optimized-ami/1.34/amazon-linux-2023/x86_64/standard/recommended/image_id"
    for ami in ({"id": aws.ssm.get_parameter(Name=parameter)["Parameter"]["Value"]}, None):
        yard.edit(template={"ami": ami})
        yard.apply()
        assert "-1.34-" in image_name(yard)


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ({"template": {"ami": {"id": "ami-0000"}}}, "image ami-0000 does not exist in us-east-1"),
        ({"template": {"ami": {"release": "20200101"}}}, "there is no image at SSM parameter"),
        ({"template": {"ami": {"family": "AL2"}}}, "AL2"),
        ({"template": {"ami": {"gpu": True}}}, "m5.large"),
        ({"template": {"disk": {"sizeGiB": 2}}}, "disk.sizeGiB"),
        ({"template": {"role": "nobody"}}, "has no role nobody"),
        ({"instanceTypes": ["m5.large", "m6g.large"]}, "m6g.large"),
        ({"instanceTypes": ["m5.lrage"]}, "has no instance type m5.lrage"),
        ({"instanceTypes": ["m6g.large"], "template": {"ami": {"id": "ami-0123456789abcdef0"}}}, "arm64"),
    ],
)
def test_what_only_aws_can_show_to_be_wrong_stops_its_own_pool_before_a_write(yard, spec, words):
    yard.pool(name="good")
    yard.pool(**spec)
    message = yard.run("apply", status=2).err
    assert words in message
    assert "spec.yaml:" in message
    assert len(yard.instances("good")) == 2
    assert not [call for call in yard.writes() if "demo-web" in str(call.params)]


def test_pools_on_one_line_of_images_share_a_note_that_names_the_release(yard):
    for pool_type in POOL_TYPES:
        yard.pool(pool_type, pool_type.lower(), nodes=1)
    yard.run("apply")
    yard.sandbox.publish_images()
    note = "published (20260201); --upgrade-images takes it (pools managed, autoscaling, machines)"
    assert note in yard.run("plan", "--check").out
