"""Notes on what nodeyard does differently from the other tools when a manifest says nothing."""

ONE_MAX_PODS = "every node gets the max pods of the listed type that holds the fewest, and not its own type's"
