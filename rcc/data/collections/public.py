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


def find_benchmarks() -> dict[str, Path]:
    """Return the paths of those that are in the `data_folder`."""
    paths = {name: data_folder() / relative for name, relative in BENCHMARKS.items()}
    return {name: path for name, path in paths.items() if path.is_file() or any(path.glob("*"))}
