"""The task of noise forms."""
