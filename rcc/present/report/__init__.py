"""The report on what drives an outcome."""
