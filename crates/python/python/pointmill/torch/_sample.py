"""Keeping one point of each grid cell."""

from typing import Any

import torch
from torch import Tensor

import pointmill
from pointmill import Samples
from pointmill._types import Counts, PerAxis, Range, Rule, Splits
from pointmill.torch import _fakes
from pointmill.torch._fakes import int32, unknown
from pointmill.torch._operator import Operator, plain
from pointmill.torch._tensors import expect_tensors
from pointmill.torch._voxelize import GRID, fake_coords


def sample(
    points: Tensor,
    cell_size: PerAxis | None = None,
    rule: Rule = "center",
    *,
    column: int = 2,
    seed: int | None = 0,
    origin: PerAxis | None = None,
    range: Range | None = None,
    cell_counts: Counts | None = None,
    dimensions: int | None = None,
    batch_splits: Splits | None = None,
    batch: Splits | None = None,
    coords: bool = False,
    batch_column: bool = False,
    counts: bool = False,
    point_to_cell: bool = False,
    dense_table: bool = False,
    backend: str | None = None,
) -> Samples[Tensor]:
    """As :func:`pointmill.sample`. With ``seed=None``, PyTorch's generator draws the seed."""
    expect_tensors(points=points)
    drawn = torch.randint(2**62, (), device="cpu") if seed is None else seed
    grid = points, cell_size, origin, range, cell_counts, dimensions, batch_splits, batch
    wanted = coords, batch_column, counts, point_to_cell, dense_table
    return Samples(**_SAMPLE(*grid, rule, column, drawn, *wanted, backend))


def _fake(call: Any) -> list[Tensor | None]:
    points, cells, splits = call.points, unknown(), _fakes.batch_splits(call)
    sides = [unknown() for _ in range(_fakes.dimensions(call) if call.dense_table else 0)]
    return [
        int32(points, cells),
        splits,
        fake_coords(call, cells) if call.coords or call.batch_column else None,
        int32(points, cells) if call.counts else None,
        int32(points, _fakes.rows(points)) if call.point_to_cell else None,
        int32(points, splits.shape[0] - 1, *sides) if call.dense_table else None,
    ]


_SAMPLE = Operator(
    "sample",
    f"{GRID}, str rule, int column, Tensor seed, bool coords, bool batch_column, bool counts, "
    "bool point_to_cell, bool dense_table, str? backend",
    "indices batch_splits coords? counts? point_to_cell? dense_table? _dropped",
    plain(pointmill.sample),
    _fake,
)
