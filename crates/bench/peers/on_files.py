"""The peers of the pointmill program. Its times include starting it; theirs leave Python's out."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from contest import Contest, Peer, expect_equal, median_ms
from ours import output_of

LINES = 5_000_000
CELL_SIZE = 0.1


def read_xyz(program: Path, folder: Path) -> Contest:
    import polars

    path = folder / "points.xyz"
    points = polars.DataFrame(np.random.default_rng(0).uniform(-100, 100, (LINES, 3)))
    points.write_csv(path, include_header=False, separator=" ", float_precision=6)
    schema = dict.fromkeys("xyz", polars.Float64)

    def ours() -> Any:
        return json.loads(output_of(program, "info", path, "--json"))

    def run() -> Any:
        return polars.read_csv(
            path, has_header=False, separator=" ", schema=schema, quote_char=None
        )

    def check(table: Any) -> None:
        theirs = {"points": len(table), "min": table.min().row(0), "max": table.max().row(0)}
        summary = ours()
        for name, value in theirs.items():
            expect_equal(name, np.array(value), summary[name])

    peer = Peer("polars", polars.__version__, run, check)
    return Contest("read-xyz-5m", lambda runs: median_ms(ours, runs), [peer])


def thin_laz(program: Path, folder: Path) -> Contest:
    import laspy

    source = Path(os.environ["POINTMILL_DATA"]) / "lidar" / "lone-star.copc.laz"
    our_file, their_file = folder / "ours.laz", folder / "theirs.laz"

    def ours() -> None:
        flags = ["--cell-size", str(CELL_SIZE), "--backend", "cpu", "--json"]
        output_of(program, "sample", source, "--output", our_file, *flags)

    def run() -> None:
        survey = laspy.read(source, laz_backend=laspy.LazBackend.LazrsParallel)
        keys, scores = np.zeros(len(survey), np.int64), np.zeros(len(survey))
        for axis in survey.x, survey.y, survey.z:
            scaled = np.asarray(axis) / CELL_SIZE
            cells = np.floor(scaled)
            scores += np.square((scaled - cells - 0.5) * CELL_SIZE)
            keys = keys << 20 | (cells - cells.min()).astype(np.int64)
        occupied, places = np.unique(keys, return_inverse=True)
        bids = scores.astype(np.float32).view(np.int32).astype(np.int64) << 32
        table = np.full(len(occupied), np.iinfo(np.int64).max)
        np.minimum.at(table, places, bids | np.arange(len(survey)))
        # laspy cannot write the index of a COPC file.
        for records in survey.header.vlrs, survey.header.evlrs:
            records[:] = [record for record in records if record.user_id != "copc"]
        thinned = laspy.LasData(survey.header, survey.points[np.sort(table.astype(np.int32))])
        thinned.write(their_file, laz_backend=laspy.LazBackend.LazrsParallel)

    def check(_: None) -> None:
        ours()
        expect_equal("records", *(laspy.read(path).points.array for path in (their_file, our_file)))

    peer = Peer("laspy + NumPy", laspy.__version__, run, check)
    return Contest("thin-laz", lambda runs: median_ms(ours, runs), [peer])


CONTESTS = {"read-xyz-5m": read_xyz, "thin-laz": thin_laz}
MUST_RATIOS = {"read-xyz-5m": 1.5, "thin-laz": 1.3}
