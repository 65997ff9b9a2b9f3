"""Featurizers of pairs. What a released one computes is frozen."""
