"""In place of ``open3d.ml.torch.ops``."""

from typing import Any, NamedTuple

import pointmill
from pointmill._libraries import library_of

_NO_CAP = 2**63 - 1


class VoxelizeResult(NamedTuple):
    voxel_coords: Any
    voxel_point_indices: Any
    voxel_point_row_splits: Any
    voxel_batch_splits: Any


class InvertResult(NamedTuple):
    neighbors_index: Any
    neighbors_row_splits: Any
    neighbors_attributes: Any


def voxelize(
    points: Any,
    row_splits: Any,
    voxel_size: Any,
    points_range_min: Any,
    points_range_max: Any,
    max_points_per_voxel: int = _NO_CAP,
    max_voxels: int = _NO_CAP,
) -> VoxelizeResult:
    """Open3D-ML's ``voxelize`` of ``points`` [N, D]: int32 cells, then int64 indices and splits.

    A cell is found by dividing by the size, not by multiplying with its inverse, so a point within
    a rounding error of a cell face may land next door. A point on a cell face at the upper end of
    the range is left out, where Open3D merges it into a distant voxel.
    """
    voxels = pointmill.voxelize(
        points,
        voxel_size,
        range=(points_range_min, points_range_max),
        dimensions=points.shape[-1],
        batch_splits=row_splits,
        max_points_per_voxel=max_points_per_voxel,
        max_voxels=max_voxels,
    )
    point_indices = library_of(points).cast(voxels.point_indices, "int64")
    return VoxelizeResult(voxels.coords, point_indices, voxels.row_splits, voxels.batch_splits)


def invert_neighbors_list(
    num_points: int,
    inp_neighbors_index: Any,
    inp_neighbors_row_splits: Any,
    inp_neighbors_attributes: Any,
) -> InvertResult:
    """Open3D-ML's ``invert_neighbors_list``. Attributes of length 0 stand for none.

    Each row is in input order, where Open3D's order varies. Bad indices and splits are errors.
    """
    lists, attributes = (inp_neighbors_index, inp_neighbors_row_splits), inp_neighbors_attributes
    if len(attributes) == 0:
        inverted = pointmill.invert_neighbors(*lists, num_points)
        return InvertResult(inverted.indices, inverted.row_splits, attributes[:0])
    rows = attributes.reshape(len(attributes), -1)
    inverted = pointmill.invert_neighbors(*lists, num_points, rows)
    assert inverted.attributes is not None
    moved = inverted.attributes.reshape(attributes.shape)
    return InvertResult(inverted.indices, inverted.row_splits, moved)
