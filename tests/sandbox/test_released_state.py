"""A state folder that version 0.1.0 wrote still opens, and its unfinished work is finished.

The file holds a snapshot, taken while a cluster and node groups were being created, updated and deleted and
groups were scaling, rebalancing and refreshing. A journal follows, which scales a group and publishes images.
"""

import gzip
from pathlib import Path

from nodeyard.sandbox import Sandbox
from tests.conftest import Clients

WRITTEN_AT = 1.8e9


def test_the_released_state_opens_and_its_timers_run(sandbox_dir):
    sandbox_dir.mkdir()
    saved = Path(__file__).with_name("released_state.gz").read_bytes()
    (sandbox_dir / "state").write_bytes(gzip.decompress(saved))
    sandbox = Sandbox(lambda: WRITTEN_AT + 7200, sandbox_dir)

    with sandbox.serve() as url:
        aws = Clients(url)
        names = aws.eks.list_nodegroups(clusterName="demo")["nodegroups"]
        states = {
            name: aws.eks.describe_nodegroup(clusterName="demo", nodegroupName=name)["nodegroup"]["status"]
            for name in names
        }
        assert states == dict.fromkeys(["a", "b", "legacy-managed", "legacy-managed-template"], "ACTIVE")
        assert aws.eks.describe_cluster(name="new")["cluster"]["status"] == "ACTIVE"
        found = aws.autoscaling.describe_auto_scaling_groups(AutoScalingGroupNames=["legacy-shared-a"])
        assert len(found["AutoScalingGroups"][0]["Instances"]) == 3
        assert aws.ec2.describe_images(Filters=[{"Name": "name", "Values": ["*v20260201"]}])["Images"]
        assert [fault["kind"] for fault in sandbox.list_faults()] == ["capacity"]

        # These need fields that the release did not have.
        assert aws.eks.update_cluster_version(name="demo", version="1.34")["update"]["status"] == "InProgress"
        assert aws.ec2.describe_capacity_reservations()["CapacityReservations"] == []
