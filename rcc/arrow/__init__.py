"""The arrow of time: whether the values of a series run forward or backward."""
