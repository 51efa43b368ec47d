"""Whether and how an instance becomes a Kubernetes node."""
