"""Compares methods that find graphs, on tables whose edges are known."""
