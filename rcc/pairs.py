"""Lets versions load that were registered with the first example plugin, which imports this."""

from rcc.data.pairs import Pair

__all__ = ["Pair"]
