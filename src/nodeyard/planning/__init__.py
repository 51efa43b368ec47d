"""Pure: a spec and a snapshot in, a plan out. `cluster.plan_cluster` is the way in."""
