"""Auto Scaling: its API, and what a group does by itself."""
