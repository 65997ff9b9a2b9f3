"""The model of a series' direction in time."""
