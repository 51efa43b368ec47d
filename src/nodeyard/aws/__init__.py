"""Every call to AWS is made here: bulk reads and writes, with rate limiting and classified errors."""
