"""Which image a pool gets, and who supplies it."""

from dataclasses import replace
from typing import get_args

import pytest

from nodeyard import template
from nodeyard.errors import SpecError
from nodeyard.model.facts import Image
from nodeyard.spec import AmiType
from tests.template.builders import TYPES, image_for, offline, pool, refusal, render, source

EKS = "/aws/service/eks/optimized-ami/1.32"
ROCKET = "/aws/service/bottlerocket/aws-k8s-1.32"
WINDOWS = "/aws/service/ami-windows-latest/Windows_Server"
UBUNTU = "/aws/service/canonical/ubuntu"
AL2023 = f"{EKS}/amazon-linux-2023"

# fmt: off
CHOICES = [
    ({}, "m5.large", "AL2023_x86_64_STANDARD", f"{AL2023}/x86_64/standard/recommended/image_id"),
    ({}, "m6g.large", "AL2023_ARM_64_STANDARD", f"{AL2023}/arm64/standard/recommended/image_id"),
    ({}, "g5.xlarge", "AL2023_x86_64_NVIDIA", f"{AL2023}/x86_64/nvidia/recommended/image_id"),
    ({"gpu": True}, "g5g.xlarge", "AL2023_ARM_64_NVIDIA", f"{AL2023}/arm64/nvidia/recommended/image_id"),
    ({"gpu": False}, "g5.xlarge", "AL2023_x86_64_STANDARD", f"{AL2023}/x86_64/standard/recommended/image_id"),
    ({}, "inf2.xlarge", "AL2023_x86_64_NEURON", f"{AL2023}/x86_64/neuron/recommended/image_id"),
    ({"family": "AL2"}, "m5.large", "AL2_x86_64", f"{EKS}/amazon-linux-2/recommended/image_id"),
    ({"family": "AL2"}, "m6g.large", "AL2_ARM_64", f"{EKS}/amazon-linux-2-arm64/recommended/image_id"),
    ({"family": "AL2"}, "inf2.xlarge", "AL2_x86_64_GPU", f"{EKS}/amazon-linux-2-gpu/recommended/image_id"),
    ({"family": "Bottlerocket"}, "m6g.large", "BOTTLEROCKET_ARM_64", f"{ROCKET}/arm64/latest/image_id"),
    ({"family": "Bottlerocket"}, "inf2.xlarge", "BOTTLEROCKET_x86_64", f"{ROCKET}/x86_64/latest/image_id"),
    ({"family": "Bottlerocket", "variant": "FIPS"}, "g5.xlarge", "BOTTLEROCKET_x86_64_NVIDIA_FIPS",
     f"{ROCKET}-nvidia-fips/x86_64/latest/image_id"),
    ({"family": "Windows2022"}, "m5.large", "WINDOWS_CORE_2022_x86_64",
     f"{WINDOWS}-2022-English-Core-EKS_Optimized-1.32/image_id"),
    ({"family": "Windows2019", "variant": "Full"}, "m5.large", "WINDOWS_FULL_2019_x86_64",
     f"{WINDOWS}-2019-English-Full-EKS_Optimized-1.32/image_id"),
    ({"family": "Ubuntu"}, "m5.large", None,
     f"{UBUNTU}/eks/24.04/1.32/stable/current/amd64/hvm/ebs-gp3/ami-id"),
    ({"family": "Ubuntu", "variant": "Pro", "osVersion": "22.04"}, "m6g.large", None,
     f"{UBUNTU}/eks-pro/22.04/1.32/stable/current/arm64/hvm/ebs-gp2/ami-id"),
    ({"ssmParameter": "/images/node"}, "m6g.large", None, "/images/node"),
]
# fmt: on


@pytest.mark.parametrize(("ami", "instance_type", "ami_type", "parameter"), CHOICES)
def test_the_image_follows_the_hardware_and_no_kubelet_option_changes_it(
    ami, instance_type, ami_type, parameter
):
    plain = source(pool("Managed", ami=ami, types=[instance_type]))
    assert (plain.ami_type, plain.parameter) == (ami_type, parameter)
    for kind in ("Managed", "AutoScaling", "Machines"):
        assert source(pool(kind, ami=ami, types=[instance_type], bootstrap={"maxPods": 12})) == plain


def test_every_line_of_images_has_its_own_key():
    keys = {source(pool(ami=ami, types=[name]), "1.32").key: found for ami, name, _, found in CHOICES}
    assert len(keys) == len({parameter for *_, parameter in CHOICES})
    assert source(pool(), "1.32").key != source(pool(), "1.33").key


@pytest.mark.parametrize("ami_type", sorted(set(get_args(AmiType)) - {"CUSTOM"}))
def test_every_eks_ami_type_can_be_named_and_is_recognised_on_a_running_group(ami_type):
    version = "1.35" if "2025" in ami_type else "1.32"
    found = source(
        pool(ami={"type": ami_type}, types=["m6g.large" if "ARM" in ami_type else "m5.large"]), version
    )
    assert (found.ami_type, found.key) == (ami_type, template.source_key(ami_type, version))
    assert template.source_key("CUSTOM", version) is None


def test_an_explicit_image_wins():
    own = pool("Managed", ami={"id": "ami-1"}, types=["g5.xlarge"])
    assert (source(own).image_id, source(own).parameter, source(own).ami_type) == ("ami-1", None, None)
    assert source(own).matches(image_for(own))
    assert render(own).data["ImageId"] == "ami-1"


@pytest.mark.parametrize(
    ("family", "release", "folder"),
    [
        (
            "AL2023",
            "20260101",
            f"{AL2023}/x86_64/standard/amazon-eks-node-al2023-x86_64-standard-1.32-v20260101",
        ),
        ("AL2", "1.32.9-20250920", f"{EKS}/amazon-linux-2/amazon-eks-node-1.32-v20250920"),
        ("Bottlerocket", "v1.50.0", f"{ROCKET}/x86_64/1.50.0"),
    ],
)
def test_a_release_pins_the_image_within_the_same_line(family, release, folder):
    pinned = source(pool(family=family, ami={"release": release}))
    latest = source(pool(family=family, ami={"release": "latest"}))
    assert pinned.parameter == f"{folder}/image_id"
    assert (
        pinned.release_parameter == f"{folder}/{'image' if family == 'Bottlerocket' else 'release'}_version"
    )
    assert (pinned.pinned, pinned.follows_latest, latest.pinned, latest.follows_latest) == (
        True,
        False,
        False,
        True,
    )
    assert pinned.key == latest.key == source(pool(family=family)).key


@pytest.mark.parametrize(
    ("ami", "expected"),
    [
        ({"id": "ami-1", "gpu": True}, "ami.gpu cannot be used with ami.id"),
        ({"id": "ami-1", "type": "AL2023_x86_64_STANDARD"}, "ami.type cannot be used with ami.id"),
        ({"id": "ami-1", "release": "latest"}, "ami.release cannot be used with ami.id"),
        ({"id": "ami-1", "ssmParameter": "/a"}, "ami.ssmParameter cannot be used with ami.id"),
        ({"ssmParameter": "/a", "release": "20260101"}, "ami.release cannot be used with ami.ssmParameter"),
        ({"type": "AL2023_x86_64_STANDARD", "gpu": True}, "ami.gpu contradicts ami.type"),
        ({"type": "AL2023_x86_64_NVIDIA", "gpu": False}, "ami.gpu contradicts ami.type"),
        ({"type": "BOTTLEROCKET_x86_64", "family": "AL2023"}, "ami.family contradicts ami.type"),
        ({"type": "BOTTLEROCKET_x86_64", "variant": "FIPS"}, "ami.variant contradicts ami.type"),
        ({"type": "CUSTOM"}, "set ami.id"),
        ({"family": "Custom"}, "set ami.id"),
        ({"variant": "FIPS"}, "AL2023 has no variant FIPS"),
        ({"osVersion": "24.04"}, "AL2023 has no osVersion"),
        ({"family": "Ubuntu", "gpu": True}, "no image with GPU drivers"),
        ({"family": "Ubuntu", "osVersion": "20.04"}, "Ubuntu 20.04 has no image for Kubernetes 1.33"),
        ({"family": "AL2"}, "AL2 has no image for Kubernetes 1.33"),
        ({"family": "Windows2025"}, "Windows2025 has no image for Kubernetes 1.33"),
        ({"family": "Windows2022", "release": "20260101"}, "pin an image with ami.id"),
        ({"family": "Bottlerocket", "release": "20260101"}, "not a release of Bottlerocket"),
        ({"release": "1.32.9-20250920"}, "not a release for Kubernetes 1.33"),
    ],
)
def test_contradictions_in_ami_are_found_offline(ami, expected):
    assert expected in offline(pool(ami=ami, spec={"kubernetesVersion": "1.33"}))


def test_al2_warns_and_is_refused_once_the_cluster_turns_out_too_new():
    assert "move to AL2023" in source(pool(family="AL2"), "1.32").warnings[0]
    assert source(pool(), "1.32").warnings == ()
    with pytest.raises(SpecError, match="AL2 has no image"):
        source(pool(family="AL2"), "1.33")


@pytest.mark.parametrize(
    ("unfit", "expected"),
    [
        (pool(ami={"gpu": True}), "m5.large has no NVIDIA GPU"),
        (pool(types=["m5.large", "m6g.large"]), "m5.large (x86_64) and m6g.large (arm64) need different"),
        (pool("Managed", types=["m5.large", "g5.xlarge"]), "g5.xlarge (x86_64-nvidia) need different"),
        (pool(ami={"id": "ami-1"}, types=["m5.large", "m6g.large"]), "one image cannot serve both"),
        (pool(ami={"type": "AL2023_ARM_64_STANDARD"}), "no image for m5.large"),
        (pool(family="Windows2022", types=["m6g.large"]), "no image for m6g.large"),
        (pool(family="AL2", types=["g5g.xlarge"]), "no image for g5g.xlarge"),
        (pool(types=["m5.huge"]), "no instance type m5.huge"),
        (pool(types=["a1.large"]), "AL2023 does not run on a1.large"),
        (pool(nitroEnclaves=True), "m5.large does not support Nitro Enclaves"),
    ],
)
def test_instance_types_that_do_not_fit_are_refused_by_name(unfit, expected):
    assert expected in refusal(unfit)


def test_a_gpu_without_drivers_warns():
    assert "no drivers for the GPU" in render(pool(family="Ubuntu", types=["g5.xlarge"])).warnings[0]
    assert render(pool(types=["g5.xlarge"])).warnings == ()


def test_a_fallback_list_gets_a_variant_for_each_image():
    fallback = [{"instanceType": name} for name in ("m6g.large", "m5.large", "g5.xlarge", "m5.xlarge")]
    found = template.variants(pool("Machines", types=[], spec={"fallback": fallback}), TYPES)
    assert [(each.name, [kind.name for kind in each.instance_types]) for each in found] == [
        ("arm64", ["m6g.large"]),
        ("x86_64", ["m5.large", "m5.xlarge"]),
        ("x86_64-nvidia", ["g5.xlarge"]),
    ]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"architecture": "arm64"}, "is for arm64, but m5.large needs x86_64"),
        ({"windows": True}, "is Windows"),
        ({"name": "bottlerocket-aws-k8s-1.32-x86_64-v1.50.0-0a1b2c3d"}, "set ami.family: Bottlerocket"),
    ],
)
def test_an_image_that_could_not_boot_or_join_is_refused(change, expected):
    own = pool(ami={"id": "ami-1"})
    assert expected in refusal(own, image=replace(image_for(own), **change))


def test_an_images_name_shows_its_line_and_version():
    pools = {
        "amazon-eks-node-al2023-x86_64-standard-1.32-v20260101": pool(),
        "amazon-eks-node-al2023-x86_64-nvidia-1.32-v20260101": pool(types=["g5.xlarge"]),
        "amazon-eks-arm64-node-1.32-v20250920": pool(family="AL2", types=["m6g.large"]),
        "bottlerocket-aws-k8s-1.32-aarch64-v1.50.0-0a1b2c3d": pool(
            family="Bottlerocket", types=["m6g.large"]
        ),
        "Windows_Server-2022-English-Core-EKS_Optimized-1.32-2026.01.13": pool(family="Windows2022"),
        "ubuntu-eks/k8s_1.32/images/hvm-ssd-gp3/ubuntu-noble-24.04-amd64-server-20260101": pool(
            family="Ubuntu"
        ),
    }
    for name, owner in pools.items():
        image = Image("ami-2", name, "", "")
        assert template.image_kubernetes_version(image) == "1.32"
        assert [each for each in pools.values() if source(each).matches(image)] == [owner]
        assert not source(owner, "1.31").matches(image)
    assert template.image_kubernetes_version(Image("ami-2", "golden-1.32", "", "")) is None


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("1.32.9-20250920", "1.32.10-20251101"),
        ("1.32.9-20250920", "1.32.9-20251001"),
        ("1.9.2-ffffffff", "1.50.0-0a1b2c3d"),
        ("1.32-2025.12.09", "1.32-2026.01.13"),
    ],
)
def test_releases_are_ordered_by_number(older, newer):
    assert template.release_is_older(older, newer)
    assert not any(
        template.release_is_older(*pair) for pair in [(newer, older), (older, older), ("ami-1", newer)]
    )


@pytest.mark.parametrize(
    ("candidate", "expected"),
    [
        (pool("Managed"), True),
        (pool("Managed", ami={"gpu": True, "release": "20260101"}, disk={"sizeGiB": 100}), True),
        (pool("Managed", ami={"type": "BOTTLEROCKET_x86_64"}, bootstrap={"maxPods": 12}), True),
        (pool("Managed", bootstrap={"kubeletExtraArgs": ["--v=2"], "postCommands": ["true"]}), True),
        (pool("Managed", "AL2", bootstrap={"preCommands": ["true"], "userData": "#!/bin/sh"}), True),
        (pool("Managed", "AL2", bootstrap={"kubeletExtraArgs": ["--v=2"]}), False),
        (pool("Managed", "AL2", bootstrap={"bootstrapExtraArgs": ["--x", "y"]}), False),
        (pool("Managed", "AL2", bootstrap={"postCommands": ["true"]}), False),
        (pool("Managed", "Windows2022"), True),
        (pool("Managed", "Windows2022", bootstrap={"maxPods": 5}), False),
        (pool("Managed", "Ubuntu"), False),
        (pool("Managed", "Custom"), False),
        (pool("Managed", ami={"id": "ami-1"}), False),
        (pool("Managed", ami={"ssmParameter": "/a"}), False),
        (pool("AutoScaling"), False),
        (pool("Machines"), False),
    ],
)
def test_eks_supplies_the_image_unless_something_needs_the_whole_bootstrap(candidate, expected):
    assert template.eks_supplies_image(candidate) is expected
