"""Runs pointmill and its peers on the same inputs, and brings docs/performance.md up to date."""

import argparse
import json
import sys
import tempfile
import traceback
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import on_cpu
import on_files
import on_gpu
import page
from contest import Contest, hold
from ours import Bench, build
from results import RESULTS

Measurement = Callable[[], dict[str, Any]]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="peers", description=__doc__)
    parser.add_argument("side", choices=["cpu", "gpu", "page"], help="page only rewrites the docs")
    parser.add_argument("--only", type=lambda text: text.split(","), help="these workloads")
    parser.add_argument("--runs", type=int, default=9, help="timed calls of one median")
    parser.add_argument("--rounds", type=int, default=1, help="medians, of which the best counts")
    parser.add_argument("--bench", type=Path, help="pointmill-bench, if it is built already")
    parser.add_argument("--program", type=Path, help="pointmill, if it is built already")
    parser.add_argument("--commit", help="the commit to record")
    parser.add_argument("-o", "--output", type=Path, help="write here, and leave the docs alone")
    return parser.parse_args()


def against_reference(bench: Bench, name: str, runs: int, rounds: int) -> dict[str, Any]:
    def reference_ms() -> float:
        return float(bench.report("reference", name, runs)["workloads"][name]["reference_ms"])

    turns = [(bench.time(name, runs), reference_ms()) for _ in range(rounds)]
    ours, theirs = map(min, zip(*turns, strict=True))
    return {"ours_ms": ours, "peers": {"pointmill's serial reference": {"ms": theirs}}}


def measurements(arguments: argparse.Namespace, bench: Bench) -> dict[str, Measurement]:
    runs, rounds = arguments.runs, arguments.rounds

    def held(make: Callable[[], Contest]) -> Measurement:
        return lambda: hold(make(), runs, rounds)

    @cache
    def program() -> Path:
        return arguments.program or build("pointmill-cli", "pointmill")

    def on_a_file(name: str) -> Contest:
        return on_files.CONTESTS[name](program(), bench.folder)

    peers = on_gpu.PEERS if arguments.side == "gpu" else on_cpu.PEERS
    all_of_them = {name: held(partial(bench.contest, name, peers[name])) for name in peers}
    if arguments.side == "cpu":
        name = "rasterize-1m"
        all_of_them[name] = partial(against_reference, bench, name, runs, rounds)
        all_of_them |= {name: held(partial(on_a_file, name)) for name in on_files.CONTESTS}
    return all_of_them


def compare(arguments: argparse.Namespace, folder: Path) -> bool:
    """Whether every workload ran and agreed."""
    program = arguments.bench or build("pointmill-bench", "pointmill-bench", "--features=reference")
    bench = Bench(program, "cuda" if arguments.side == "gpu" else "cpu", folder)
    known = measurements(arguments, bench)
    names = arguments.only or list(known)
    if unknown := set(names) - set(known):
        sys.exit(f"no peer runs {', '.join(unknown)}; the workloads are {', '.join(known)}")
    path = arguments.output or RESULTS / f"peers-{arguments.side}.json"
    workloads: dict[str, Any] = {}
    results = {"device": bench.device(), "commit": arguments.commit, "workloads": workloads}
    if arguments.only and path.exists():
        earlier = json.loads(path.read_text())
        if all(earlier[key] == results[key] for key in ("device", "commit")):
            workloads |= earlier["workloads"]
    failed = []
    for name in names:
        try:
            figures = known[name]()
        except Exception:
            # A peer that is missing or wrong must not stop the rest.
            print(f"{name} FAILED: {traceback.format_exc()}", flush=True)
            failed.append(name)
            continue
        workloads[figures.pop("name", name)] = figures
        path.write_text(json.dumps(results, indent=2) + "\n")
        ours = figures["ours_ms"]
        for peer, theirs in figures["peers"].items():
            times = f"ours {ours:9.3f} ms  theirs {theirs['ms']:9.3f} ms"
            print(f"{name:<22} {times} {theirs['ms'] / ours:6.1f}x  {peer}", flush=True)
    return not failed


def main() -> int:
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory() as folder:
        succeeded = arguments.side == "page" or compare(arguments, Path(folder))
    if not arguments.output:
        page.rewrite()
    return 0 if succeeded else 1


if __name__ == "__main__":
    sys.exit(main())
