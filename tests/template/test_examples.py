"""The examples of images load, and render for the image that their comments promise."""

from pathlib import Path

import pytest

from nodeyard import template
from nodeyard.spec import load
from tests.template.builders import render, source

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize(
    ("name", "ami_type", "from_eks"),
    [
        ("gpu", "AL2023_x86_64_NVIDIA", True),
        ("custom-ami", None, False),
        ("bottlerocket", "BOTTLEROCKET_ARM_64", False),
    ],
)
def test_an_example_renders_without_warnings(name, ami_type, from_eks):
    (pool,) = load(EXAMPLES / f"{name}.yaml").pools
    assert (source(pool, "1.33").ami_type, template.eks_supplies_image(pool)) == (ami_type, from_eks)
    assert render(pool).warnings == ()
