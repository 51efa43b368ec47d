"""Giving back the nodes that a pool with `autoscale` does not need."""
