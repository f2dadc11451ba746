"""In place of PointNet++'s ``pointnet2_ops.pointnet2_utils``."""

from typing import Any

import numpy as np

import pointmill
from pointmill._libraries import library_of
from pointmill.compat._lists import closer_than
from pointmill.compat._tensors import detached


def ball_query(radius: float, nsample: int, xyz: Any, new_xyz: Any) -> Any:
    """PointNet++'s ``ball_query`` of ``xyz`` [B, N, 3] around ``new_xyz`` [B, Q, 3].

    It gives int32 [B, Q, nsample]: the lowest indices closer than ``radius``, filled up with the
    first of them, or with 0 if there is none. It also runs on the CPU. The whole lists are found
    first, so they must fit in memory; :func:`pointmill.knn` with a ``radius`` keeps the nearest and
    has no such need.
    """
    (points, of_points), (queries, of_queries) = _packed("xyz", xyz), _packed("new_xyz", new_xyz)
    if len(new_xyz) != len(xyz):
        rule = f"it must have as many clouds as xyz, {len(xyz)}"
        raise ValueError(f"the shape of new_xyz is {list(new_xyz.shape)}, but {rule}")
    if nsample < 0:
        raise ValueError(f"nsample is {nsample}, but it must not be negative")
    library, rounded = library_of(xyz), float(np.float32(float(radius)))
    indices, row_splits = closer_than(
        points, queries, rounded, rounded * rounded, batch_splits=of_points, query_splits=of_queries
    )
    starts, ends, where = row_splits[:-1, None], row_splits[1:, None], library.module.where
    entries = starts + library.arange(nsample, indices)
    entries = where(entries < ends, entries, where(starts < ends, starts, -1))
    return _in_own_cloud(pointmill.spread(indices, entries), xyz).reshape(
        *new_xyz.shape[:2], nsample
    )


def furthest_point_sample(xyz: Any, npoint: int) -> Any:
    """PointNet++'s ``furthest_point_sample`` of ``xyz`` [B, N, 3]: int32 [B, npoint], from point 0.

    Points near the origin are picked like any others, where the original passes over those within
    0.032 of it. Ties go to the lowest index. No point repeats until a cloud runs out, and then 0
    fills its row. It also runs on the CPU.
    """
    points, splits = _packed("xyz", xyz)
    picks = pointmill.sample_farthest(points, npoint, batch_splits=splits)
    return _in_own_cloud(picks.indices.clip(min=0), xyz)


def _packed(name: str, clouds: Any) -> tuple[Any, list[int]]:
    if clouds.ndim != 3 or clouds.shape[2] != 3:
        raise ValueError(f"the shape of {name} is {list(clouds.shape)}, but it must be [B, N, 3]")
    count, size, _ = clouds.shape
    return detached(clouds).reshape(count * size, 3), [cloud * size for cloud in range(count + 1)]


def _in_own_cloud(indices: Any, xyz: Any) -> Any:
    return library_of(indices).cast(indices % max(xyz.shape[1], 1), "int32")
