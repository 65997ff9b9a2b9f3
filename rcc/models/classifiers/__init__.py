"""Classifiers from features to probabilities, and their calibration."""
