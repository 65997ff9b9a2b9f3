"""Registered versions carry their plugins, and release 0.1.0's example plugin imports this."""

from rcc.data.pairs import Pair

__all__ = ["Pair"]
