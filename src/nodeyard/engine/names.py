"""Putting names beside the ids of a finished plan."""

from functools import partial

from nodeyard.engine.observer import Observer
from nodeyard.model.plan import ClusterPlan
from nodeyard.planning.names import with_names


def named(observer: Observer, plan: ClusterPlan) -> ClusterPlan:
    """Planning has read all but the old images, and a name that cannot be read is no error."""
    return observer.evaluate(observer.lasting_snapshot(), partial(with_names, plan))[0]
