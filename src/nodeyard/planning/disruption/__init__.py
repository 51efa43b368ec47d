"""The one stage that every removal of a node passes, and the rollouts that propose removals to it."""
