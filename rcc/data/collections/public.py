"""Where the public benchmarks lie."""

import os
from pathlib import Path

BENCHMARKS = {
    "tuebingen": Path("tuebingen"),
    "SIM": Path("SIM"),
    "SIM-G": Path("SIM-G"),
    "AN": Path("AN"),
    "LS": Path("LS"),
    "MN-U": Path("MN-U"),
    "chalearn-sup3": Path("chalearn-sup3"),
    "categorical": Path("categorical"),
    "dream4-s1": Path("dream4/D4S1.csv"),
    "dream4-s2a": Path("dream4/D4S2A.csv"),
}


def data_folder() -> Path:
    """Return `RCC_DATA_DIR`, or `data/public` under the current folder."""
    return Path(os.environ.get("RCC_DATA_DIR") or "data/public").expanduser().absolute()


def find_benchmarks(folder: str | Path) -> tuple[dict[str, Path], list[str]]:
    """Return the paths of the benchmarks in the folder, and the names of those that it lacks."""
    paths = {name: Path(folder) / relative for name, relative in BENCHMARKS.items()}
    present = {name: path for name, path in paths.items() if path.is_file() or any(path.glob("*"))}
    return present, [name for name in paths if name not in present]
