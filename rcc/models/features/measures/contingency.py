"""Contingency tables: variables cut into bins, and features of their counts.

The bins and the spread of conditional distributions are those of Fonollosa (2016). Stored models
depend on this arithmetic and its constants, so both are frozen.
"""

from typing import NamedTuple

import numpy as np

from rcc.models.features.canonical import restandardised
from rcc.stats.scaling import TIE, unit_interval
from rcc.support.arrays import Floats, Ints
from rcc.support.compiled import kernel

NAMES = (
    *("log_levels", "entropy", "evenness", "balance_test", "conditional_entropy", "explained"),
    *("entropy_spread", "entropy_follows_share", "divergence_follows_share", "mode_share"),
    *("mode_spread", "empty_cells", "information", "chi_square", "cramer"),
)
_DEVIATIONS = 3
_FEWEST_ROWS_A_BIN = 13
_MOST_CATEGORIES = 64
# Tied values often sit exactly on an edge, where rounding error would choose their bin.
_OFF_EDGE = 1 + 1e-7


@kernel
def describe_table(table: Floats, max_rows: float, out: Floats) -> None:
    """Fill `out` with NAMES, which ignore the order of rows and of columns. Rows are the cause.

    Tests count `max_rows` at most.
    """
    height, width = table.shape
    across, down = np.zeros(height), np.zeros(width)
    total = 0.0
    for i in range(height):
        for j in range(width):
            across[i] += table[i, j]
            down[j] += table[i, j]
            total += table[i, j]
    entropy = imbalance = effect_entropy = 0.0
    for j in range(width):
        effect_entropy -= down[j] / total * np.log(down[j] / total)
    noise = noise_squares = noise_by_share = divergence = divergence_by_share = 0.0
    mode = mode_squares = empty = chi_square = 0.0
    for i in range(height):
        share = across[i] / total
        row_noise = row_divergence = row_mode = 0.0
        for j in range(width):
            given = table[i, j] / across[i]
            row_noise -= given * np.log(given + 1e-12)
            row_divergence += given * np.log(given * total / down[j] + 1e-12)
            row_mode = max(row_mode, given)
            empty += table[i, j] == 0
            chi_square += share * (given - down[j] / total) ** 2 * total / down[j]
        entropy -= share * np.log(share)
        imbalance += (share * height - 1) ** 2 / height
        noise, noise_squares = noise + share * row_noise, noise_squares + share * row_noise**2
        noise_by_share += share * row_noise * np.log(share)
        divergence += share * row_divergence
        divergence_by_share += share * row_divergence * np.log(share)
        mode, mode_squares = mode + share * row_mode, mode_squares + share * row_mode**2
    freedom, counted = max((height - 1) * (width - 1), 1), min(total, max_rows)
    excess = chi_square - freedom / total
    out[0], out[1], out[2] = np.log(height), entropy, entropy - np.log(height)
    out[3] = np.log(imbalance * counted / max(height - 1, 1) + 0.01)
    out[4], out[5] = noise, divergence / (effect_entropy + 1e-6)
    out[6] = np.sqrt(max(noise_squares - noise**2, 0.0) + 1e-6)
    out[7], out[8] = noise_by_share + noise * entropy, divergence_by_share + divergence * entropy
    out[9], out[10] = mode, np.sqrt(max(mode_squares - mode**2, 0.0) + 1e-6)
    out[11], out[12] = empty / (height * width), divergence - freedom / (2 * total)
    out[13] = np.arcsinh(excess * counted / np.sqrt(2 * freedom))
    out[14] = excess / max(min(height, width) - 1, 1)


class Binned(NamedTuple):
    """`codes` count from 0 to below `bins`. `steps` are the values, in widths of a bin."""

    codes: Ints
    bins: int
    steps: Floats
    categorical: bool = False


def bin_numbers(values: Floats, bins_a_deviation: int) -> Binned:
    """Cut three deviations each side of the mean evenly, unless each value can have a bin."""
    half = _DEVIATIONS * bins_a_deviation
    scaled = unit_interval(values)
    in_order = np.sort(scaled)
    last_of_level = in_order[:-1][in_order[1:] - in_order[:-1] > TIE]
    if len(last_of_level) <= 2 * half:
        codes = np.searchsorted(last_of_level, scaled)
        return Binned(codes, 2 * half + 1, codes.astype(float))
    steps = (scaled - scaled.mean()) * (bins_a_deviation / scaled.std())
    # Outliers would crowd the other rows into one bin, so the scale is taken again without them.
    core = steps[np.abs(steps) < half * _OFF_EDGE]
    centre = core.sum() / len(core)
    spread = np.sqrt(np.square(core - centre).sum() / len(core))
    edges = (steps - centre) * (bins_a_deviation / spread) if spread > 1e-6 else steps
    codes = np.rint(edges * _OFF_EDGE).clip(-half, half).astype(np.int64) + half
    return Binned(codes, 2 * half + 1, steps)


def bin_categories(values: Floats) -> Binned:
    """Give each category a bin, pooling the rarest of very many. Steps rank them by probability."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    in_order = np.sort(counts)
    # Only their names could order equally common categories, so they share a rank.
    ranks = np.searchsorted(in_order, counts) + np.searchsorted(in_order, counts, "right")
    steps = restandardised(-ranks[codes].astype(float))
    if len(counts) > _MOST_CATEGORIES:
        common = counts > in_order[-_MOST_CATEGORIES]
        codes = (np.cumsum(common) * common)[codes]
    return Binned(codes, int(codes.max()) + 1, steps, categorical=True)


def cross_counts(first: Binned, second: Binned) -> Floats:
    cells = np.bincount(
        first.codes * second.bins + second.codes, minlength=first.bins * second.bins
    )
    return cells.reshape(first.bins, second.bins).astype(float)


def aligned_counts(cause: Binned, effect: Binned) -> Floats:
    """Count the effect in each bin of the cause: numbers about their mean, categories sorted."""
    if effect.categorical:
        return np.sort(cross_counts(cause, effect))
    return np.asarray(_centred_counts(cause.codes, cause.bins, effect.steps, effect.bins // 2))


def conditional_spread(aligned: Floats) -> float:
    """CDS, equation 4.7, over the bins of the cause that hold enough rows."""
    sizes = aligned.sum(axis=1)
    full = sizes >= _FEWEST_ROWS_A_BIN
    if not full.any():
        return 0.0
    shares = aligned[full] / sizes[full, None]
    shares -= shares.sum(axis=0) / len(shares)
    return float(np.sqrt(np.vdot(shares, shares) / shares.size))


@kernel
def _centred_counts(codes: Ints, bins: int, steps: Floats, half: int) -> Floats:
    sizes, sums, counts = np.zeros(bins), np.zeros(bins), np.zeros((bins, 2 * half + 1))
    for row in range(len(codes)):
        sizes[codes[row]] += 1
        sums[codes[row]] += steps[row]
    for row in range(len(codes)):
        code = codes[row]
        place = np.rint((steps[row] - sums[code] / sizes[code]) * _OFF_EDGE)
        counts[code, int(min(max(place, -half), half)) + half] += 1
    return counts
