"""Managed pools, which are EKS managed node groups."""
