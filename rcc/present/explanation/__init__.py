"""The evidence for a verdict."""
