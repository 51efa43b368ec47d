"""A node that has worked, and is not Ready for a moment, is given time to come back."""

import math
from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

from nodeyard.kube.objects import Condition
from tests.simulation import cluster_api
from tests.simulation.world import simulation


@pytest.mark.parametrize(("lasts", "status"), [(40, 0), (math.inf, 4)])
def test_an_idle_apply_waits_for_an_old_node_that_has_just_stopped_being_ready(monkeypatch, lasts, status):
    with simulation() as world:
        world.spec.add("AutoScaling", nodes=1)
        world.run("apply")
        world.clock.sleep(3600)
        since, as_object = world.clock.now(), cluster_api._node
        down = Condition("Ready", "Unknown", "", datetime.fromtimestamp(since, UTC).isoformat())

        def with_outage(node):
            found = as_object(node)
            is_over = world.clock.now() > since + lasts
            return found if is_over else replace(found, status=replace(found.status, conditions=(down,)))

        monkeypatch.setattr(cluster_api, "_node", with_outage)
        assert world.run("status", "--check").status == 4
        first, again = world.run("apply"), world.run("apply")
        assert (first.status, again.status) == (status, status)
        assert "to become Ready" in first.err and "to become Ready" not in again.err
        assert not first.writes
