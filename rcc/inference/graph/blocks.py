"""Withdraws links that are no direct causes: among parallel measures, or made by missing cells.

A block of parallel measures is one hidden cause. With missing cells, the Gram matrix's entries come
from different rows, and what they leave unexplained by chance looks like a direct link.
"""

from itertools import combinations

import numpy as np
from scipy.special import expit

from rcc.data.columns import Kind
from rcc.models.graph.basis import SIZE, Basis
from rcc.models.graph.independence import dependence, flexible_test, z_scores
from rcc.models.graph.search import CONFOUNDED, FORWARD, NO_EDGE
from rcc.support.arrays import Flags, Floats, Ints
from rcc.support.dags import Constraints

# Conditioning sets stay small, since each further column leaves fewer complete rows.
_NEAREST = 2
_MOST_GIVEN = 4
# A link whose z-score on complete rows is this keeps half of its probability.
_DOUBTFUL = 3.0
# With nothing held fixed, so few rows must still show the link at this z-score.
_PLAIN = 4.5
# A column brings six terms to the regression, so this leaves over three rows a term.
_ROWS_A_COLUMN = 20
# With this share of the rows, a standard error is within about 5% of that on all of them.
_NEARLY_COMPLETE = 0.9
Block = list[int]

# Between two measures: where one factor fits, and where only the model speaks for a block.
_LEAST_CORRELATION, _LEAST_IF_MARKED = 0.25, 0.4
# Any three columns fit one factor, so the fit says something only of four or more.
_FEWEST_FOR_A_FACTOR, _FEWEST_MARKED = 4, 3
# A column that follows the factor more closely than this may be the cause itself.
_MOST_LOADING = 0.99
# The typical partial correlation that one factor may leave, beyond chance.
_MISFIT = 0.04
# The z-score of a partial correlation that counts as a direct link: two standard errors.
_DIRECT = 2.0


def has_many_gaps(basis: Basis) -> Flags:
    """Say for each two columns whether they share clearly fewer rows than the table has."""
    return np.asarray(basis.shared < _NEARLY_COMPLETE * basis.present.shape[1])


def retested(relations: Floats, basis: Basis, upstream: Flags) -> Floats:
    """Move probability to "no edge" for each link that other columns explain on complete rows."""
    if basis.present.all():
        return relations
    linked, parents = relations[:, :, NO_EDGE] < 0.8, relations.argmax(axis=2) == FORWARD
    kept, gappy = np.ones(linked.shape), has_many_gaps(basis)
    for x, y in np.argwhere(np.triu(linked)):
        usable = upstream[:, x] | upstream[:, y]
        usable[[x, y]] = False
        near = np.flatnonzero(usable & (linked[x] | linked[y]))
        left = dependence(basis, np.tile([x, y], (len(near), 1)), near[:, None]).strength
        near = near[np.argsort(left, kind="stable")]
        sets = {(j,) for j in near[:_NEAREST]}
        for members in (parents[:, x], parents[:, y], linked[x] & linked[y]):
            sets.add(tuple(near[members[near]][:_MOST_GIVEN]))
        weakest = min(_strength(basis, x, y, np.array(given, int)) for given in sets)
        if gappy[x, y]:
            # The model does not know how few rows this pair has, so some test must show the link.
            tests = (flexible_test(basis, x, y, np.array(given, int)) for given in {(), *sets})
            weakest = min(weakest, max(test[1].max() for test in tests))
        kept[x, y] = kept[y, x] = expit(3 * (weakest - _DOUBTFUL))
    relations = relations * kept[:, :, None]
    relations[:, :, NO_EDGE] += 1 - kept
    return relations


def _strength(basis: Basis, x: int, y: int, given: Ints) -> float:
    """Return the z-score on complete rows, or infinity if that test would show nothing new."""
    complete = basis.present[[x, y, *given]].all(axis=0)
    if not len(given) or complete.all() or complete.sum() < _ROWS_A_COLUMN * (len(given) + 1):
        return np.inf
    pair = np.array([[x, y]])
    alone = dependence(basis, pair, np.empty((1, 0), int)).information
    if z_scores(alone, np.array([float(complete.sum())]), basis.sizes[pair]).max() < _PLAIN:
        return np.inf
    return float(flexible_test(basis, x, y, given, least_complete=0)[1].max())


def find_blocks(
    relations: Floats, basis: Basis, kinds: tuple[Kind, ...], known: Constraints
) -> list[Block]:
    """Join columns that one factor explains, and those that the model finds mostly confounded."""
    correlation = basis.gram[:-SIZE:SIZE, :-SIZE:SIZE] / basis.gram[0, 0]
    numeric = np.array([kind == Kind.NUMERIC for kind in kinds])
    ordered = known.required | (known.barred != known.barred.T)
    close = (np.abs(correlation) >= _LEAST_CORRELATION) & np.outer(numeric, numeric)
    close &= ~(ordered | ordered.T | np.eye(len(kinds), dtype=bool))
    linked = relations[:, :, NO_EDGE] < 0.5
    # No one measured column may explain two parallel measures away.
    direct = close & (_least_partial(correlation) * np.sqrt(basis.shared) > _DIRECT)
    factors = _factors(correlation, basis.shared, close, direct, linked)
    close &= np.abs(correlation) >= _LEAST_IF_MARKED
    # Correlations from different rows cannot tell a chain from a block, but the retested links can.
    direct &= linked | ~has_many_gaps(basis)
    return _merged(factors, relations, close, direct, linked)


def within(blocks: list[Block], width: int) -> Flags:
    inside = np.zeros((width, width), bool)
    for block in blocks:
        inside[np.ix_(block, block)] = True
    return inside & ~np.eye(width, dtype=bool)


def _factors(
    correlation: Floats, rows: Floats, close: Flags, direct: Flags, linked: Flags
) -> list[Block]:
    """Grow a block from each close link, strongest first, for as long as one factor fits."""
    blocks: list[Block] = []
    free, seeds = np.ones(len(close), bool), np.argwhere(np.triu(direct & linked))
    for seed in seeds[np.argsort(-np.abs(correlation[*seeds.T]), kind="stable")]:
        if not free[seed].all():
            continue
        block = seed.tolist()
        for j in np.argsort(-np.abs(correlation[seed]).min(axis=0), kind="stable").tolist():
            if free[j] and close[j, block].all() and direct[j, block].mean() > 0.7:
                both = np.ix_([*block, j], [*block, j])
                if _fits_one_factor(correlation[both], rows[both].min()):
                    block.append(j)
        # With no more links than a tree has, measured columns explain the rest.
        is_tangle = linked[np.ix_(block, block)].sum() / 2 >= len(block)
        if len(block) >= _FEWEST_FOR_A_FACTOR and is_tangle:
            blocks.append(block)
            free[block] = False
    return blocks


def _least_partial(correlation: Floats) -> Floats:
    """Return each partial correlation, given the one column that lowers it most."""
    least = np.abs(correlation)
    for k, given in enumerate(correlation):
        spread = np.sqrt(np.maximum(1 - given**2, 1e-6))
        partial = (
            np.sign(correlation) * (correlation - np.outer(given, given)) / np.outer(spread, spread)
        )
        partial[k] = partial[:, k] = np.inf
        least = np.minimum(least, partial)
    return np.asarray(least)


def _fits_one_factor(correlation: Floats, rows: float) -> bool:
    """Under one factor, each correlation is the product of two loadings."""
    size = len(correlation)
    signs = np.sign(correlation[0])
    upright = correlation * np.outer(signs, signs)
    if upright.min() <= 0:
        return False
    sums = np.log(upright).sum(axis=1)
    loadings = np.exp((sums - sums.sum() / (2 * size - 2)) / (size - 2))
    if loadings.max() > _MOST_LOADING:
        return False
    noise = np.sqrt(1 - loadings**2)
    partial = np.triu((upright - np.outer(loadings, loadings)) / np.outer(noise, noise), 1)
    freedom = size * (size - 3) / 2
    allowed = (freedom + 4 * np.sqrt(2 * freedom)) / rows + freedom * _MISFIT**2
    return bool(np.square(partial).sum() <= allowed + 1e-9)


def _merged(
    factors: list[Block], relations: Floats, close: Flags, direct: Flags, linked: Flags
) -> list[Block]:
    """Join two groups along a confounded pair, if most links between them are confounded."""
    group = {j: [j] for j in range(len(close))} | {j: block for block in factors for j in block}
    share = relations[:, :, CONFOUNDED] / np.maximum(1 - relations[:, :, NO_EDGE], 1e-9)
    marked = close & linked & (share > 0.5)
    pairs = [pair for pair in combinations(range(len(close)), 2) if marked[pair]]
    for x, y in sorted(pairs, key=lambda pair: -share[pair]):
        across = np.ix_(group[x], group[y])
        fits = close[across].all() and direct[across].mean() > 0.5
        if fits and share[across][linked[across]].mean() > 0.5:
            group |= dict.fromkeys(joined := group[x] + group[y], joined)
    return [block for j, block in group.items() if j == block[0] and len(block) >= _FEWEST_MARKED]
