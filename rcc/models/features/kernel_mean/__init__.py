"""Kernel mean embeddings by random Fourier features."""
