"""One writer at a time: the protocol of claims, and how pools and migrations use it."""
