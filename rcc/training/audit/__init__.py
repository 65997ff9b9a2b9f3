"""Looks for leaks in labelled pairs."""
