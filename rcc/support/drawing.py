"""Turns figures into files, in which users' names stay text."""

import io
import re
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.text import Text

from rcc.support.files import PICTURES, check_writable, write_bytes

# From the Okabe-Ito palette, which colour-blind readers can tell apart.
COLOURS = {
    "forward": "#0072b2",
    "backward": "#d55e00",
    "confounded": "#009e73",
    "independent": "#7f7f7f",
    "neither": "#cc79a7",
}
# Along one side. A square picture of this size takes 256 MB to draw.
_MOST_PIXELS = 8000
_SVG_STYLE: dict[Any, Any] = {"svg.fonttype": "none", "svg.hashsalt": ""}
# The viewer's own fonts draw an SVG's text.
_IGNORE_GLYPHS = ("ignore", re.compile("Glyph .* missing from"), UserWarning, None, 0)
# Matplotlib is not thread-safe.
_DRAWING = threading.RLock()
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def render(draw: Callable[[], Figure], form: str) -> bytes:
    """Call `draw` and save its figure, one thread at a time."""
    stream = io.BytesIO()
    with _DRAWING, _text_left_to_the_viewer() if form == "svg" else nullcontext():
        figure = draw()
        _keep_text_literal(figure)
        dpi = min(figure.dpi, _MOST_PIXELS / max(figure.get_size_inches()))
        figure.savefig(stream, format=form, dpi=dpi, metadata=_UNDATED.get(form))
    return stream.getvalue()


def _keep_text_literal(figure: Figure) -> None:
    """A dollar sign in a name starts no formula. Only a logarithmic axis's powers are formulas."""
    for text in figure.findobj(Text):
        text.set(parse_math=False, usetex=False)
    for axis in figure.findobj(Axis):
        if axis.get_scale() == "log":
            for label in axis.get_ticklabels(which="both"):
                label.set_parse_math(True)


@contextmanager
def _text_left_to_the_viewer() -> Iterator[None]:
    """Matplotlib takes these options only globally, so take back exactly what was added.

    `rc_context` and `catch_warnings` would also undo what other threads set in the meantime.
    """
    before = {key: matplotlib.rcParams[key] for key in _SVG_STYLE}
    filters: Any = warnings.filters
    filters.insert(0, _IGNORE_GLYPHS)
    matplotlib.rcParams.update(_SVG_STYLE)
    try:
        yield
    finally:
        matplotlib.rcParams.update(before)
        with suppress(ValueError):
            filters.remove(_IGNORE_GLYPHS)


def save_picture(draw: Callable[[], Figure], path: Path) -> None:
    check_writable(path, PICTURES)
    write_bytes(path, render(draw, path.suffix.lower()[1:]))
