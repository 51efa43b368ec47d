"""The operator: a front on the engine that takes its spec from the cluster, and never finishes."""
