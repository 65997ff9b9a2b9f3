"""Featurizers: scikit-learn transformers from pairs to matrices."""
