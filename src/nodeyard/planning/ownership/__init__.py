"""What makes a resource a pool's: adoption, detaching, tags, and its nodes' access to the cluster."""
