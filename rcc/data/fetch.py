"""Download a public benchmark from its publisher, or the tables of the messy real pairs."""

import io
import re
import shutil
import tempfile
import time
import zipfile
import zlib
from collections import defaultdict
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import quote

import pandas as pd
import pooch

from rcc.data import real
from rcc.data.collections.public import BENCHMARKS
from rcc.data.collections.reading import read_labelled
from rcc.data.columns import Kind
from rcc.errors import InputError
from rcc.support.files import hash_file, write_text
from rcc.support.jobs import progress

URLS = {
    "tuebingen": "https://webdav.tuebingen.mpg.de/cause-effect/pairs.zip",
    "messy": "https://raw.githubusercontent.com",
}

# Bounds on a download that has gone wrong: too large, stalled, or trickling.
MAX_DOWNLOAD_BYTES = 200_000_000
MAX_UNPACKED_BYTES = 500_000_000
SILENCE_SECONDS = 30.0
TOTAL_SECONDS = 1800.0

_WANTED = re.compile(r"pair\d+(_des)?\.txt|pairmeta\.txt|README(\.txt)?")


def fetch(name: str, folder: str | Path, url: str | None = None) -> Path:
    """Put the benchmark under `folder` and return its path. It appears whole or not at all.

    A copy that is already there and readable is kept, and nothing is downloaded.
    """
    name = name.lower()
    if name not in URLS:
        raise InputError(
            f"Cannot fetch {name!r}: only {' and '.join(URLS)} can be downloaded. Other benchmarks "
            f"are found once you copy them into {folder}."
        )
    url = url or URLS[name]
    if not url.lower().startswith(("https://", "http://")):
        raise InputError(f"{url!r} is no web address. Give one that starts with https://.")
    target = Path(folder) / BENCHMARKS.get(name, name)
    try:
        if name == "messy":
            return _fetch_messy(target, url)
        if target.is_file() or any(target.glob("*")):
            if problem := _problem(target):
                raise InputError(
                    f"{target} exists but is unreadable: {problem} Move it away first."
                )
            return target
        target.parent.mkdir(parents=True, exist_ok=True)
        # Beside the target, so that the last step is a rename within one file system.
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".fetch-") as scratch:
            archive, unpacked = Path(scratch) / "pairs.zip", Path(scratch) / name
            _download(
                url, archive, f"Try again, or download it yourself and unpack it into {target}."
            )
            _unpack(archive, unpacked, url)
            if problem := _problem(unpacked):
                raise InputError(f"{url} is not the {name} benchmark: {problem} Check the address.")
            if target.is_dir():
                target.rmdir()
            unpacked.rename(target)
    except OSError as error:
        raise InputError(
            f"Cannot write {target}: {error.strerror or error}. Set RCC_DATA_DIR to another folder."
        ) from None
    return target


def _fetch_messy(target: Path, root: str) -> Path:
    """Keep the labelled columns of each original. A run that fails leaves its work to the next."""
    tables, partial = target / "tables", target / "incomplete"
    if tables.is_dir():
        return target
    partial.mkdir(parents=True, exist_ok=True)
    kinds: dict[str, dict[str, Kind | None]] = defaultdict(dict)
    for label in real.read_labels(real.MESSY_LABELS):
        kinds[label.table_name].update(zip(label.columns, label.kinds, strict=True))
    for source in progress(pd.read_csv(real.MESSY_SOURCES).to_dict("records"), "Downloading"):
        kept, original = partial / Path(source["table"]).name, partial / "original"
        if kept.exists():
            continue
        url = f"{root.rstrip('/')}/" + quote("{repository}/{commit}/{path}".format_map(source))
        _download(url, original, "Try again: the tables so far are kept.", shown=False)
        if hash_file(original) != source["sha256"]:
            raise InputError(f"{url} is not the file that was labelled: its SHA-256 differs.")
        separator = source["separator"].replace("tab", "\t")
        frame = pd.read_csv(original, sep=separator, encoding_errors="replace", low_memory=False)
        frame = frame.rename(columns=str.strip)[list(kinds[kept.name])]
        for name, kind in kinds[kept.name].items():
            if kind == Kind.NUMERIC:
                frame[name] = pd.to_numeric(frame[name], errors="coerce")
        write_text(kept, frame.to_csv(index=False))
        original.unlink()
    partial.rename(tables)
    return target


class _LimitedFile(io.BufferedWriter):
    """Stops a download that grows too large or takes too long."""

    def __init__(self, path: Path) -> None:
        super().__init__(io.FileIO(path, "w"))
        self._deadline = time.monotonic() + TOTAL_SECONDS

    def write(self, block: Any) -> int:
        _check_size(self.tell() + len(block))
        if time.monotonic() > self._deadline:
            raise TimeoutError(f"not done after {TOTAL_SECONDS:.0f} seconds")
        return super().write(block)


def _download(url: str, archive: Path, advice: str, shown: bool = True) -> None:
    def check_announced(response: Any, **_: Any) -> None:
        _check_size(int(response.headers.get("content-length", 0)))

    download = pooch.HTTPDownloader(
        progressbar=shown, timeout=SILENCE_SECONDS, hooks={"response": check_announced}
    )
    with _LimitedFile(archive) as file:
        try:
            download(url, file, None)
        except (OSError, ValueError) as error:
            raise InputError(f"Could not download {url}: {error}. {advice}") from None


def _check_size(size: int) -> None:
    if size > MAX_DOWNLOAD_BYTES:
        raise ValueError(f"it is larger than the limit of {MAX_DOWNLOAD_BYTES / 1e6:g} MB")


def _unpack(archive: Path, folder: Path, url: str) -> None:
    """Take only the benchmark's own files, by base name, so that no member chooses its place."""
    folder.mkdir()
    try:
        with zipfile.ZipFile(archive) as zipped:
            members = {PurePosixPath(member.filename).name: member for member in zipped.infolist()}
            wanted = {name: member for name, member in members.items() if _WANTED.fullmatch(name)}
            if sum(member.file_size for member in wanted.values()) > MAX_UNPACKED_BYTES:
                raise InputError(
                    f"{url} unpacks to more than the limit of {MAX_UNPACKED_BYTES / 1e6:g} MB. "
                    "Check the address."
                )
            for name, member in wanted.items():
                with zipped.open(member) as source, (folder / name).open("wb") as copy:
                    shutil.copyfileobj(source, copy)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(
            f"{url} is no readable zip archive ({error}). Check the address."
        ) from None


def _problem(folder: Path) -> str | None:
    if not (folder / "pairmeta.txt").is_file():
        return "It has no pairmeta.txt."
    try:
        pairs = read_labelled(folder).pairs
    except InputError as error:
        problem: str | None = str(error)
    else:
        problem = next((pair.problem for pair in pairs if pair.problem), None)
    return problem and problem.replace(str(folder), folder.name)
