"""The model of which of two series drives the other."""
