"""Writes a text file of uniform points in the unit cube: the same file on any machine.

python3 make_points.py FILE COUNT
"""

import os
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

DECIMALS = 6
LINE_BYTES = 3 * (DECIMALS + 3)
BLOCK_LINES = 1_000_000


def write_block(path: str, count: int, first: int) -> None:
    lines = min(BLOCK_LINES, count - first)
    text = np.random.default_rng(first).integers(
        ord("0"), ord("9"), (lines, 3, DECIMALS + 3), np.uint8, endpoint=True
    )
    text[:, :, :2] = list(b"0.")
    text[:, :, -1] = list(b"  \n")
    with open(path, "r+b") as file:
        file.seek(first * LINE_BYTES)
        file.write(text.data)


def make_points(path: str, count: int) -> None:
    with open(path, "wb") as file:
        with ProcessPoolExecutor() as pool:
            list(pool.map(partial(write_block, path, count), range(0, count, BLOCK_LINES)))
        # Otherwise the disk would still be busy with this file while the next is timed.
        os.fsync(file.fileno())


if __name__ == "__main__":
    make_points(sys.argv[1], int(sys.argv[2]))
