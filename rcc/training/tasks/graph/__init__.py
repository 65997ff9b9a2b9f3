"""The task of graphs."""
