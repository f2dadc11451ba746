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
    return [] if result is None else [result]


def assert_same(got, expected):
    """The same dtypes, shapes and bytes."""
    for one, other in zip(map(host, arrays_of(got)), map(host, arrays_of(expected)), strict=True):
        np.testing.assert_array_equal(one, other, strict=True)
        assert one.tobytes() == other.tobytes()


def every_input(convert=np.asarray, size=2000):
    random = np.random.default_rng(size)
    arrays = [
        cloud(size),
        random.uniform(0, 0.2, size).astype(np.float32),
        random.integers(-1, 50, (size, 3), dtype=np.int32),
        random.normal(size=(7, 8, 9)).astype(np.float32),
        random.uniform(-0.1, 1, (7, 8, 9)).astype(np.float32),
        random.uniform(0, 1, (7, 8, 9, 2)).astype(np.float32),
        cloud(50, seed=1),
        random.integers(0, 3, size, dtype=np.int16),
    ]
    return tuple(map(convert, arrays))


def every_call(convert=np.asarray, backend=None, size=2000):
    """A result of each function with all its arrays, from inputs that went through `convert`."""
    return every_result(pointmill, every_input(convert, size), backend, size)


def every_result(module, inputs, backend=None, size=2000):
    """The same from `pointmill` or `pointmill.torch`."""
    points, radii, neighbors, volume, weights, colours, queries, labels = inputs
    where = {"backend": backend}
    batch = {"batch_splits": [0, size // 3, size], **where}
    voxels = module.voxelize(points, 0.3, point_to_voxel=True, **batch)
    extras = {"coords": True, "counts": True, "point_to_cell": True, "dense_table": True}
    fragments = module.rasterize(points, radii, (12, 17), 3, **batch)
    mesh_extras = {"normals": True, "active_cells": True, "triangles": True, "edges": True}
    over = {"background": 0.5, "opacity": radii, "coverage": True, **where}
    return [
        voxels,
        module.reduce(points, voxels, **where),
        module.voxelize_padded(points, 0.3, max_points_per_voxel=3, batch_column=True, **batch),
        module.sample(points, 0.2, range=(-1, 0.6), **extras, **batch),
        module.invert_neighbors(
            neighbors, None, 50, points[:, :3], padding=-1, permutation=True, **where
        ),
        module.invert_neighbors(voxels.point_indices, voxels.row_splits, size, **where),
        module.project(points, [[9, 0, 8], [0, 9, 6], [0, 0, 1]], (12, 17), **where),
        fragments,
        module.composite(fragments, points, **where),
        module.bin_points(points, radii, (12, 17), 4, max_points_per_bin=size + 1, **batch),
        module.marching_cubes(volume, weights=weights, attributes=colours, **mesh_extras, **where),
        module.knn(points, 3, exclude_self=True, **batch),
        module.radius_neighbors(points, 0.2, queries, distances=True, **where),
        module.NeighborIndex(points, **batch).radius_neighbors(0.1),
        module.sample_farthest(points, 5, **batch),
        module.reduce(volume.reshape(56, 3, 3), (neighbors, None), "max", **where),
        module.reduce(labels, voxels, "mode", **where),
        module.spread(volume.reshape(56, 9), neighbors, -1, **where),
        *module.composite(fragments, points, "over", **over),
    ]
