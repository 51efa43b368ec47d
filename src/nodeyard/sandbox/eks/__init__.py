"""EKS: clusters, access entries and managed node groups."""
