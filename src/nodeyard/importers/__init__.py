"""Turns other tools' manifests, and live groups, into a spec."""
