"""Reads one table from a file or a frame."""
