"""A driver for each pool type. Everything else in planning is written once, against `base.Driver`."""
