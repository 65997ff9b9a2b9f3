"""Features of a table of counts that ignore the order of its rows and of its columns."""

import numpy as np

from rcc.support.arrays import Floats
from rcc.support.compiled import kernel

NAMES = (
    *("log_levels", "entropy", "evenness", "balance_test", "conditional_entropy", "explained"),
    *("entropy_spread", "entropy_follows_share", "divergence_follows_share", "mode_share"),
    *("mode_spread", "empty_cells", "information", "chi_square", "cramer"),
)


@kernel
def describe_table(table: Floats, max_rows: float, out: Floats) -> None:
    """Fill `out` with NAMES, taking rows as the cause. Tests count `max_rows` at most."""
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
