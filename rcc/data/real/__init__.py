"""The labelled pairs of real tables."""
