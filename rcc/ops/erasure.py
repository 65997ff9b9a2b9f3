"""Erases captured pairs, and words the steps that remove what was made from them."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from rcc.catalog import DEFAULT_TASK
from rcc.data.collections.custody import Erased, erase
from rcc.data.collections.snapshots import SNAPSHOTS, pointer_of
from rcc.diagnostics import collected
from rcc.errors import InputError
from rcc.models.overlap import record_path, trained_on
from rcc.ops.paths import MODELS, PARAMS
from rcc.ops.workspace import root_if_any
from rcc.support.settings import read_yaml


def erase_with_steps(folder: Path, ids: Sequence[str]) -> list[str]:
    root = root_if_any()
    erased = erase(folder, ids, [(root or Path()) / SNAPSHOTS])
    lines = [f"Pairs erased: {len(erased.pairs):,}."]
    if erased.copies:
        lines.append(f"The same values were sent as: {', '.join(erased.copies)}. Erase those too.")
    if erased.snapshots:
        lines += _snapshot_steps(erased.snapshots, root)
    if root:
        try:
            lines += _version_steps(erased, root)
        except InputError as error:
            lines.append(f"The versions could not be searched: {error}")
    searched = "the capture's snapshots and this workspace" if root else "the capture's snapshots"
    return [
        *lines,
        f"Only {searched} were searched." + " No workspace is here." * (root is None),
        "Delete the same files in each clone, and any model that `train` made from this capture.",
        "If you train on a copy of the capture, erase there too, from the workspace's folder.",
    ]


def _snapshot_steps(snapshots: list[Path], root: Path | None) -> list[str]:
    files, notes = [], []
    settings = (root / PARAMS).read_text() if root else ""
    for snapshot in snapshots:
        files.append(snapshot)
        if snapshot.name in settings:
            notes.append(
                f"{PARAMS} names {snapshot.name}. Name the capture or a new snapshot there."
            )
        if not (pointer := pointer_of(snapshot)).exists():
            continue
        files.append(pointer)
        (output,) = read_yaml(pointer)["outs"]
        if output.get("cache", True):
            stored = Path("files/md5", output["md5"][:2], output["md5"][2:])
            if (cached := snapshot.parents[1] / ".dvc/cache" / stored).exists():
                files.append(cached)
            notes.append(
                f"{snapshot.name} may have been pushed. Delete {stored} from each DVC remote."
            )
    return ["Snapshots still hold the values. To delete them:", _removal(files), *notes]


def _version_steps(erased: Erased, root: Path) -> list[str]:
    from rcc.ops.registry.versions import Registry, snapshots_of, uri_of

    registry, names = Registry.open(root), {snapshot.name for snapshot in erased.snapshots}
    found = []
    for version in registry.versions(registry.name_of(DEFAULT_TASK)):
        # By its record too, since its snapshot may be gone.
        with collected():
            if names.intersection(snapshots_of(version)) or (
                trained_on(registry.load(uri_of(version)), erased.pairs).any()
            ):
                found.append(version)
    if not found:
        return []
    records = [record_path(root / MODELS, registry.checksum(version) or "") for version in found]
    lines = [
        f"Versions made from the values, which hold no rows: {', '.join(map(uri_of, found))}.",
        "Replace them with `dvc repro` and `rcc-causal promote`. Delete them in `rcc-causal ui`.",
    ]
    if records := [path for path in records if path.exists()]:
        lines += ["Then delete their fingerprints:", _removal(records)]
    return lines


def _removal(paths: list[Path]) -> str:
    return f"  rm -f {shlex.join(map(os.path.relpath, paths))}"
