"""Every call that nodeyard makes to Kubernetes: signing in, nodes, drains and the operator's objects."""
