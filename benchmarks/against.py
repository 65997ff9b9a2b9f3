"""How much faster this checkout is than a commit: `python -m benchmarks.against COMMIT`.

Each side is built into a wheel and installed in an environment of its own, which borrows the
dependencies of this one. The sides take turns. A figure is the median CPU time of the rounds.

first     the first `predict` after an install
predict   a warm `predict` on a 1,000-row file
verdicts  a verdict in a batch, and a single `rcc.infer`, on one thread
server    `serve` with default flags and 8 clients; its rate is by the clock, so keep cores free
capture   the same with --capture, and also with the commit's model on both sides
repro     a `dvc repro` with nothing to do, after training the `quick` preset
"""

import argparse
import io
import json
import os
import resource
import shutil
import site
import subprocess
import sys
import tarfile
import tempfile
import time
import venv
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from benchmarks.answers import thousand_row_pairs
from benchmarks.load import compare
from rcc.support.environment import own_environment
from rcc.support.files import hash_file, hash_value, read_json, write_json

ROOT = Path(__file__).parents[1]
UV = (sys.executable, "-m", "uv", "--quiet")
# How many times faster than the other commit each measurement aims to be.
TARGETS = {"first": 3, "predict": 2, "batch": 1.5, "single": 2.5, "server": 2.5, "repro": 2}
# The size of the timed batch.
PAIRS = 200
# These would hand a side the checkout's code, or settings that a new user does not have.
_UNSET = ("PYTHON", "RCC_", "NUMBA_", "OMP_", "OPENBLAS_", "MKL_", "MLFLOW_TRACKING_URI")
_ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA")}
# Each side runs this with its own library. A pass is short, so the quickest of five counts.
_TIME_VERDICTS = """
import json, sys, time
import numpy as np
import rcc

def seconds_a_pair(answer, pairs):
    passes = []
    for _ in range(5):
        started = time.process_time()
        answer(pairs)
        passes.append(time.process_time() - started)
    return min(passes) / len(pairs)

ways = {"batch": rcc.infer_all, "single": lambda pairs: [rcc.infer(x, y) for x, y in pairs]}
print(json.dumps([
    [way, kind, seconds_a_pair(answer, [(x, y) for x, y in pairs])]
    for way, answer in ways.items()
    for kind, pairs in np.load(sys.argv[1]).items()
]))
"""


@dataclass(frozen=True)
class Side:
    name: str
    folder: Path

    @property
    def environment(self) -> Path:
        return self.folder / "env"

    def run(self, *command: object, cwd: Path | None = None, **variables: str) -> str:
        path = os.pathsep.join([str(self.environment / "bin"), os.environ["PATH"]])
        return run(*command, cwd=cwd or self.folder, PATH=path, **variables)

    def serve(self, model_of: "Side") -> list[str]:
        # The package of the bundled models has been renamed.
        model = next(packages(model_of.environment).glob("rcc/*/bundled/hybrid"))
        return [str(self.environment / "bin/rcc-causal"), "serve", "--model", str(model)]

    def prepare(self, version: str, write_source: Callable[[Path], None]) -> None:
        """Build and install this version of the code, unless the folder has it already."""
        record = self.folder / "build.json"
        is_kept = record.exists() and read_json(record)["version"] == version
        if not is_kept:
            record.unlink(missing_ok=True)
            for part in ("source", "wheel", "env"):
                shutil.rmtree(self.folder / part, ignore_errors=True)
            write_source(source := self.folder / "source")
            started, wheel = time.perf_counter(), self.folder / "wheel"
            build = ("build", "--wheel", "--no-build-isolation", "--python", sys.executable)
            cpu = cpu_seconds(lambda: run(*UV, *build, "-o", wheel, source))
            clock = time.perf_counter() - started
            self.install(self.environment)
            write_json(record, {"version": version, "cpu": cpu, "clock": clock})
        built = read_json(record)
        print(
            f"The wheel of {self.name}: built {'earlier ' * is_kept}in {built['clock']:.0f} s, "
            f"with {built['cpu']:.0f} s of CPU",
            flush=True,
        )

    def install(self, environment: Path) -> None:
        venv.create(environment, symlinks=True)
        wheel = next((self.folder / "wheel").glob("*.whl"))
        # As pip does it: the files are copied and compiled to bytecode.
        options = ("--no-deps", "--no-cache", "--compile-bytecode", "--python", environment)
        run(*UV, "pip", "install", *options, wheel)
        (packages(environment) / "dependencies.pth").write_text(site.getsitepackages()[0])


def packages(environment: Path) -> Path:
    return next(environment.glob("lib/*/site-packages"))


def run(*command: object, cwd: Path = ROOT, **variables: str) -> str:
    words = list(map(str, command))
    done = subprocess.run(
        words, cwd=cwd, env=os.environ | variables, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(f"{' '.join(words)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def cpu_seconds(work: Callable[[], object]) -> float:
    """Return the CPU time of the processes that `work` starts and waits for, and of theirs."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    work()
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def in_turns(sides: Sequence[Side], measure: Callable[[Side], Any], rounds: int) -> list[list[Any]]:
    """Return each side's measurements. The side that goes first changes with every round."""
    found: dict[Side, list[Any]] = {side: [] for side in sides}
    for number in range(rounds):
        for side in sides[:: (-1) ** number]:
            found[side].append(measure(side))
    return list(found.values())


def report(what: str, target: float, seconds: Sequence[Sequence[float]]) -> bool:
    old, new = map(median, seconds)
    scale, unit = (1, "s") if old >= 0.1 else (1000, "ms")
    ratios = [before / after for before, after in zip(*seconds, strict=True)]
    print(
        f"{what}: from {scale * old:.2f} to {scale * new:.2f} {unit}, {old / new:.2f} times faster "
        f"(rounds {min(ratios):.2f} to {max(ratios):.2f}; target {target:g})",
        flush=True,
    )
    return old / new >= target


def plain_pairs(count: int) -> np.ndarray:
    """Return continuous pairs with no ties, of shape (count, 2, 1000)."""
    rng = np.random.default_rng(0)
    x, noise = rng.standard_normal((2, count, 1000))
    linear, square, wave = rng.standard_normal((3, count, 1))
    return np.stack([x, linear * x + square * x**2 + wave * np.sin(2 * x) + noise], axis=1)


def pair_file(scratch: Path) -> Path:
    path = scratch / "pair.csv"
    np.savetxt(path, plain_pairs(1)[0].T, "%.5f", ",", header="a,b", comments="")
    return path


def first(sides: list[Side], scratch: Path, rounds: int) -> bool:
    path = pair_file(scratch)

    def measure(side: Side) -> float:
        side.install(fresh := Path(tempfile.mkdtemp(dir=scratch)))
        return cpu_seconds(lambda: run(fresh / "bin/rcc-causal", "predict", path, cwd=scratch))

    seconds = in_turns(sides, measure, min(rounds, 3))
    return report("The first answer after an install", TARGETS["first"], seconds)


def predict(sides: list[Side], scratch: Path, rounds: int) -> bool:
    path = pair_file(scratch)

    def measure(side: Side) -> float:
        return cpu_seconds(lambda: side.run("rcc-causal", "predict", path))

    in_turns(sides, measure, 1)
    return report("A warm predict", TARGETS["predict"], in_turns(sides, measure, rounds))


def verdicts(sides: list[Side], scratch: Path, rounds: int) -> bool:
    wide = np.stack([pair.values.T for pair in thousand_row_pairs(PAIRS)])
    np.savez(path := scratch / "pairs.npz", wide=wide, plain=plain_pairs(PAIRS))

    def measure(side: Side) -> dict[tuple[str, str], float]:
        printed = side.run("python", "-c", _TIME_VERDICTS, path, cwd=scratch, **_ONE_THREAD)
        return {(way, kind): seconds for way, kind, seconds in json.loads(printed)}

    found = in_turns(sides, measure, rounds)
    ways = {"batch": "A verdict in a batch", "single": "A single rcc.infer"}
    kinds = {"wide": "the wide simulator's pairs", "plain": "plain continuous pairs"}
    met = [
        report(
            f"{ways[way]}, on {kinds[kind]}",
            TARGETS[way],
            [[one[way, kind] for one in side] for side in found],
        )
        for way, kind in found[0][0]
    ]
    return all(met)


def server(sides: list[Side], scratch: Path, rounds: int) -> bool:
    old, new = compare({side.name: side.serve(side) for side in sides}, 3 * rounds).values()
    print(
        f"The server: {new.rate / old.rate:.2f} times the requests (target {TARGETS['server']:g}), "
        f"with {old.cpu / new.cpu:.2f} times less CPU for each",
        flush=True,
    )
    return new.rate >= TARGETS["server"] * old.rate and new.slowest <= old.slowest and not new.lost


def capture(sides: list[Side], scratch: Path, rounds: int) -> bool:
    commands = {side.name: side.serve(side) for side in sides}
    commands[f"{sides[1].name}, with the model of {sides[0].name}"] = sides[1].serve(sides[0])
    for command in commands.values():
        command += ["--capture", tempfile.mkdtemp(dir=scratch)]
    old, new, _ = compare(commands, 3 * rounds).values()
    return new.rate >= old.rate and not new.lost


def repro(sides: list[Side], scratch: Path, rounds: int) -> bool:
    def stages_run(side: Side) -> set[str]:
        printed = side.run("python", "-m", "dvc", "repro", cwd=side.folder / "workspace")
        return {line.split("'")[1] for line in printed.splitlines() if "Running stage" in line}

    def nothing_to_do(side: Side) -> None:
        if extra := stages_run(side) - {"fingerprint", "register"}:
            sys.exit(f"In the workspace of {side.name}, {sorted(extra)} ran again.")

    for side in sides:
        if not (side.folder / "workspace").exists():
            side.run("rcc-causal", "init", "workspace", "--preset", "quick")
        stages_run(side)
    seconds = in_turns(sides, lambda side: cpu_seconds(lambda: nothing_to_do(side)), rounds)
    return report("A dvc repro with nothing to do", TARGETS["repro"], seconds)


def prepare(commit: str, folder: Path) -> list[Side]:
    commit = run("git", "rev-parse", "--verify", f"{commit}^{{commit}}").strip()
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")
    files = [name for name in listed if (ROOT / name).is_file()]

    def write_commit(source: Path) -> None:
        archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
            tar.extractall(source, filter="data")

    # A copy has none of the checkout's built kernels, so its build is timed in full.
    def write_checkout(source: Path) -> None:
        for name in files:
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(ROOT / name, source / name)

    old, new = Side(commit[:7], folder / commit[:7]), Side("this checkout", folder / "checkout")
    old.prepare(commit, write_commit)
    shipped = [name for name in files if not name.startswith(("benchmarks/", "docs/", "tests/"))]
    new.prepare(hash_value({name: hash_file(ROOT / name) for name in shipped}), write_checkout)
    return [old, new]


def main() -> int:
    sections = {one.__name__: one for one in (first, predict, verdicts, server, capture, repro)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("commit", metavar="COMMIT")
    parser.add_argument("--only", nargs="+", choices=sections, default=list(sections))
    parser.add_argument("--rounds", type=int, default=5, help="turns of each side (default: 5)")
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="keep the installs and workspaces, and reuse them"
    )
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1.")
    os.environ.update(own_environment())
    for name in [name for name in os.environ if name.startswith(_UNSET)]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as scratch:
        sides = prepare(options.commit, (options.keep or Path(scratch)).resolve())
        met = [sections[name](sides, Path(scratch), options.rounds) for name in options.only]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
