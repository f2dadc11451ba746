"""Times the program on two file jobs beside polars and laspy, and checks that the answers agree.

python3 compare_files.py PROGRAM lone-star.copc.laz

The program's time includes starting it. The peers run warm, inside this process.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import laspy
import numpy as np
import polars as pl
from make_points import make_points

LINES = 5_000_000
CELL_SIZE = 0.1
ROUNDS = 11


def race(job: str, peer: str, ours: Callable[[], object], theirs: Callable[[], object]) -> None:
    """Takes turns, so that a busy machine slows both alike."""
    times: list[list[float]] = [[], []]
    for _ in range(ROUNDS):
        for run, seconds in zip((ours, theirs), times, strict=True):
            start = time.perf_counter()
            run()
            seconds.append(time.perf_counter() - start)
    for name, pick in (("median", statistics.median), ("best", min)):
        our, their = (pick(seconds) for seconds in times)
        print(f"{job}, {name}: pointmill {our:.3f} s, {peer} {their:.3f} s, {their / our:.2f}x")


def pointmill(*arguments: object) -> Any:
    command = [sys.argv[1], *map(str, arguments), "--backend=cpu", "--json"]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)


def read_text(folder: Path) -> None:
    path = folder / "points.xyz"
    make_points(str(path), LINES)

    def with_polars() -> pl.DataFrame:
        schema = dict.fromkeys("xyz", pl.Float64)
        return pl.read_csv(path, separator=" ", has_header=False, schema=schema, quote_char=None)

    info, frame = pointmill("info", path), with_polars()
    assert (info["points"], tuple(info["max"])) == (len(frame), frame.max().row(0))
    race("read xyz", f"polars {pl.__version__}", lambda: pointmill("info", path), with_polars)


def thin_laz(folder: Path, source: Path) -> None:
    ours, theirs = folder / "ours.laz", folder / "theirs.laz"

    def with_pointmill() -> None:
        pointmill("sample", source, "-o", ours, "--cell-size", CELL_SIZE)

    def with_laspy() -> None:
        las = laspy.read(source, laz_backend=laspy.LazBackend.LazrsParallel)
        steps = np.array([las.x, las.y, las.z]) / CELL_SIZE
        cells = np.floor(steps)
        scores = (((steps - cells - 0.5) * CELL_SIZE) ** 2).sum(axis=0).astype(np.float32)
        cells = (cells - cells.min(axis=1, keepdims=True)).astype(np.int64)
        keys = np.ravel_multi_index(tuple(cells), cells.max(axis=1) + 1)
        order = np.argsort(keys)
        ranks = scores.view(np.int32).astype(np.int64) << 32 | np.arange(len(keys))
        starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        las.points = las.points[np.sort(np.minimum.reduceat(ranks[order], starts) & 0xFFFFFFFF)]
        las.vlrs = [record for record in las.vlrs if record.user_id != "copc"]
        las.evlrs.clear()
        las.write(theirs, laz_backend=laspy.LazBackend.LazrsParallel)

    race("thin LAZ", f"laspy {laspy.__version__}", with_pointmill, with_laspy)
    assert laspy.read(ours).points.array.tobytes() == laspy.read(theirs).points.array.tobytes()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        read_text(Path(scratch))
        thin_laz(Path(scratch), Path(sys.argv[2]))
