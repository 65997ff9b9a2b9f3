"""What one variable looks like on its own.

Stored models depend on this arithmetic and its constants, so both are frozen.
"""

import numpy as np

from rcc.models.features.measures.arithmetic import take_logs
from rcc.support.arrays import Floats, Ints
from rcc.support.compiled import kernel, prebuilt

_QUANTILES = (0.0, 0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98, 1.0)
NAMES = (
    *("entropy", "fine_entropy", "coarse_entropy", "lumpiness", "density_variation"),
    *("skew", "kurtosis", "log_range", "gaussian_misfit"),
    *("log_levels", "distinct_share", "top_share", "lowest_share", "highest_share"),
    *("evenness", "count_roughness", "regular_gaps"),
    *(f"quantile_{round(100 * q)}" for q in _QUANTILES),
)


@prebuilt("f8[:], f8[:], i8[:], i8[:], f8[:]")
def describe_marginal(
    standard: Floats, gaussian: Floats, ranks: Ints, order: Ints, out: Floats
) -> None:
    """Fill `out` with NAMES. `order` sorts the variable."""
    rows = len(standard)
    levels, counts = np.empty(rows), np.zeros(rows)
    found = 0
    third = fourth = misfit = 0.0
    for k in range(rows):
        value = standard[order[k]]
        if k == 0 or ranks[order[k]] != ranks[order[k - 1]]:
            levels[found] = value
            found += 1
        counts[found - 1] += 1
        third, fourth = third + value**3, fourth + value**4
        misfit += (value - gaussian[order[k]]) ** 2

    # Ties are spread over the gap to the nearest level, as if rounding had made them.
    spread = np.empty(rows)
    filled = 0
    top = roughness = regular = 0.0
    shannon = np.log(rows)
    for k in range(found):
        below = levels[k] - levels[k - 1] if k else np.inf
        above = levels[k + 1] - levels[k] if k + 1 < found else np.inf
        room = min(below, above, 4.0)
        for j in range(int(counts[k])):
            spread[filled] = levels[k] + room * ((j + 0.5) / counts[k] - 0.5)
            filled += 1
        top = max(top, counts[k])
        if counts[k] > 1:
            shannon -= counts[k] / rows * np.log(counts[k])
        if 0 < k < found - 1:
            roughness += abs(2 * counts[k] - counts[k - 1] - counts[k + 1])
            regular += room / max(below, above, 1e-12)

    root = np.sqrt(rows)
    out[0], _ = _spacing_entropy(spread, max(int(root / 2), 1))
    out[1], _ = _spacing_entropy(spread, 2)
    out[2], out[4] = _spacing_entropy(spread, max(rows // 12, 1))
    out[3] = out[2] - out[0]
    out[5], out[6] = np.arcsinh(third / rows), np.log(fourth / rows + 1e-3)
    out[7], out[8] = np.log(levels[found - 1] - levels[0] + 1e-3), np.log(misfit / rows + 1e-4)
    out[9], out[10], out[11] = np.log(found), found / rows, top / rows
    out[12], out[13] = (counts[0] - 1) / rows, (counts[found - 1] - 1) / rows
    out[14], out[15], out[16] = (
        shannon - np.log(found),
        roughness / np.sqrt(rows * found),
        regular / max(found - 2, 1),
    )
    for k in range(len(_QUANTILES)):
        out[17 + k] = np.arcsinh(standard[order[int(_QUANTILES[k] * (rows - 1) + 0.5)]])


@kernel
def _spacing_entropy(ordered: Floats, window: int) -> tuple[float, float]:
    """Return Vasicek's entropy, and how far the log density travels up and down."""
    rows = len(ordered)
    stride = max(window // 2, 1)
    first = (rows - 1) % stride // 2
    gaps = np.empty((rows - first + stride - 1) // stride)
    for k in range(len(gaps)):
        centre = first + k * stride
        low, high = max(centre - window, 0), min(centre + window, rows - 1)
        rise = ordered[np.uint64(high)] - ordered[np.uint64(low)]
        gaps[k] = rise * rows / max(high - low, 1) + 1e-3
    take_logs(gaps)
    total, travel = gaps[0], 0.0
    for k in range(len(gaps) - 1):
        total, travel = total + gaps[k + 1], travel + abs(gaps[k + 1] - gaps[k])
    return total / len(gaps), travel
