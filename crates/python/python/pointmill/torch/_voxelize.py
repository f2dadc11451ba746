"""Voxels, and the gradient of padded ones."""

from typing import Any

from torch import Tensor

import pointmill
from pointmill import PaddedVoxels, Voxels, _native
from pointmill._elements import INDEX, REAL
from pointmill._route import Route
from pointmill._types import AxisOrder, Counts, Order, PerAxis, Range, Splits
from pointmill.torch import _fakes
from pointmill.torch._fakes import int32, int64, unknown
from pointmill.torch._operator import Gradient, Operator, no_second_derivative, plain
from pointmill.torch._tensors import expect_tensors, known_rows

GRID = (
    "Tensor points, Tensor? cell_size, Tensor? origin, Tensor? range, Tensor? cell_counts, "
    "int? dimensions, Tensor? batch_splits, Tensor? batch"
)
_LAYOUT = "SymInt? max_voxels, str order, str axis_order, bool batch_column"


def voxelize(
    points: Tensor,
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
) -> Voxels[Tensor]:
    """As :func:`pointmill.voxelize`."""
    expect_tensors(points=points)
    grid = points, cell_size, origin, range, cell_counts, dimensions, batch_splits, batch
    layout = max_points_per_voxel, max_voxels, order, axis_order, batch_column
    return Voxels(**_VOXELIZE(*grid, *layout, point_to_voxel, backend), _points=known_rows(points))


def voxelize_padded(
    points: Tensor,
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
) -> PaddedVoxels[Tensor]:
    """As :func:`pointmill.voxelize_padded`, with ``voxels`` depending on the rows of ``points``."""
    expect_tensors(points=points)
    grid = points, cell_size, origin, range, cell_counts, dimensions, batch_splits, batch
    layout = max_points_per_voxel, max_voxels, order, axis_order, batch_column
    return PaddedVoxels(**_PADDED(*grid, *layout, backend))


def fake_coords(call: Any, voxels: int) -> Tensor:
    return int32(call.points, voxels, _fakes.dimensions(call) + int(call.batch_column))


def _fake_lists(call: Any) -> list[Tensor | None]:
    points, voxels = call.points, unknown()
    return [
        fake_coords(call, voxels),
        int32(points, unknown()),
        int64(points, voxels + 1),
        _fakes.batch_splits(call),
        int32(points, _fakes.rows(points)) if call.point_to_voxel else None,
    ]


def _fake_blocks(call: Any) -> list[Tensor]:
    points, voxels = call.points, unknown()
    shape = voxels, call.max_points_per_voxel, points.shape[-1]
    return [
        points.new_empty(shape, dtype=_fakes.real(points)),
        fake_coords(call, voxels),
        int32(points, voxels),
        _fakes.batch_splits(call),
        int32(points, _fakes.rows(points)),
    ]


def _unpad(gradient: Tensor, point_to_voxel: Tensor, backend: str | None) -> Any:
    route = Route(gradient, backend)
    owners = route.take("point_to_voxel", point_to_voxel, INDEX)
    arrays, _ = _native.padded_backward(
        route.engine, route.take("gradient", gradient, REAL), owners
    )
    return route.give(arrays)


def _backward(needs: set[str], gradient: Tensor, shape: Any, *kept: Any) -> dict[str, Any]:
    return {"points": _PADDED_BACKWARD(gradient, *kept)["rows"].reshape(shape)}


_VOXELIZE = Operator(
    "voxelize",
    f"{GRID}, SymInt? max_points_per_voxel, {_LAYOUT}, bool point_to_voxel, str? backend",
    "coords point_indices row_splits batch_splits point_to_voxel? _dropped",
    plain(pointmill.voxelize),
    _fake_lists,
)
_PADDED = Operator(
    "voxelize_padded",
    f"{GRID}, SymInt max_points_per_voxel, {_LAYOUT}, str? backend",
    "voxels coords counts batch_splits point_to_voxel _dropped",
    plain(pointmill.voxelize_padded),
    _fake_blocks,
    Gradient(
        ("voxels",), lambda call: (call.points.shape, call.point_to_voxel, call.backend), _backward
    ),
)
_PADDED_BACKWARD = Operator(
    "voxelize_padded_backward",
    "Tensor gradient, Tensor point_to_voxel, str? backend",
    "rows",
    _unpad,
    lambda call: [call.gradient.new_empty(call.point_to_voxel.shape[0], call.gradient.shape[2])],
    no_second_derivative("voxelize_padded", "rows"),
)
