"""Keeping one point of each grid cell."""

import secrets
from dataclasses import dataclass
from typing import Any, Generic

from pointmill import _native
from pointmill._batches import packed, with_batch_column
from pointmill._elements import REAL, plain_number
from pointmill._results import Result
from pointmill._route import Route
from pointmill._tracing import operation
from pointmill._types import Array, Counts, Kind, PerAxis, Range, Rule, Splits


@dataclass(frozen=True, eq=False)
class Samples(Result, Generic[Array]):
    """One point of each of V occupied cells, sorted by cloud and cell, the first axis fastest.

    Attributes:
        indices: int32 [V]: the kept points.
        batch_splits: int64 [B + 1]: where each cloud's kept points start.
        coords: int32 [V, D], on request: their cells. With ``batch_column``, [V, 1 + D].
        counts: int32 [V], on request: how many points each of those cells had.
        point_to_cell: int32 [N], on request: the position of each point's cell in ``indices``, or
            -1.
        dense_table: int32 [B, nz, ny, nx], on request: the kept point of every cell of the range,
            or -1.
    """

    indices: Array
    batch_splits: Array
    coords: Array | None
    counts: Array | None
    point_to_cell: Array | None
    dense_table: Array | None


@operation
def sample(
    points: Kind,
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
) -> Samples[Kind]:
    """Keep one of ``points`` [N, F] in each occupied cell: ``points[sample(points, 0.1).indices]``.

    ``rule`` keeps the point nearest the cell's ``"center"`` or its low ``"corner"``, the
    ``"first"``, the ``"lowest"`` or ``"highest"`` in ``column``, or a ``"random"`` one that depends
    only on ``seed`` and the coordinates. With ``seed=None`` each call draws its own. Ties go to
    the lowest index.

    The grid and batch arguments are those of :func:`voxelize`. ``coords``, ``counts``,
    ``point_to_cell`` and ``dense_table`` ask for those arrays of :class:`Samples`, and
    ``batch_column`` for ``coords`` that begin with the cloud.
    """
    points, batch_splits = packed(points, batch_splits, batch)
    route = Route(points, backend)
    grid = cell_size, origin, range, cell_counts, dimensions
    taken = route.take("points", points, REAL)
    wanted = coords or batch_column, counts, point_to_cell, dense_table
    arrays, record = _native.sample(
        route.engine, taken, grid, batch_splits, rule, column, seed_or_fresh(seed), *wanted
    )
    indices, splits, cells, sizes, owners, table = route.give(arrays)
    cells = with_batch_column(cells, splits) if batch_column else cells
    return Samples(indices, splits, cells, sizes, owners, table, _dropped=record)


def seed_or_fresh(seed: int | None) -> Any:
    # Forked workers would all draw the same from a generator's state.
    return secrets.randbits(64) if seed is None else plain_number(seed)
