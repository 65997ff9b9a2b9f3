"""The figures of each method on each known graph, as text and as files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from rcc.errors import InputError
from rcc.support.files import check_writable, write_json, write_text
from rcc.support.text import aligned, plain_text
from rcc.training.benchmark import tables
from rcc.training.benchmark.result import is_folder

# Each figure's key, with its heading and format.
FIGURES = {
    "f1": ("F1", ".2f"),
    "precision": ("Precision", ".2f"),
    "recall": ("Recall", ".2f"),
    "skeleton_f1": ("Skeleton F1", ".2f"),
    "edges": ("Edges", ","),
    "arrows": ("Arrows", ","),
    "right": ("Right", ","),
    "reversed": ("Reversed", ","),
    "shd": ("SHD", ","),
    "seconds": ("Seconds", ".1f"),
}
_FORMS = (".md", ".json")
_LEGEND = (
    "F1 counts right arrows against all arrows and all true edges; an unoriented edge is no arrow."
    "\nSkeleton F1 ignores direction. Seconds are CPU time."
)


class GraphBenchmark(list[dict[str, Any]]):
    """The result of `rcc.benchmark` for graphs: one dictionary for each set and method."""

    def to_frame(self) -> pd.DataFrame:
        """Return the results with a row each."""
        return pd.DataFrame(list(self))

    def to_markdown(self) -> str:
        """Return a table for each set."""
        parts = (f"### {tables.for_markdown(n)}\n\n{tables.markdown(r)}" for n, r in self._tables())
        return "\n\n".join([_LEGEND, *parts]) + "\n"

    def save(self, path: str | Path) -> None:
        """Write a .md or .json file, or in a folder `results` in both forms."""
        for file in files_at(Path(path).expanduser()):
            if file.suffix.lower() == ".json":
                write_json(file, self)
            else:
                write_text(file, self.to_markdown())

    def __str__(self) -> str:
        parts = (f"{plain_text(name)}\n{aligned(rows)}" for name, rows in self._tables())
        return "\n\n".join([*parts, _LEGEND])

    def _repr_markdown_(self) -> str:
        return self.to_markdown()

    def _tables(self) -> Iterator[tuple[str, tables.Rows]]:
        header = ["Method", *(heading for heading, _ in FIGURES.values()), "Notes"]
        for name, results in tables.by_set(self).items():
            yield name, [header, *map(_row, results)]


def _row(result: dict[str, Any]) -> list[str]:
    cells = ("" if result[k] is None else format(result[k], f) for k, (_, f) in FIGURES.items())
    note = f"{result['status']}: {result['reason']}" if result["reason"] else ""
    return [result["method"], *cells, note]


def files_at(path: Path) -> list[Path]:
    """Return the files that `save` would write, and refuse any that it could not."""
    if is_folder(path) and path.is_file():
        raise InputError(f"{path} is a file. Name a folder, or a .md or .json.")
    files = [path / f"results{form}" for form in _FORMS] if is_folder(path) else [path]
    for file in files:
        check_writable(file, _FORMS)
    return files
