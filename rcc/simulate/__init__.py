"""Simulators of pairs, tables and series whose relations are known.

A stored model's training pairs are drawn again from its seed, so no weight, range or order of draws
in this package may change. The weights and ranges are the design of the simulated world, not
estimates of anything.
"""
