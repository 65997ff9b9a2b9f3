"""The task of the arrow of time."""
