"""Whether a node works: when a new one is usable, and when an old one needs repair."""
