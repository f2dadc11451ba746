import os
from dataclasses import fields, is_dataclass
from pathlib import Path

import numpy as np
import pytest

import pointmill

ROOT = Path(__file__).parents[2]
BACKENDS = os.environ.get("POINTMILL_TEST_BACKENDS", "cpu").split(",")
GOLDEN = [ROOT / f"crates/conformance/golden/rasterize_{name}.npz" for name in ("wide", "tall")]
TORCH_DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]


def data(name):
    return Path(os.environ["POINTMILL_DATA"]) / name


def cloud(points=2000, columns=4, seed=0, dtype=np.float32):
    return np.random.default_rng(seed).uniform(-1, 1, (points, columns)).astype(dtype)


def along_x(*xs):
    return np.array([[x, 0.5, 0.5] for x in xs], np.float32).reshape(-1, 3)


def host(array):
    if hasattr(array, "detach"):
        return array.detach().cpu().numpy()
    return array.get() if hasattr(array, "get") else np.asarray(array)


def arrays_of(result):
    if isinstance(result, (list, tuple)):
        return [array for part in result for array in arrays_of(part)]
    if is_dataclass(result):
        return arrays_of([getattr(result, f.name) for f in fields(result) if f.name[0] != "_"])
    return [] if result is None or type(result) in (str, float) else [result]


def assert_same(got, expected):
    """The same dtypes, shapes and bytes."""
    for one, other in zip(map(host, arrays_of(got)), map(host, arrays_of(expected)), strict=True):
        np.testing.assert_array_equal(one, other, strict=True)
        assert one.tobytes() == other.tobytes()


def every_call(convert=np.asarray, backend=None, size=2000):
    """A result of each function with all its arrays, from inputs that went through `convert`."""
    random = np.random.default_rng(size)
    points, radii = convert(cloud(size)), convert(random.uniform(0, 0.2, size).astype(np.float32))
    neighbors = convert(random.integers(-1, 50, (size, 3), dtype=np.int32))
    volume = convert(random.normal(size=(7, 8, 9)).astype(np.float32))
    weights = convert(random.uniform(-0.1, 1, (7, 8, 9)).astype(np.float32))
    where = {"backend": backend}
    batch = {"batch_splits": [0, size // 3, size], **where}
    voxels = pointmill.voxelize(points, 0.3, point_to_voxel=True, **batch)
    extras = {"coords": True, "counts": True, "point_to_cell": True, "dense_table": True}
    fragments = pointmill.rasterize(points, radii, (12, 17), 3, **batch)
    mesh_extras = {"normals": True, "active_cells": True, "triangles": True}
    return [
        voxels,
        pointmill.reduce(points, voxels),
        pointmill.voxelize_padded(points, 0.3, max_points_per_voxel=3, **batch),
        pointmill.sample(points, 0.2, range=(-1, 0.6), **extras, **batch),
        pointmill.invert_neighbors(
            neighbors, None, 50, points[:, :3], padding=-1, permutation=True, **where
        ),
        pointmill.invert_neighbors(voxels.point_indices, voxels.row_splits, size, **where),
        pointmill.project(points, [[9, 0, 8], [0, 9, 6], [0, 0, 1]], (12, 17), **where),
        fragments,
        pointmill.composite(fragments, points),
        pointmill.bin_points(points, radii, (12, 17), 4, max_points_per_bin=size + 1, **batch),
        pointmill.marching_cubes(volume, weights=weights, **mesh_extras, **where),
        pointmill.knn(points, 3, exclude_self=True, **batch),
        pointmill.radius_neighbors(
            points, 0.2, convert(cloud(50, seed=1)), distances=True, **where
        ),
        pointmill.NeighborIndex(points, **batch).radius_neighbors(0.1),
        pointmill.sample_farthest(points, 5, **batch),
        pointmill.reduce(volume.reshape(56, 3, 3), (neighbors, None), "max", **where),
        pointmill.reduce(convert(random.integers(0, 3, size, dtype=np.int16)), voxels, "mode"),
        pointmill.spread(volume.reshape(56, 9), neighbors, -1, **where),
    ]
