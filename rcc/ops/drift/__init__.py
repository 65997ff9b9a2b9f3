"""Tests whether traffic is still like a training corpus."""
