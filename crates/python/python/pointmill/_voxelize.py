"""Grouping points by grid cell."""

from dataclasses import dataclass, field
from typing import Any, Generic

from pointmill import _native
from pointmill._batches import count_clouds, packed, with_batch_column
from pointmill._elements import REAL
from pointmill._results import Result
from pointmill._route import Route
from pointmill._tracing import operation
from pointmill._types import Array, AxisOrder, Counts, Kind, Order, PerAxis, Range, Splits


@dataclass(frozen=True, eq=False)
class Voxels(Result, Generic[Array]):
    """N points of B clouds, of which V voxels keep M.

    Attributes:
        coords: int32 [V, D]: each voxel's cell. With ``batch_column``, [V, 1 + D].
        point_indices: int32 [M]: the kept points, by voxel, ascending within each.
        row_splits: int64 [V + 1]: where each voxel starts in ``point_indices``.
        batch_splits: int64 [B + 1]: where each cloud's voxels start.
        point_to_voxel: int32 [N], on request: the voxel of each point's cell, or -1.
    """

    coords: Array
    point_indices: Array
    row_splits: Array
    batch_splits: Array
    point_to_voxel: Array | None
    # N where it is known, so that `reduce` can refuse the features of other points.
    _points: int | None = field(default=None, repr=False, kw_only=True)


@dataclass(frozen=True, eq=False)
class PaddedVoxels(Result, Generic[Array]):
    """V voxels as blocks of one size.

    Attributes:
        voxels: [V, max_points_per_voxel, F], as the points: the kept rows, then zeros.
        coords: int32 [V, D]: each voxel's cell. With ``batch_column``, [V, 1 + D].
        counts: int32 [V]: the rows in use.
        batch_splits: int64 [B + 1]: where each cloud's voxels start.
        point_to_voxel: int32 [N]: the voxel of each point's cell, or -1.
    """

    voxels: Array
    coords: Array
    counts: Array
    batch_splits: Array
    point_to_voxel: Array


@operation
def voxelize(
    points: Kind,
    cell_size: PerAxis | None = None,
    *,
    origin: PerAxis | None = None,
    range: Range | None = None,
    cell_counts: Counts | None = None,
    dimensions: int | None = None,
    batch_splits: Splits | None = None,
    batch: Splits | None = None,
    max_points_per_voxel: int | None = None,
    max_voxels: int | None = None,
    order: Order = "key",
    axis_order: AxisOrder = "xyz",
    batch_column: bool = False,
    point_to_voxel: bool = False,
    backend: str | None = None,
) -> Voxels[Kind]:
    """List the points of each occupied cell, where ``cell = floor((p - origin) / cell_size)``.

    Args:
        points: float32 or float64 [N, F], coordinates first, or a batch [B, N, F]. Cells are
            computed in that type.
        cell_size: One size, or one for each axis.
        origin: The low corner of cell 0. The default is 0.
        range: ``(min, max)``, in place of ``origin``. Points outside are left out.
        cell_counts: The cells of the range on each axis, in place of ``cell_size``.
        dimensions: How many columns are coordinates, 1 to 8. The default is 3, or all if fewer.
        batch_splits: [B + 1], where each cloud of a packed batch starts, from 0 to N.
        batch: [N], the cloud of each point, in rising order, in place of ``batch_splits``.
        max_points_per_voxel: Each voxel keeps this many points, those of lowest index.
        max_voxels: Each cloud keeps this many voxels, the first in ``order``.
        order: ``"key"`` sorts by cell, the first axis fastest; ``"first-seen"`` by first point.
        axis_order: ``"zyx"`` reverses the columns of ``coords``.
        batch_column: Begin each row of ``coords`` with its cloud, as sparse convolutions take it.
        point_to_voxel: Also give each point's voxel.
        backend: Where the work runs. The default is where the data is.
    """
    points, batch_splits = packed(points, batch_splits, batch)
    route = Route(points, backend)
    grid = cell_size, origin, range, cell_counts, dimensions
    taken = route.take("points", points, REAL)
    options = max_points_per_voxel, max_voxels, order, axis_order, point_to_voxel
    arrays, record = _native.voxelize(
        route.engine, taken, grid, batch_splits, *options, padded=False, into=None
    )
    coords, indices, row_splits, splits, owners = route.give(arrays)
    coords = with_batch_column(coords, splits) if batch_column else coords
    return Voxels(coords, indices, row_splits, splits, owners, _points=len(points), _dropped=record)


@operation
def voxelize_padded(
    points: Kind,
    cell_size: PerAxis | None = None,
    *,
    max_points_per_voxel: int,
    origin: PerAxis | None = None,
    range: Range | None = None,
    cell_counts: Counts | None = None,
    dimensions: int | None = None,
    batch_splits: Splits | None = None,
    batch: Splits | None = None,
    max_voxels: int | None = None,
    order: Order = "key",
    axis_order: AxisOrder = "xyz",
    batch_column: bool = False,
    backend: str | None = None,
) -> PaddedVoxels[Kind]:
    """Copy the rows of ``points`` [N, F] into a zero-padded block for each voxel, for detectors.

    The arguments are those of :func:`voxelize`. While a CUDA graph is captured, it needs a range,
    ``max_voxels`` and first-seen order, and gives B * ``max_voxels`` rows. Those past
    ``batch_splits[-1]`` are zero, with ``coords`` of -1.
    """
    points, batch_splits = packed(points, batch_splits, batch)
    route = Route(points, backend, never_waits=True)
    grid = cell_size, origin, range, cell_counts, dimensions
    taken = route.take("points", points, REAL)
    options = max_points_per_voxel, max_voxels, order, axis_order, True
    outputs, into = None, None
    if route.is_captured:
        caps = max_voxels or 0, max_points_per_voxel
        outputs, into = _room(route, points, count_clouds(batch_splits), dimensions, *caps)
    arrays, record = _native.voxelize(
        route.engine, taken, grid, batch_splits, *options, padded=True, into=into
    )
    voxels, coords, counts, splits, owners = outputs or route.give(arrays)
    coords = with_batch_column(coords, splits) if batch_column else coords
    return PaddedVoxels(voxels, coords, counts, splits, owners, _dropped=record)


def _room(
    route: Route, points: Any, clouds: int, dimensions: int | None, max_voxels: int, slots: int
) -> tuple[list[Any], object]:
    rows, columns = clouds * max_voxels, points.shape[-1]
    return route.room(
        (REAL.dtype_for(route.library.element(points)), (rows, slots, columns)),
        ("int32", (rows, dimensions or min(columns, 3))),
        ("int32", (rows,)),
        ("int64", (clouds + 1,)),
        ("int32", (len(points),)),
    )
