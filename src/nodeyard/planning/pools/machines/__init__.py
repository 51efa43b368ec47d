"""Machines pools, whose instances nodeyard launches itself."""
