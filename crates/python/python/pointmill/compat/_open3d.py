"""In place of ``open3d.ml.torch.ops``."""

from typing import Any, NamedTuple

import pointmill
from pointmill._elements import REAL
from pointmill._libraries import library_of
from pointmill.compat._lists import expect_coordinates, splits_of
from pointmill.compat._tensors import detached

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


class SearchResult(NamedTuple):
    neighbors_index: Any
    neighbors_row_splits: Any
    neighbors_distance: Any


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
        return InvertResult(inverted.indices, inverted.row_splits, detached(attributes)[:0])
    rows = detached(attributes).reshape(len(attributes), -1)
    inverted = pointmill.invert_neighbors(*lists, num_points, rows)
    assert inverted.attributes is not None
    moved = inverted.attributes.reshape(attributes.shape)
    return InvertResult(inverted.indices, inverted.row_splits, moved)


def fixed_radius_search(
    points: Any,
    queries: Any,
    radius: float,
    points_row_splits: Any,
    queries_row_splits: Any,
    hash_table_splits: Any = None,
    hash_table_index: Any = None,
    hash_table_cell_splits: Any = None,
    index_dtype: Any = 3,
    metric: str = "L2",
    ignore_query_point: bool = False,
    return_distances: bool = False,
) -> SearchResult:
    """Open3D-ML's ``fixed_radius_search``: the points at most ``radius`` from each query.

    It needs no hash table, and ignores one. Each row ascends, where Open3D's follows its table.
    The only ``metric`` is ``"L2"``, whose distances are squared.
    """
    dtype = _checked_search(points, queries, index_dtype, metric)
    lists = pointmill.radius_neighbors(
        detached(points),
        radius,
        detached(queries),
        distances=return_distances or ignore_query_point,
        batch_splits=points_row_splits,
        query_splits=queries_row_splits,
    )
    indices, row_splits, distance2 = lists.indices, lists.row_splits, lists.distance2
    if ignore_query_point:
        assert distance2 is not None
        apart = distance2 > 0
        indices, distance2 = indices[apart], distance2[apart]
        row_splits = splits_of(apart)[row_splits]
    return _found(points, indices, dtype, row_splits, distance2 if return_distances else None)


def knn_search(
    points: Any,
    queries: Any,
    k: int,
    points_row_splits: Any,
    queries_row_splits: Any,
    index_dtype: Any = 3,
    metric: str = "L2",
    ignore_query_point: bool = False,
    return_distances: bool = False,
) -> SearchResult:
    """Open3D-ML's ``knn_search``: packed lists of up to ``k`` points, nearest first.

    As there, ``ignore_query_point`` takes the points at the query's position out of those ``k``.
    It also runs on a GPU. Ties go to the lowest index, and ``k`` is at most 1,024. The only
    ``metric`` is ``"L2"``, whose distances are squared.
    """
    dtype = _checked_search(points, queries, index_dtype, metric)
    nearest = pointmill.knn(
        detached(points),
        k,
        detached(queries),
        batch_splits=points_row_splits,
        query_splits=queries_row_splits,
    )
    kept = nearest.indices >= 0
    if ignore_query_point:
        kept &= nearest.distance2 > 0
    distance2 = nearest.distance2[kept] if return_distances else None
    return _found(points, nearest.indices[kept], dtype, splits_of(kept.sum(1)), distance2)


def _checked_search(points: Any, queries: Any, index_dtype: Any, metric: str) -> str:
    """The name of ``index_dtype``."""
    expect_coordinates(points=points, queries=queries)
    if metric != "L2":
        raise ValueError(f'metric is {metric!r}, but only "L2" is supported')
    name = str(getattr(index_dtype, "__name__", index_dtype)).removeprefix("torch.")
    # Open3D also takes PyTorch's numbers for the types.
    name = {"3": "int32", "4": "int64"}.get(name, name)
    if name not in ("int32", "int64"):
        raise TypeError(f"index_dtype is {index_dtype!r}, but it must be int32 or int64")
    return name


def _found(points: Any, indices: Any, dtype: str, row_splits: Any, distance2: Any) -> SearchResult:
    library = library_of(points)
    if distance2 is None:
        distance2 = library.cast(indices[:0], REAL.dtype_for(library.element(points)))
    return SearchResult(library.cast(indices, dtype), row_splits, distance2)
