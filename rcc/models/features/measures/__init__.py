"""The arithmetic that featurizers share. Stored models depend on it, so it is frozen."""
