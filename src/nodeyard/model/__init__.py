"""Frozen data that the layers exchange: what exists, and what is to be done about it."""
