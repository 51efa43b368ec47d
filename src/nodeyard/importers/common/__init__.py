"""What the importers share: reading a manifest, drafting a pool, and writing the spec and its notes."""
