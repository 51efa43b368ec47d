"""The annotations in which nodeyard records its marks on a Node. `kube/marks.py` sets and lifts them."""

DRAINING = "nodeyard.dev/draining"
"""Holds one of the next two values, so that lifting the mark never lifts someone else's cordon."""
WE_CORDONED, FOUND_CORDONED = "cordoned", "found-cordoned"

DRAINING_SINCE = "nodeyard.dev/draining-since"
"""Holds the time of the cordon, in seconds since the epoch."""

SHIELDED = "nodeyard.dev/shielded"
"""Holds the value that the autoscaler's annotation had before, and is empty if it had none."""
