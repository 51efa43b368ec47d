"""A group's failed launch is a shortage by its error code, whatever else its message mentions."""

import pytest

from nodeyard.aws.failures import is_shortage
from tests.support.edits import command

FAILED = " Launching EC2 instance failed."


@pytest.mark.parametrize(
    "message",
    [
        "Could not launch Spot Instances. UnfulfillableCapacity - Unable to fulfill capacity.",
        "Could not launch On-Demand Instances. VcpuLimitExceeded - You have requested more vCPU capacity.",
        "We currently do not have sufficient m5.large capacity in the Availability Zone you requested.",
        "Insufficient capacity.",
        "Max spot instance count exceeded.",
        "Instance became unhealthy. Termination Reason: Server.InsufficientInstanceCapacity: None left.",
    ],
)
def test_shortages(message):
    assert is_shortage(message + FAILED)


@pytest.mark.parametrize(
    "message",
    [
        "The requested Capacity Reservation cr-1 does not exist.",
        "Could not launch On-Demand Instances. InvalidParameterValue - The Capacity Reservation is over.",
        "InvalidParameterValue - The hop limit must be at most 64.",
        "The security group 'capacity-team' does not exist in this Availability Zone's VPC.",
    ],
)
def test_faults_of_the_pools_own_settings(message):
    assert not is_shortage(message + FAILED)


def test_a_health_issue_of_eks_counts_by_its_own_code():
    assert is_shortage("", "InsufficientFreeAddresses")
    assert not is_shortage("Instances failed to join; check the limit of your subnet", "NodeCreationFailure")


def test_a_canary_with_a_bad_capacity_reservation_is_backed_out(yard, sandbox):
    yard.pool()
    yard.apply()
    yard.edit(**command("echo two"))
    sandbox.inject("die-pending", reason="Client.InvalidParameter: The Capacity Reservation is not active")
    assert "going back to version 1" in yard.run("apply", status=1).err
