"""Writing that leaves either the whole result or none of it, and content hashes."""

import errno
import glob
import hashlib
import json
import os
import re
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from rcc.errors import InputError

PICTURES = (".png", ".svg", ".pdf")


@contextmanager
def staged_folder(folder: Path) -> Iterator[Path]:
    """Yield an empty folder that replaces `folder` once the block succeeds."""
    with _staging(folder) as staging:
        staging.mkdir()
        yield staging
        _swap(staging, folder)


def check_writable(path: Path, suffixes: Sequence[str] = ()) -> None:
    """Refuse, before any work is done, a path at which no file of those forms can be written."""
    if suffixes and path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: end the name in {', '.join(suffixes[:-1])} or {suffixes[-1]}.")
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file.")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"Cannot write {path}: {folder} is not a folder that you may write in.")


@contextmanager
def staged_file(path: Path) -> Iterator[Path]:
    """Yield the path of a file that replaces `path` once the block succeeds."""
    with _staging(path) as staging:
        yield staging
        staging.replace(path)


def write_bytes(path: Path, data: bytes) -> None:
    with staged_file(path) as staging:
        staging.write_bytes(data)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2, allow_nan=False) + "\n")


def keep_out_of_git(folder: Path, but: Sequence[str] = ()) -> None:
    if not (path := folder / ".gitignore").exists():
        write_text(path, "# It holds users' data.\n*\n" + "".join(f"!{name}\n" for name in but))


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def hash_file(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def hash_path(path: Path) -> str:
    """Hash a file, or all the files under a folder."""
    files = sorted(file for file in path.rglob("*") if file.is_file()) if path.is_dir() else [path]
    return hash_value([hash_file(file) for file in files])


def hash_value(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


@contextmanager
def _staging(target: Path) -> Iterator[Path]:
    """Yield a path beside `target` for this writer alone. Its lock shows that the writer lives."""
    from filelock import FileLock

    target.parent.mkdir(parents=True, exist_ok=True)
    _clear_dead_writers(target)
    staging = target.with_name(f".{target.name}.{secrets.token_hex(4)}.partial")
    try:
        with FileLock(_companion(staging, "lock")):
            try:
                yield staging
            finally:
                _clear(staging, target)
    finally:
        _remove(_companion(staging, "lock"))


def _swap(staging: Path, folder: Path) -> None:
    """The old folder steps aside, and is deleted only once a new one stands in its place."""
    old = _companion(staging, "old")
    while True:
        if folder.is_dir():
            _remove(old)
            with suppress(FileNotFoundError):
                folder.rename(old)
        if _took_place(staging, folder):
            return


def _took_place(source: Path, folder: Path) -> bool:
    """Rename a folder, unless another writer has just put its own there."""
    try:
        source.rename(folder)
    except OSError as error:
        if error.errno not in (errno.ENOTEMPTY, errno.EEXIST) or folder.is_file():
            raise
        return False
    return True


def _clear_dead_writers(target: Path) -> None:
    from filelock import FileLock

    # Earlier releases staged under a name with no token.
    pattern = re.compile(rf"(\.{re.escape(target.name)}(\.[0-9a-f]{{8}})?)(\.old|\.lock)?\.partial")
    for path in list(target.parent.glob(f".{glob.escape(target.name)}.*partial")):
        if found := pattern.fullmatch(path.name):
            staging = target.with_name(f"{found[1]}.partial")
            # A lock that is held raises a TimeoutError, which is an OSError.
            with suppress(OSError), FileLock(_companion(staging, "lock"), timeout=0):
                _clear(staging, target)
                _remove(_companion(staging, "lock"))


def _clear(staging: Path, target: Path) -> None:
    """Remove a writer's files, first putting back an old folder that nothing has replaced."""
    old = _companion(staging, "old")
    if old.exists() and not target.exists():
        _took_place(old, target)
    _remove(old)
    _remove(staging)


def _companion(staging: Path, role: str) -> Path:
    return staging.with_suffix(f".{role}.partial")


def _remove(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()
