"""Questions that users ask of their data."""
