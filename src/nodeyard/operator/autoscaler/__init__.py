"""Cluster Autoscaler's external gRPC provider, through which it drives Machines pools."""
