"""How noise enters a cause-effect pair: before or after the mechanism, added or multiplied."""
