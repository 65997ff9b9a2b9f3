"""The cost of simulating and embedding ten times the corpus: `python -m benchmarks.scale`."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from ruamel.yaml import YAML

from rcc.ops.pipeline.scaffold import create_workspace

LEARNER = "hybrid"


def run_stage(folder: Path, *arguments: str) -> tuple[float, int]:
    """Return the seconds, and the most bytes that the stage and its workers held together."""
    started, peak = time.perf_counter(), 0
    stage = psutil.Popen(
        [sys.executable, "-m", f"pipelines.{arguments[0]}", *arguments[1:]], cwd=folder
    )
    while stage.poll() is None:
        with suppress(psutil.Error):
            peak = max(
                peak, sum(p.memory_info().rss for p in [stage, *stage.children(recursive=True)])
            )
        time.sleep(0.2)
    if stage.returncode:
        raise subprocess.CalledProcessError(stage.returncode, stage.args)
    return time.perf_counter() - started, peak


def measure(times: int) -> tuple[float, int]:
    with tempfile.TemporaryDirectory() as scratch:
        folder, yaml = Path(scratch), YAML()
        create_workspace(folder)
        params = yaml.load(folder / "params.yaml")
        sizes = params["simulate"]["pairs"]
        sizes.update({split: times * size for split, size in sizes.items()})
        yaml.dump(params, folder / "params.yaml")
        for stage in ("transduce", "ingest"):
            run_stage(folder, stage)
        (simulating, embedding), peaks = zip(
            run_stage(folder, "simulate"), run_stage(folder, "embed", LEARNER), strict=True
        )
        corpus, features = (
            sum(f.stat().st_size for f in (folder / "data" / n).rglob("*")) / 1e9
            for n in ("corpus", "embeddings")
        )
    print(f"{sum(sizes.values()):,} pairs: simulate {simulating:.0f} s, embed {embedding:.0f} s")
    print(f"  peak {max(peaks) / 1e6:.0f} MB; on disk {corpus:.2f} + {features:.2f} GB")
    return simulating + embedding, int(max(peaks))


def main() -> int:
    (seconds, memory), (large_seconds, large_memory) = measure(1), measure(10)
    print(f"time × {large_seconds / seconds:.1f}, memory × {large_memory / memory:.2f}")
    return int(large_seconds > 12 * seconds or large_memory > 1.5 * memory)


if __name__ == "__main__":
    sys.exit(main())
