"""All that talks to AWS: bulk reads, writes, pacing, and errors classified once."""
