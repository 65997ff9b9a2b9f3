"""The saved form of a model, and the check that it makes when it is loaded."""
