"""What one pool's rollout waits for in another: a soak, or the end of a failure."""
