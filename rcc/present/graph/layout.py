"""The paths of a picture's lines, and clear places on them for labels. Lengths are in inches."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.spatial import KDTree

from rcc.support.arrays import Flags, Floats, Ints
from rcc.support.dags import add_path

_SWEEPS = 12
_GAP = 0.32
_ISOLATED_A_ROW = 6
_POINTS_A_LAYER = 24
_PLACES_TRIED = 40
_NEIGHBOURS = 16
_CLEAR_OF_ENDS = 0.09


class Positions(NamedTuple):
    """Points are (x, layer). A route starts at the cause, with a point in each layer it meets."""

    nodes: Floats
    routes: dict[tuple[int, int], Floats]


def lay_out(edges: Flags | Floats, widths: Floats) -> Positions:
    """Causes lie above their effects, and columns with no edge in rows at the bottom.

    Of `edges` that form a loop, the one with the least weight runs upwards.
    """
    down, reach = np.zeros((2, *edges.shape), bool)
    found = [(cause, effect) for cause, effect in np.argwhere(edges).tolist()]
    for cause, effect in sorted(found, key=lambda edge: -float(edges[edge])):
        top, bottom = (effect, cause) if reach[effect, cause] else (cause, effect)
        down[top, bottom] = True
        add_path(reach, top, bottom)
    layers = _layers(down).tolist()
    routes = {}
    for edge in found:
        top, bottom = edge if down[edge] else edge[::-1]
        # A long edge holds a place of its own in each layer, so it runs through no node.
        between = range(layers[top] + 1, layers[bottom])
        routes[edge] = [top, *range(len(layers), len(layers) + len(between)), bottom]
        layers += between
    links = np.array([link for route in routes.values() for link in pairwise(route)], int)
    sizes = np.r_[widths, np.zeros(len(layers) - len(widths))]
    points = np.column_stack([_across(np.array(layers), links.reshape(-1, 2), sizes), layers])
    paths = {edge: points[route if down[edge] else route[::-1]] for edge, route in routes.items()}
    return Positions(points[: len(edges)], paths)


def _layers(edges: Flags) -> Ints:
    layers = np.zeros(len(edges), int)
    for _ in edges:
        layers = (edges * (layers[:, None] + 1)).max(axis=0)
    dangling = (edges | edges.T).sum(axis=0) == 1
    for source in np.flatnonzero(edges.any(axis=1) & ~edges.any(axis=0)):
        # A source sinks to just above its effects, and takes along those with no other edge.
        anchored = edges[source] & ~dangling
        layers[source] = layers[anchored].min() - 1 if anchored.any() else 0
        layers[edges[source] & dangling] = layers[source] + 1
    isolated = ~(edges | edges.T).any(axis=0)
    per_row = max(_ISOLATED_A_ROW, int(np.sqrt(2 * len(edges))))
    layers[isolated] = layers.max() + edges.any() + np.arange(isolated.sum()) // per_row
    return layers


def _across(layers: Ints, links: Ints, sizes: Floats) -> Floats:
    """Sort each layer by its neighbours' mean place, and keep the sweep with fewest crossings."""
    x = np.zeros(len(layers))
    rows = [np.flatnonzero(layers == layer) for layer in np.unique(layers)]
    both_ways = np.vstack([links, links[:, ::-1]])

    def place(row: Ints, pulls: Ints, reorder: bool) -> None:
        counts = np.bincount(pulls[:, 1], minlength=len(x))[row]
        totals = np.bincount(pulls[:, 1], x[pulls[:, 0]], minlength=len(x))[row]
        wanted = np.where(counts > 0, totals / np.maximum(counts, 1), x[row])
        order = np.lexsort([x[row], wanted] if reorder else [x[row]])
        spans = sizes[row[order]] + _GAP
        packed = np.cumsum(spans) - spans / 2
        # The nearest places that keep the order and the gaps.
        x[row[order]] = isotonic_regression(wanted[order] - packed).x + packed

    tried = []
    for sweep in range(_SWEEPS):
        step = -1 if sweep % 2 else 1
        for row in rows[::step]:
            place(row, links[:, ::step], reorder=True)
        tried.append((_crossings(layers, links, x), sweep, x.copy()))
    x[:] = min(tried)[2]
    for row in (rows + rows[::-1]) * 3:
        place(row, both_ways, reorder=False)
    return x


def _crossings(layers: Ints, links: Ints, x: Floats) -> int:
    total = 0
    for layer in np.unique(layers):
        top, bottom = x[links[layers[links[:, 0]] == layer]].T
        total += int(((top[:, None] < top) & (bottom[:, None] > bottom)).sum())
    return total


def spread_ends(routes: dict[tuple[int, int], Floats], sizes: Floats) -> None:
    """Give each edge its own place on a node's border, in the order in which the edges arrive."""
    downwards = [
        (edge, route) if route[0, 1] > route[-1, 1] else (edge[::-1], route[::-1])
        for edge, route in routes.items()
    ]
    for end, neighbour, side in ((0, 1, -1), (-1, -2, 1)):
        for node, (width, height) in enumerate(sizes):
            own = [route for edge, route in downwards if edge[end] == node]
            own.sort(key=lambda route: route[neighbour, 0])
            for number, route in enumerate(own):
                route[end] += (((number + 0.5) / len(own) - 0.5) * 0.8 * width, side * height / 2)


def smooth(route: Floats) -> Floats:
    """Return points on cubic Bézier curves that pass each point of the route upright."""
    t = np.linspace(0, 1, _POINTS_A_LAYER + 1)[1:, None]
    weights = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    pieces = [route[:1]]
    for start, stop in pairwise(route):
        bend = np.array([0, (stop - start)[1] * 0.45])
        pieces.append(weights @ np.array([start, start + bend, stop - bend, stop]))
    return np.vstack(pieces)


class LabelPlaces:
    """Hands out places on the curves, clear of earlier labels and, if it can, of other curves."""

    def __init__(self, curves: Sequence[Floats], boxes: Floats) -> None:
        """Each of `boxes` is (x, y, width, height), and is to stay uncovered."""
        self._curves, self._boxes = curves, boxes
        self._owners = np.repeat(np.arange(len(curves)), [len(curve) for curve in curves])
        self._points = KDTree(np.vstack(curves))

    def take(self, number: int, size: tuple[float, float], near: float) -> Floats:
        """Return a label's centre on a curve, ideally at the share `near` of the way along it."""
        curve = self._curves[number]
        shares = np.linspace(0, 1, _PLACES_TRIED)
        places = curve[(shares * (len(curve) - 1)).round().astype(int)]
        apart = np.abs(places[:, None] - self._boxes[:, :2])
        covered = np.maximum((self._boxes[:, 2:] + size) / 2 - apart, 0).prod(axis=2).sum(axis=1)
        distances, nearest = self._points.query(places, _NEIGHBOURS)
        to_another = np.where(self._owners[nearest] == number, np.inf, distances).min(axis=1)
        crossed = np.maximum(max(size) / 2 + 0.04 - to_another, 0)
        to_an_end = np.abs(places[:, None, 1] - curve[[0, -1], 1]).min(axis=1)
        at_an_end = to_an_end < _CLEAR_OF_ENDS
        cost = 1000 * covered + 20 * crossed + 2 * at_an_end + np.abs(shares - near)
        place: Floats = places[cost.argmin()]
        self._boxes = np.vstack([self._boxes, [*place, *size]])
        return place
