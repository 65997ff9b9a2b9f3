"""Rescalings that stay finite whatever the units. A constant becomes zeros.

Released featurizers use them, so what they compute is frozen.
"""

import numpy as np

from rcc.support.arrays import Floats

# On the unit interval, values this close differ by rounding error alone.
TIE = 1e-12


def unit_interval(values: Floats) -> Floats:
    low, high = float(values.min()), float(values.max())
    if low == high:
        return np.zeros(len(values))
    largest = max(-low, high)
    return (values / largest - low / largest) / (high / largest - low / largest)


def unit_variance(values: Floats) -> Floats:
    centred = unit_interval(values)
    centred -= centred.sum() / len(centred)
    return centred / (np.sqrt(centred @ centred / len(centred)) or 1.0)
