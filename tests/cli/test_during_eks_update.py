"""What `plan` and `status` say while EKS is replacing a node group's nodes."""

import pytest

from tests.support.yard import Killed


def test_new_nodes_are_outdated_only_if_the_spec_has_changed_again(yard):
    yard.pool("Managed", nodes=3)
    yard.apply()
    yard.edit(template={"disk": {"sizeGiB": 77}})

    def once_eks_has_begun(operation, error):
        if str(operation).endswith("UpdateNodegroupVersion"):
            raise Killed

    with pytest.raises(Killed):
        yard.run("apply", on_call=once_eks_has_begun)
    yard.clock.sleep(0.5)

    assert "replace 3 outdated nodes" in yard.run("plan").out
    for status in (
        yard.run("status", "-o", "json"),
        yard.cli("status", "--cluster", "demo", "--region", "us-east-1", *yard.access, "-o", "json"),
    ):
        (pool,) = status.json["pools"]
        nodes = sorted((each["version"], bool(each["outdated"])) for each in pool["nodes"])
        assert nodes == [(1, True)] * 3 + [(2, False)] * 3
    yard.edit(template={"disk": {"sizeGiB": 88}})
    assert "replace 6 outdated nodes" in yard.run("plan").out
