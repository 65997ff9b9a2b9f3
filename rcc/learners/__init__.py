"""Learners: a featurizer and a classifier, made symmetric and calibrated."""
