"""A pool's launch templates: their versions, holds on earlier ones, and pruning."""
