"""Check a registered version's files and frequencies, and show what rebuilds it."""

import argparse
from dataclasses import asdict

from rcc.cli import flags
from rcc.cli.output import print_json, print_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", default="models:/rcc@champion", help="default: %(default)s")
    flags.add_json(parser)


def run(options: argparse.Namespace) -> int:
    from rcc.ops.registry.verification import lineage, verify
    from rcc.ops.registry.versions import Registry

    registry = Registry.open()
    version = registry.resolve(options.model)
    checks, origin = verify(registry, version), lineage(registry, version)
    name = f"models:/{version.name}/{version.version}"
    if options.json:
        print_json(
            {"model": name, "checks": [asdict(check) for check in checks], "lineage": origin}
        )
    else:
        print_table(
            ["", name, "found"],
            [["pass" if c.passed else "FAIL", c.name, c.detail] for c in checks],
        )
        print(
            f"\nCommit {origin['git_commit']}" + ", with uncommitted changes" * origin["git_dirty"]
        )
        print(f"Its params.yaml, dvc.yaml and dvc.lock: {origin['files']}\n")
        print_table(["DVC output", "md5"], sorted(origin["dvc_hashes"].items()))
    return int(not all(check.passed for check in checks))
