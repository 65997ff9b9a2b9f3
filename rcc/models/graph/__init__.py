"""The model of a table's edges."""
