"""A plan for people. `text` lays it out for a terminal, and `markdown` for a pull request."""
