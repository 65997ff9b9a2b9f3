"""The model of how noise enters an effect."""
