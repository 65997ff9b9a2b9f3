"""Compiled loops of the embedding, which spread points over a grid and transform it.

Each point has a window of TAPS cells along an axis, and a tap's weight is a polynomial in the
point's place within its cell. The two innermost steps are written as vector instructions, because
Numba would leave them scalar. No sum crosses from one sample to the next, so a result never depends
on the batch or the thread.
"""

import math
from typing import Any

import numpy as np

from rcc.support.arrays import Floats, Ints, Matrix
from rcc.support.compiled import kernel, prebuilt, vector_code

# The window's width fills a vector of eight doubles, and so do the powers of its polynomial.
TAPS = 8
DEGREE = 8
RING = 4  # Cells. A grid's half width is a multiple of it.
_TALLIES = 8  # Most points fall in a few rings, and would queue for a single counter.

# Rough costs, in units of one cell times one frequency. They only steer the speed.
_COSINE_COST = 12.0
_TAP_COST = 15.0
_CELL_COST = 100.0

# cos(2 pi t) as a polynomial in t squared, highest power first, for |t| <= 1/2.
_TURNS = np.cos(np.linspace(0, np.pi / 2, 64)) / 2
_COSINE = tuple(np.polyfit(_TURNS**2, np.cos(2 * np.pi * _TURNS), 5).astype(np.float32))


@kernel
def spread_line(
    values: Floats, rings: Ints, density: float, window: Floats, half: int, grid: Floats
) -> None:
    """Spread the points within the grid's rings. `window` has shape (DEGREE + 1, TAPS)."""
    # Weights are linear in the powers of the places, so a cell's powers are summed first.
    powers, counts = np.zeros(2 * half * DEGREE), np.zeros(2 * half)
    for row in range(len(values)):
        if rings[row] * RING < half:
            position = values[row] * density + (half - TAPS / 2 + 0.5)
            corner = np.int64(position)
            counts[np.uint64(corner)] += 1
            _add_powers(powers, corner * DEGREE, position - corner)
    for cell in range(2 * half):
        if counts[cell]:
            for tap in range(TAPS):
                weight = counts[cell] * window[DEGREE, tap]
                for power in range(DEGREE):
                    weight += powers[cell * DEGREE + power] * window[DEGREE - 1 - power, tap]
                grid[cell + tap] += weight


@kernel
def spread_plane(
    down: Floats,
    across: Floats,
    rings: Ints,
    density: float,
    window: Floats,
    half: int,
    grid: Floats,
) -> None:
    """As `spread_line`, for a flat grid of 2 * half cells each way."""
    width, shift = 2 * half, half - TAPS / 2 + 0.5
    for row in range(len(down)):
        if rings[row] * RING < half:
            u, v = down[row] * density + shift, across[row] * density + shift
            i, j = np.int64(u), np.int64(v)
            _add_patch(grid, i * width + j, width, window, u - i, v - j)


class _Lanes:
    """Writes LLVM's instructions on vectors of eight doubles."""

    def __init__(self, context: Any, builder: Any) -> None:
        from llvmlite import ir

        self._context, self._builder, self._ir = context, builder, ir
        self.vector = ir.VectorType(ir.DoubleType(), TAPS)

    def at(self, array_type: Any, array: Any, index: Any) -> Any:
        data = self._context.make_array(array_type)(self._context, self._builder, array).data
        index = self._ir.IntType(64)(index) if isinstance(index, int) else index
        return self._builder.bitcast(self._builder.gep(data, [index]), self.vector.as_pointer())

    def pick(self, first: Any, second: Any, lanes: list[int]) -> Any:
        """Lanes from TAPS upwards are those of `second`."""
        chosen = self._ir.VectorType(self._ir.IntType(32), TAPS)(lanes)
        return self._builder.shuffle_vector(first, second, chosen)

    def repeat(self, value: Any) -> Any:
        one = self._builder.insert_element(self.vector(None), value, self._ir.IntType(32)(0))
        return self.pick(one, one, [0] * TAPS)

    def multiply_add(self, a: Any, b: Any, c: Any) -> Any:
        flags = ("contract",)
        return self._builder.fadd(self._builder.fmul(a, b, flags=flags), c, flags=flags)

    def add_product(self, address: Any, a: Any, b: Any) -> None:
        total = self.multiply_add(a, b, self._builder.load(address, align=8))
        self._builder.store(total, address, align=8)


@vector_code
def _add_powers(_: Any, sums: Any, start: Any, place: Any) -> Any:
    """`sums[start : start + 8] += place ** [1, ..., 8]`."""
    import numba

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        lanes = _Lanes(context, builder)
        first = square = lanes.repeat(arguments[2])
        ones = powers = lanes.vector([1.0] * TAPS)
        # A lane's number, in binary, says which of place, its square and its fourth power it takes.
        for bit in (1, 2, 4):
            taken = [lane if lane & bit else TAPS + lane for lane in range(TAPS)]
            powers = builder.fmul(powers, lanes.pick(square, ones, taken))
            square = builder.fmul(square, square)
        lanes.add_product(lanes.at(sums, arguments[0], arguments[1]), powers, first)

    return numba.void(sums, start, place), generate


@vector_code
def _add_patch(_: Any, grid: Any, corner: Any, width: Any, window: Any, u: Any, v: Any) -> Any:
    """Add the outer product of the weights for the places `u` and `v`."""
    import numba

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        lanes = _Lanes(context, builder)
        terms = [
            builder.load(lanes.at(window, arguments[3], power * TAPS), align=8)
            for power in range(DEGREE + 1)
        ]

        def weights(place: Any) -> Any:
            found, places = terms[0], lanes.repeat(place)
            for term in terms[1:]:
                found = lanes.multiply_add(found, places, term)
            return found

        down, across, cell = weights(arguments[4]), weights(arguments[5]), arguments[1]
        for tap in range(TAPS):
            address = lanes.at(grid, arguments[0], cell)
            lanes.add_product(address, lanes.pick(down, down, [tap] * TAPS), across)
            cell = builder.add(cell, arguments[2])

    return numba.void(grid, corner, width, window, u, v), generate


@prebuilt("f8[:], i8[:]")
def standardise_in_place(column: Floats, offsets: Ints) -> None:
    """Give each sample mean 0 and population variance 1, or zeros if it is constant."""
    for sample in range(len(offsets) - 1):
        values = column[offsets[sample] : offsets[sample + 1]]
        rows = len(values)
        largest = 0.0
        for row in range(rows):
            size = abs(values[row])
            largest = size if size > largest else largest
        # A power of two scales exactly, and keeps the squares from overflow and underflow.
        scale = math.ldexp(1.0, min(-math.frexp(largest)[1], 1000))
        for row in range(rows):
            values[row] *= scale
        # Subtracting one of the values first removes a large offset without rounding.
        first = values[0]
        total = 0.0
        for row in range(rows):
            values[row] -= first
            total += values[row]
        mean = total / rows
        squares = 0.0
        for row in range(rows):
            values[row] -= mean
            squares += values[row] * values[row]
        scale = math.sqrt(rows / squares) if squares > 0 else 0.0
        for row in range(rows):
            values[row] *= scale


@kernel
def _add_direct_sums(
    columns: Floats, axes: Ints, rows: Ints, turns: Floats, phase_turns: Floats, sums: Floats
) -> None:
    """Add the cosines of the given rows one by one. `axes` and `turns` are padded to three."""
    for row in rows:
        u, v, w = columns[axes[0], row], columns[axes[1], row], columns[axes[2], row]
        for k in range(len(sums)):
            # Whole turns are removed in float64, so that far points keep their phase.
            angle = phase_turns[k] + u * turns[0, k] + v * turns[1, k] + w * turns[2, k]
            rest = np.float32(angle - np.rint(angle))
            square = rest * rest
            cosine = _COSINE[0] * square + _COSINE[1]
            cosine = (cosine * square + _COSINE[2]) * square + _COSINE[3]
            sums[k] += (cosine * square + _COSINE[4]) * square + _COSINE[5]


@kernel
def _cheapest_half_width(rings: Ints, dimensions: int, features: int, limit: int) -> int:
    """Return the cells from the grid's centre to its edge that cost least; 0 for no grid."""
    counts = np.zeros((limit // RING + 1, _TALLIES), np.int64)
    for row in range(len(rings)):
        counts[rings[row], np.uint64(row & (_TALLIES - 1))] += 1
    taps = TAPS * TAPS if dimensions == 2 else 2 * TAPS
    saved_by_point = _COSINE_COST * features - _TAP_COST * taps
    best, best_saving, inside = 0, 0.0, 0
    for ring in range(limit // RING):
        half = (ring + 1) * RING
        for tally in range(_TALLIES):
            inside += counts[ring, tally]
        cells = 4 * half * half if dimensions == 2 else 2 * half
        saving = inside * saved_by_point - cells * (features + _CELL_COST)
        if saving > best_saving:
            best, best_saving = half, saving
    return best


@kernel
def _rows_beyond(rings: Ints, ring: int, start: int) -> Ints:
    count = 0
    for row in range(len(rings)):
        count += rings[row] >= ring
    found = np.empty(count, np.int64)
    row = 0
    while count:
        if rings[np.uint64(row)] >= ring:
            count -= 1
            found[count] = start + row
        row += 1
    return found


@kernel
def _transform_line(grid: Floats, half: int, waves: Matrix, real: Matrix, imag: Matrix) -> None:
    """Add a line's Fourier transform: its even part meets the cosines, its odd part the sines."""
    for i in range(half):
        even = np.float32(grid[half + i] + grid[half - 1 - i])
        odd = np.float32(grid[half + i] - grid[half - 1 - i])
        for k in range(len(real)):
            real[k] += even * waves[0, i, 0, k]
            imag[k] += odd * waves[0, i, 1, k]


@kernel
def _transform_plane(
    grid: Floats, half: int, transposed: bool, waves: Matrix, real: Matrix, imag: Matrix
) -> None:
    """Add a plane's Fourier transform, folded into one quadrant by the parity along each axis."""
    down, across = (1, 2 * half) if transposed else (2 * half, 1)
    folded = np.empty((4, RING), np.float32)
    for block in range(half // RING):
        first = block * RING
        for i in range(half):
            above, below = (half + i) * down, (half - 1 - i) * down
            occupied = False
            for j in range(RING):
                right, left = (half + first + j) * across, (half - 1 - first - j) * across
                a, b = grid[above + right], grid[above + left]
                c, d = grid[below + right], grid[below + left]
                folded[0, j] = (a + b) + (c + d)
                folded[1, j] = (a - b) + (c - d)
                folded[2, j] = (a + b) - (c + d)
                folded[3, j] = (a - b) - (c - d)
                occupied |= folded[0, j] != 0
            if not occupied:
                continue
            for k in range(len(real)):
                even_even = even_odd = odd_even = odd_odd = np.float32(0)
                for j in range(RING):
                    cosine, sine = waves[1, first + j, 0, k], waves[1, first + j, 1, k]
                    even_even += folded[0, j] * cosine
                    even_odd += folded[1, j] * sine
                    odd_even += folded[2, j] * cosine
                    odd_odd += folded[3, j] * sine
                cosine, sine = waves[0, i, 0, k], waves[0, i, 1, k]
                real[k] += cosine * even_even - sine * odd_odd
                imag[k] += sine * odd_even + cosine * even_odd


@prebuilt(
    "f8[:, :], i8[:], i8[:, :], f8[:, :], f8[:], f8, f8[:, :], f4[:, :, :, :], f8[:, :], i8[:], "
    "f4[:, :, :]"
)
def band_means(
    columns: Floats,
    offsets: Ints,
    orientations: Ints,
    turns: Floats,
    phase_turns: Floats,
    density: float,
    window: Floats,
    waves: Matrix,
    readout: Floats,
    features: Ints,
    out: Matrix,
) -> None:
    """Write one band's means to `out[orientation, sample, features]`; `Band` has the shapes.

    A row of `orientations` names the columns that serve as the axes. A second row must be the
    first with its two axes exchanged, and reuses the grid.
    """
    dimensions, limit, count = waves.shape[0], waves.shape[1], len(features)
    first, last = orientations[0, 0], orientations[0, max(dimensions - 1, 0)]
    sums = np.empty(count)
    real, imag = np.empty(count, np.float32), np.empty(count, np.float32)
    for sample in range(len(offsets) - 1):
        start, rows = offsets[sample], offsets[sample + 1] - offsets[sample]
        down, across = columns[first, start : start + rows], columns[last, start : start + rows]
        # A point's ring is the one in which a grid would hold all of its window.
        rings = np.empty(rows, np.uint8)
        for row in range(rows):
            reach = max(abs(down[row]), abs(across[row])) * density + TAPS / 2
            rings[row] = np.int32(min(reach, limit) / RING)
        half = _cheapest_half_width(rings, dimensions, count, limit)
        grid = np.zeros(4 * half * half if dimensions == 2 else 2 * half)
        if dimensions == 2:
            spread_plane(down, across, rings, density, window, half, grid)
        else:
            spread_line(down, rings, density, window, half, grid)
        beyond = _rows_beyond(rings, half // RING, start)

        for side in range(len(orientations)):
            for k in range(count):
                real[k] = imag[k] = 0
            if dimensions == 2:
                _transform_plane(grid, half, side == 1, waves, real, imag)
            else:
                _transform_line(grid, half, waves, real, imag)
            for k in range(count):
                sums[k] = real[k] * readout[0, k] - imag[k] * readout[1, k]
            _add_direct_sums(columns, orientations[side], beyond, turns, phase_turns, sums)
            for k in range(count):
                out[side, sample, features[k]] = sums[k] / rows
