"""A module for each command, or family of commands. `cli/app.py` lists them."""
