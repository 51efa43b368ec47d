"""Imports Karpenter's manifests."""

from nodeyard.importers.karpenter.pools import KINDS, REASONS, convert

__all__ = ["KINDS", "REASONS", "convert"]
