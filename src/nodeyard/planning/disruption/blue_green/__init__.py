"""Replacing a whole group with a new one."""
