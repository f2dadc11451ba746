"""Grouping points by grid cell."""

from dataclasses import dataclass
from typing import Any, Generic

from pointmill import _native
from pointmill._elements import REAL
from pointmill._results import Origin, Result, is_within, origin_of, overwritten
from pointmill._route import Route
from pointmill._types import (
    Array,
    AxisOrder,
    Counts,
    Kind,
    Order,
    PerAxis,
    Range,
    Reduction,
    Splits,
)


@dataclass(frozen=True, eq=False)
class Voxels(Result, Generic[Array]):
    """N points of B clouds, of which V voxels keep M."""

    coords: Array
    """int32 [V, D]: each voxel's cell."""
    point_indices: Array
    """int32 [M]: the kept points, by voxel, ascending within each."""
    row_splits: Array
    """int64 [V + 1]: where each voxel starts in ``point_indices``."""
    batch_splits: Array
    """int64 [B + 1]: where each cloud's voxels start."""
    point_to_voxel: Array | None
    """int32 [N], on request: the voxel of each point's cell, or -1."""


@dataclass(frozen=True, eq=False)
class PaddedVoxels(Result, Generic[Array]):
    """V voxels as blocks of one size."""

    voxels: Array
    """[V, max_points_per_voxel, F]: the rows of the kept points, then zeros."""
    coords: Array
    """int32 [V, D]: each voxel's cell."""
    counts: Array
    """int32 [V]: the rows in use."""
    batch_splits: Array
    """int64 [B + 1]: where each cloud's voxels start."""
    point_to_voxel: Array
    """int32 [N]: the voxel of each point's cell, or -1."""


def voxelize(
    points: Kind,
    cell_size: PerAxis | None = None,
    *,
    origin: PerAxis | None = None,
    range: Range | None = None,
    cell_counts: Counts | None = None,
    dimensions: int | None = None,
    batch_splits: Splits | None = None,
    max_points_per_voxel: int | None = None,
    max_voxels: int | None = None,
    order: Order = "key",
    axis_order: AxisOrder = "xyz",
    point_to_voxel: bool = False,
    backend: str | None = None,
) -> Voxels[Kind]:
    """List the points of each occupied cell, where ``cell = floor((p - origin) / cell_size)``.

    Args:
        points: float32 or float64 [N, F], coordinates first. Cells are computed in that type.
        cell_size: One size, or one for each axis.
        origin: The low corner of cell 0. The default is 0.
        range: ``(min, max)``, in place of ``origin``. Points outside are left out.
        cell_counts: The cells of the range on each axis, in place of ``cell_size``.
        dimensions: How many columns are coordinates, 1 to 8. The default is 3, or all if fewer.
        batch_splits: [B + 1], where each cloud of a packed batch starts, from 0 to N.
        max_points_per_voxel: Each voxel keeps this many points, those of lowest index.
        max_voxels: Each cloud keeps this many voxels, the first in ``order``.
        order: ``"key"`` sorts by cell, the first axis fastest; ``"first-seen"`` by first point.
        axis_order: ``"zyx"`` reverses the columns of ``coords``.
        point_to_voxel: Also give each point's voxel.
        backend: Where the work runs. The default is where the data is.
    """
    route = Route(points, backend)
    grid = cell_size, origin, range, cell_counts, dimensions
    taken = route.take("points", points, REAL)
    options = max_points_per_voxel, max_voxels, order, axis_order, point_to_voxel
    arrays, record = _native.voxelize(
        route.engine, taken, grid, batch_splits, *options, padded=False
    )
    return Voxels(Origin(route, record, len(points)), *route.give(arrays))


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
    max_voxels: int | None = None,
    order: Order = "key",
    axis_order: AxisOrder = "xyz",
    backend: str | None = None,
) -> PaddedVoxels[Kind]:
    """Copy the rows of ``points`` [N, F] into a zero-padded block for each voxel, for detectors.

    The arguments are those of :func:`voxelize`.
    """
    route = Route(points, backend)
    grid = cell_size, origin, range, cell_counts, dimensions
    taken = route.take("points", points, REAL)
    options = max_points_per_voxel, max_voxels, order, axis_order, True
    arrays, record = _native.voxelize(
        route.engine, taken, grid, batch_splits, *options, padded=True
    )
    return PaddedVoxels(Origin(route, record), *route.give(arrays))


def reduce(features: object, voxels: Voxels[Array], reduction: Reduction = "mean") -> Array:
    """Reduce ``features`` [N, F] over each voxel's kept points, giving [V, F] of the same dtype.

    Sums run in float64 and in a fixed order. The work runs where ``voxels`` was made.
    """
    origin = origin_of("voxels", voxels, Voxels)
    route = origin.route.resume("voxels", voxels.coords)
    _check_groups(route, voxels.point_indices, voxels.row_splits, origin.points)
    taken = route.take("features", features, REAL)
    arrays, _ = _native.reduce(route.engine, taken, origin.record, reduction)
    reduced: Array = route.give(arrays)[0]
    return reduced


def _check_groups(route: Route, point_indices: Any, row_splits: Any, points: int) -> None:
    """The kernels address memory with these arrays, which the caller may have written to."""
    if not (route.library.is_untouched(point_indices) or is_within(point_indices, 0, points)):
        raise overwritten("voxels.point_indices")
    if not route.library.is_untouched(row_splits):
        ends = (row_splits[0] == 0) & (row_splits[-1] == len(point_indices))
        if not ends & (row_splits[1:] > row_splits[:-1]).all():
            raise overwritten("voxels.row_splits")
