"""Keeping one point of each grid cell."""

from dataclasses import dataclass
from typing import Generic

from pointmill import _native
from pointmill._elements import REAL
from pointmill._results import Origin, Result
from pointmill._route import Route
from pointmill._types import Array, Counts, Kind, PerAxis, Range, Rule, Splits


@dataclass(frozen=True, eq=False)
class Samples(Result, Generic[Array]):
    """One point of each of V occupied cells, sorted by cloud and cell, the first axis fastest."""

    indices: Array
    """int32 [V]: the kept points."""
    batch_splits: Array
    """int64 [B + 1]: where each cloud's kept points start."""
    coords: Array | None
    """int32 [V, D], on request: their cells."""
    counts: Array | None
    """int32 [V], on request: how many points each of those cells had."""
    point_to_cell: Array | None
    """int32 [N], on request: the position of each point's cell in ``indices``, or -1."""
    dense_table: Array | None
    """int32 [B, nz, ny, nx], on request: the kept point of every cell of the range, or -1."""


def sample(
    points: Kind,
    cell_size: PerAxis | None = None,
    rule: Rule = "center",
    *,
    column: int = 2,
    seed: int = 0,
    origin: PerAxis | None = None,
    range: Range | None = None,
    cell_counts: Counts | None = None,
    dimensions: int | None = None,
    batch_splits: Splits | None = None,
    coords: bool = False,
    counts: bool = False,
    point_to_cell: bool = False,
    dense_table: bool = False,
    backend: str | None = None,
) -> Samples[Kind]:
    """Keep one of ``points`` [N, F] in each occupied cell: ``points[sample(points, 0.1).indices]``.

    ``rule`` keeps the point nearest the cell's ``"center"`` or its low ``"corner"``, the
    ``"first"``, the ``"lowest"`` or ``"highest"`` in ``column``, or a ``"random"`` one that depends
    only on ``seed`` and the coordinates. Ties go to the lowest index.

    The grid and batch arguments are those of :func:`voxelize`. ``coords``, ``counts``,
    ``point_to_cell`` and ``dense_table`` ask for those arrays of :class:`Samples`.
    """
    route = Route(points, backend)
    grid = cell_size, origin, range, cell_counts, dimensions
    taken, wanted = route.take("points", points, REAL), (coords, counts, point_to_cell, dense_table)
    arrays, record = _native.sample(
        route.engine, taken, grid, batch_splits, rule, column, seed, *wanted
    )
    return Samples(Origin(route, record), *route.give(arrays))
