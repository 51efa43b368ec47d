"""Imports the manifests of Cluster API Provider AWS (CAPA)."""

from nodeyard.importers.capa.objects import KINDS, REASONS, convert

__all__ = ["KINDS", "REASONS", "convert"]
