"""The policies that the Terraform example attaches are the generated ones."""

import json
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "terraform/examples/two-clusters"


@pytest.mark.parametrize("cluster", ["demo", "staging"])
def test_the_checked_policy_is_what_iam_policy_prints(yard, cluster):
    flags = ("--cluster", cluster, "--operator", "--doctor", "-o", "json")
    printed = yard.cli("iam-policy", EXAMPLE / "spec.yaml", *flags).json
    assert json.loads((EXAMPLE / f"{cluster}.policy.json").read_text()) == printed, "run `make policies`"


def test_a_migration_is_granted_to_one_cluster_only(yard):
    refused = yard.cli("iam-policy", EXAMPLE / "spec.yaml", "--migrate", "legacy-workers", status=2)
    assert "choose it with --cluster" in refused.err
