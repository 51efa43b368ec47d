"""EC2: launch templates, instances, fleets, images and networks."""
