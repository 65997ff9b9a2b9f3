"""Plain formulas that the fast code is checked against."""

import numpy as np


def plain_cosine_means(points, frequencies, phases):
    return np.cos(points @ frequencies + phases).mean(axis=0)


def plain_standardised(points):
    constant = np.ptp(points, axis=0) == 0
    centred = points - points.mean(axis=0)
    return np.where(constant, 0, centred / np.where(constant, 1, points.std(axis=0)))


def plain_embedding(pairs, frequencies, phases):
    """Equation 15 of Lopez-Paz et al. (2015), in float64."""
    samples = [plain_standardised(np.column_stack(tuple(pair))) for pair in pairs]
    return np.array([2 * plain_cosine_means(z, frequencies, phases) for z in samples])
