"""By how much dependent rows inflate a variance, and so shrink the effective sample size."""

import numpy as np

from rcc.support.arrays import Floats


def serial_inflation(x: Floats, y: Floats) -> float:
    """Return the factor on the variance of two unrelated series' correlation (Bartlett, 1935)."""
    products = autocorrelations(np.array([x, y])).prod(axis=0)
    # Far lags are noisy, and may cancel the near ones. Seasons do need them.
    near = products[: np.argmax(np.append(products, 0) <= 0)]
    return float(1 + 2 * max(near.sum(), products.sum()))


def slope_inflation(x: Floats, y: Floats) -> float:
    """Return that factor for the slope of either standardised series on the other."""
    slope = x @ y / len(x)
    if abs(slope) > 1 - 1e-9:
        return float(len(x)) / 3
    return min(serial_inflation(x, y - slope * x), serial_inflation(y, x - slope * y))


def design_effect(cluster_size: Floats, x_correlation: Floats, y_correlation: Floats) -> Floats:
    """Return that factor for clusters, from both intraclass correlations (Moulton, 1986)."""
    return np.asarray(1 + (cluster_size - 1) * x_correlation * y_correlation)


def autocorrelations(series: Floats) -> Floats:
    """Take a row for each centred series. Return its lags from 1 to a third of its length."""
    rows = series.shape[1]
    # Any length that keeps the wanted lags from wrapping round gives the same, and this is quick.
    size = 1 << (rows + rows // 3).bit_length()
    spectrum = np.fft.rfft(series, size)
    products = np.fft.irfft(spectrum.real**2 + spectrum.imag**2)
    return np.asarray(products[:, 1 : rows // 3] / np.where(products[:, :1], products[:, :1], 1))
