"""Reads many pairs or series at once."""
