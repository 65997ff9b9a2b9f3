"""The saved form of models, and the models that ship with the package."""
