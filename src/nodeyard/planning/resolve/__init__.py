"""From a spec and AWS's facts to the desired pool: its images, networks and instance types."""
