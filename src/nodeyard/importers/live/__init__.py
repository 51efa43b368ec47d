"""Imports the groups that run in AWS, whatever made them."""

from nodeyard.importers.live.cluster import from_aws

__all__ = ["from_aws"]
