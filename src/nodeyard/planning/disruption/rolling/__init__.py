"""Replacing a group's nodes a few at a time."""
