"""AutoScaling pools: an Auto Scaling group of nodeyard's own."""
