"""Decision trees as plain arrays, whichever library grew them.

Two compiled ways lead to their leaves, and give the same sums to the bit.
"""

import operator
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np

from rcc.errors import InputError
from rcc.support.arrays import Flags, Floats, Ints, Matrix
from rcc.support.compiled import prebuilt, vector_code
from rcc.support.estimators import Estimator

# With this many walks under way, none waits for the memory that another has asked for.
_WALKS = 256
_SPLITS_A_LINE = 4  # Of the processor's cache.
# Every tree walks a block of rows again, so the block must stay in the cache.
BLOCK_ROWS = 128
# Beyond these, sweeping every split costs more than walking one path.
FEWEST_SWEPT_ROWS, MOST_SWEPT_SPLITS = 32, 300
_TYPES = "f4[:, :], i4[:], i4[:, :], f4[:, :], f4[:, :], f8[:, :]"


def packed(features: Ints, thresholds: Matrix, children: Ints) -> Ints:
    """Return shape (splits, 4): both children, the feature, and the threshold's bits."""
    bits = thresholds.astype(np.float32).view(np.int32)
    return np.ascontiguousarray(np.column_stack([children, features, bits]), np.int32)


@prebuilt(_TYPES)
def walk_to_leaves(
    columns: Matrix, roots: Ints, splits: Ints, as_floats: Matrix, leaves: Matrix, totals: Floats
) -> None:
    """Add each row's leaves in the order of the trees.

    `columns` has shape (features, rows), and `as_floats` is a view of `splits`.
    """
    rows = columns.shape[1]
    together = max(_WALKS // rows, 1)
    size = together * rows
    ends, nodes = np.empty(size, np.int32), np.empty(size, np.int32)
    walks, row_of = np.empty(size, np.uint16), np.empty(size, np.uint16)
    for walk in range(size):
        row_of[walk] = walk % rows
    for first in range(0, len(roots), together):
        trees = min(together, len(roots) - first)
        # Small trees are quicker to fetch whole and in order than one split at a time.
        if len(splits) <= MOST_SWEPT_SPLITS * len(roots):
            for line in range(max(roots[first], 0), roots[first + trees - 1], _SPLITS_A_LINE):
                _fetch(splits, 4 * line)
        active = 0
        for tree in range(trees):
            root = roots[first + tree]
            for row in range(rows):
                ends[np.uint64(tree * rows + row)] = nodes[np.uint64(active)] = root
                walks[np.uint64(active)] = tree * rows + row
                active += root >= 0
        # All walks go down a level together, so that no step waits for the one before it.
        while active:
            for position in range(active):
                node, at = np.uint32(nodes[position]), row_of[walks[position]]
                right = columns[np.uint32(splits[node, 2]), at] > as_floats[node, 3]
                nodes[position] = splits[node, np.uint8(right)]
            kept = 0
            for position in range(active):
                current, child = walks[position], nodes[position]
                ends[current] = nodes[np.uint64(kept)] = child
                walks[np.uint64(kept)] = current
                kept += child >= 0
            active = kept
        for output in range(leaves.shape[1]):
            for walk in range(trees * rows):
                totals[row_of[walk], output] += leaves[np.uint32(~ends[walk]), output]


@prebuilt(_TYPES)
def sweep_to_leaves(
    columns: Matrix, roots: Ints, splits: Ints, as_floats: Matrix, leaves: Matrix, totals: Floats
) -> None:
    """As `walk_to_leaves`, but each split in turn moves on all the rows that have reached it.

    That is far more comparisons, but they run in vector registers. Children follow their parents.
    """
    rows = columns.shape[1]
    nodes, sums = np.empty(rows, np.int32), np.zeros((leaves.shape[1], rows))
    for root in roots:
        for row in range(rows):
            nodes[row] = root
        node = last = np.int32(root)
        while 0 <= node <= last:
            at = np.uint32(node)
            left, right, threshold = splits[at, 0], splits[at, 1], as_floats[at, 3]
            feature, here = np.uint32(splits[at, 2]), np.int32(node)
            for row in range(rows):
                child = right if columns[feature, row] > threshold else left
                nodes[row] = child if nodes[row] == here else nodes[row]
            node, last = np.int32(node + 1), max(last, left, right)
        for output in range(leaves.shape[1]):
            for row in range(rows):
                sums[output, row] += leaves[np.uint32(~nodes[row]), output]
    for output in range(leaves.shape[1]):
        for row in range(rows):
            totals[row, output] += sums[output, row]


@vector_code
def _fetch(_: Any, array: Any, index: Any) -> Any:
    """Ask the processor to bring an element of the flat array into its cache."""
    import numba

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        # An atomic load is one that the optimiser keeps, though nothing reads its value.
        builder.load_atomic(builder.gep(data, [arguments[1]]), "monotonic", 4)

    return numba.void(array, index), generate


class Tree(NamedTuple):
    """Splits send a row left if `feature <= threshold`. A child `~i` is leaf i; the root is 0."""

    features: Ints
    thresholds: Floats
    children: Ints  # (splits, 2)
    leaves: Floats  # (leaves, outputs)
    missing_right: Flags  # whether each split sends NaN right


class Trees(Estimator):
    """The sum of many trees' leaf values."""

    # Trees stored without it send every NaN left.
    missing_right_: Flags | None = None

    def gather(self, trees: Iterable[Tree]) -> Self:
        roots, shifted = [], []
        splits = leaves = 0
        for tree in trees:
            roots.append(splits if len(tree.features) else ~leaves)
            children = np.where(tree.children < 0, tree.children - leaves, tree.children + splits)
            shifted.append(tree._replace(children=children))
            splits, leaves = splits + len(tree.features), leaves + len(tree.leaves)
        features, thresholds, children, values, missing_right = map(
            np.concatenate, zip(*shifted, strict=True)
        )
        self.roots_ = np.array(roots, np.int32)
        self.features_ = features.astype(np.int32)
        self.thresholds_ = _round_down(thresholds)
        self.children_ = children.astype(np.int32)
        self.leaves_ = values.astype(np.float32)
        self.missing_right_ = missing_right.astype(bool)
        return self

    def total(self, features: Matrix) -> Floats:
        """Return shape (rows, outputs)."""
        totals = np.zeros((len(features), self.leaves_.shape[1]))
        features = np.ascontiguousarray(features, np.float32)
        splits, width = self._packed
        if width > features.shape[1]:
            raise InputError("The trees were grown on more features than they were given.")
        if self.missing_right_ is not None and np.isnan(features.min(initial=0)):
            # The walk sends NaN left. The other splits read a copy in which it is infinite.
            columns = self.features_ + features.shape[1] * self.missing_right_
            splits = packed(columns, self.thresholds_, self.children_)
            features = np.hstack([features, np.where(np.isnan(features), np.inf, features)])
        arrays = self.roots_, splits, splits.view(np.float32), self.leaves_
        are_small = len(splits) <= MOST_SWEPT_SPLITS * len(self.roots_)
        for start in range(0, len(features), BLOCK_ROWS):
            block = slice(start, start + BLOCK_ROWS)
            sweeps = are_small and len(features) - start >= FEWEST_SWEPT_ROWS
            add_leaves = sweep_to_leaves if sweeps else walk_to_leaves
            add_leaves(features[block].T.copy(), *arrays, totals[block])
        return totals

    @property
    def _packed(self) -> tuple[Ints, int]:
        """The splits as the walk reads them, and the number of features that they need."""
        arrays = self.features_, self.thresholds_, self.children_
        made_from, found = getattr(self, "_walked", ((), None))
        if found is None or not all(map(operator.is_, made_from, arrays)):
            found = packed(*arrays), int(self.features_.max(initial=0)) + 1
            self._walked = arrays, found
        return found

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_walked"}

    def check_restored(self) -> None:
        """Refuse arrays that would lead the compiled walk out of bounds or in circles."""
        splits = len(self.features_)
        nodes = np.concatenate([self.roots_, self.children_.ravel()])
        sound = (
            self.children_.shape == (splits, 2)
            and self.thresholds_.shape == (splits,)
            and (self.missing_right_ is None or self.missing_right_.shape == (splits,))
            and (self.features_ >= 0).all()
            and ((-len(self.leaves_) <= nodes) & (nodes < splits)).all()
            and ((self.children_ < 0) | (self.children_ > np.arange(splits)[:, None])).all()
        )
        if not sound:
            raise InputError("The stored trees are damaged.")


def _round_down(thresholds: Floats) -> Matrix:
    """Narrow thresholds without changing the side on which any float32 value falls."""
    narrow = np.clip(thresholds, -3e38, 3e38).astype(np.float32)
    return np.where(narrow > thresholds, np.nextafter(narrow, np.float32(-np.inf)), narrow)
