"""The causal graph of a table."""
