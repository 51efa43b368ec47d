"""UpdateClusterVersion, as the EKS API reference and user guide describe it."""

import pytest
from botocore.exceptions import ClientError

DAY = 24 * 3600


def move(aws, clock, version, name="staging", **more):
    update = aws.eks.update_cluster_version(name=name, version=version, **more)["update"]
    clock.sleep(3)
    return update


def state(aws, name="staging"):
    cluster = aws.eks.describe_cluster(name=name)["cluster"]
    return cluster["status"], cluster["version"]


def test_an_upgrade_takes_time_and_can_be_followed(aws, clock):
    request = {"name": "staging", "version": "1.34", "clientRequestToken": "once"}
    update = aws.eks.update_cluster_version(**request)["update"]
    assert (update["type"], update["status"]) == ("VersionUpdate", "InProgress")
    assert state(aws) == ("UPDATING", "1.33")
    assert aws.eks.update_cluster_version(**request)["update"]["id"] == update["id"]
    with pytest.raises(ClientError, match="ResourceInUseException"):
        aws.eks.update_cluster_version(name="staging", version="1.34")

    clock.sleep(3)

    assert state(aws) == ("ACTIVE", "1.34")
    assert aws.eks.list_updates(name="staging")["updateIds"] == [update["id"]]
    assert aws.eks.describe_update(name="staging", updateId=update["id"])["update"]["status"] == "Successful"


@pytest.mark.parametrize("version", ["1.35", "1.33", "1.32", "1.34.1", "next"])
def test_only_the_next_minor_version_is_taken(aws, clock, version):
    with pytest.raises(ClientError, match="InvalidParameterException"):
        move(aws, clock, version)
    assert state(aws) == ("ACTIVE", "1.33")


def test_a_version_that_has_no_images_is_refused(aws, clock):
    move(aws, clock, "1.34")
    move(aws, clock, "1.35")
    with pytest.raises(ClientError, match="unsupported Kubernetes version"):
        move(aws, clock, "1.36")


def test_node_groups_stay_behind_and_block_the_next_upgrade(aws, account, clock):
    move(aws, clock, "1.34", "demo")
    assert account.nodegroup("legacy-managed")["version"] == "1.33"
    with pytest.raises(ClientError, match=r"legacy-managed.* must be updated to match cluster version 1\.34"):
        move(aws, clock, "1.35", "demo")


def test_an_upgrade_can_be_rolled_back_once_within_a_week(aws, clock):
    move(aws, clock, "1.34")
    assert move(aws, clock, "1.33")["type"] == "VersionRollback"
    assert state(aws) == ("ACTIVE", "1.33")
    with pytest.raises(ClientError, match="within 7 days"):
        move(aws, clock, "1.32")
    move(aws, clock, "1.34")
    clock.sleep(8 * DAY)
    with pytest.raises(ClientError, match="within 7 days"):
        move(aws, clock, "1.33")


def test_upgraded_node_groups_block_a_rollback_unless_it_is_forced(aws, account, clock):
    move(aws, clock, "1.34", "demo")
    account.create_nodegroup()
    with pytest.raises(ClientError, match="web would be newer"):
        move(aws, clock, "1.33", "demo")
    move(aws, clock, "1.33", "demo", force=True)
    assert state(aws, "demo") == ("ACTIVE", "1.33")
