"""The task of pairs."""
