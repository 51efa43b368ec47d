"""Observe, plan, act: the one way through, for the command line and the operator alike."""
