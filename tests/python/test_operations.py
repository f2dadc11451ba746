"""That each argument reaches the engine, on answers that are worked by hand or with NumPy."""

import numpy as np
import pytest
from support import GOLDEN, along_x, assert_same, cloud, data, every_call

import pointmill
from pointmill import Dropped


def test_every_backend_gives_the_same_bytes(backend):
    for size in (0, 2000):
        assert_same(every_call(backend=backend, size=size), every_call(size=size))
    assert_same(every_call(backend="auto"), every_call())


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_voxels_are_the_unique_cells(backend, dtype):
    points, size = cloud(dtype=dtype), np.array([0.3, 0.4, 0.5, 0.9], dtype)
    cells = np.floor((points - dtype(0.1)) / size).astype(np.int32)
    keys, inverse, counts = np.unique(cells[:, ::-1], False, True, True, axis=0)
    voxels = pointmill.voxelize(
        points, size, origin=0.1, dimensions=4, point_to_voxel=True, backend=backend
    )
    assert_same(voxels.coords, keys[:, ::-1])
    assert voxels.point_to_voxel.tolist() == inverse.ravel().tolist()
    assert voxels.point_indices.tolist() == np.argsort(inverse.ravel(), kind="stable").tolist()
    assert_same(np.diff(voxels.row_splits), counts)


def test_caps_orders_and_what_they_drop(backend):
    points = along_x(3.5, 0.5, 2.5, 3.6, 3.7, 9, np.nan)
    options = {"range": (0, 4), "max_points_per_voxel": 2, "max_voxels": 2, "backend": backend}
    padded = pointmill.voxelize_padded(points, 1, order="first-seen", axis_order="zyx", **options)
    assert padded.voxels[:, :, 0].tolist() == [[3.5, points[3, 0]], [0.5, 0]]
    assert padded.coords.tolist() == [[0, 0, 3], [0, 0, 0]]
    assert (padded.counts.tolist(), padded.batch_splits.tolist()) == ([2, 1], [0, 2])
    assert padded.point_to_voxel.tolist() == [0, 1, -1, 0, 0, -1, -1]
    assert padded.dropped == Dropped(1, 1, 1, 1)
    voxels = pointmill.voxelize(points, cell_counts=4, batch_splits=[0, 0, 7], **options)
    assert voxels.coords[:, 0].tolist() == [0, 2]
    assert (voxels.batch_splits.tolist(), voxels.point_to_voxel) == ([0, 0, 2], None)
    assert (voxels.dropped.over_voxel_cap, voxels.dropped.total) == (3, 5)


@pytest.mark.parametrize(
    ("reduction", "first"), [("mean", 3), ("sum", 9), ("min", 1), ("max", 6), ("first", 2)]
)
def test_reductions(backend, reduction, first):
    voxels = pointmill.voxelize(along_x(0.1, 1.5, 0.2, 0.3), 1, backend=backend)
    reduced = pointmill.reduce(np.array([[2.0], [7.0], [6.0], [1.0]]), voxels, reduction)
    assert_same(reduced, np.array([[first], [7.0]]))


def test_sampling_rules(backend):
    points = np.array([[0.8, 0.8, 5], [0.4, 0.5, 5], [0.1, 0.1, 5], [0.9, 0, 1], [0, 0.9, 9]])

    def kept(rule, **options):
        return pointmill.sample(points, 1, rule, dimensions=2, backend=backend, **options).indices[
            0
        ]

    rules = ["first", "center", "corner", "lowest", "highest"]
    assert [kept(rule) for rule in rules] == [0, 1, 2, 3, 4]
    assert kept("highest", column=0) == 3
    assert len({kept("random", seed=2**64 - 1 - seed) for seed in range(40)}) == 5


def test_the_optional_arrays_of_sampling(backend):
    points, grid = along_x(2.5, 0.5, 2.9, 7), {"range": (0, (3, 1, 1)), "backend": backend}
    samples = pointmill.sample(points, 1, counts=True, point_to_cell=True, dense_table=True, **grid)
    assert (samples.indices.tolist(), samples.counts.tolist()) == ([1, 0], [1, 2])
    assert (samples.point_to_cell.tolist(), samples.coords) == ([1, 0, 1, -1], None)
    assert samples.dense_table.tolist() == [[[[1, -1, 0]]]]
    assert pointmill.sample(points, 1, coords=True, **grid).coords[:, 0].tolist() == [0, 2]


def test_inverting_ragged_and_dense_lists(backend):
    ragged = pointmill.invert_neighbors([2, 0, 2], [0, 2, 3], 4, [10, 20, 30], backend=backend)
    assert (ragged.indices.tolist(), ragged.row_splits.tolist()) == ([0, 0, 1], [0, 1, 1, 3, 3])
    assert (ragged.attributes.tolist(), ragged.permutation) == ([20, 10, 30], None)
    nearest, pairs = np.array([[1, 2], [0, 1]], np.int32), np.arange(8).reshape(2, 2, 2)
    dense = pointmill.invert_neighbors(
        nearest, None, 2, pairs, padding=2, permutation=True, backend=backend
    )
    assert_same([dense.indices, dense.permutation], list(np.int32([[1, 0, 1], [2, 0, 3]])))
    assert (dense.attributes.tolist(), dense.dropped.padding) == ([[4, 5], [0, 1], [6, 7]], 1)


@pytest.mark.parametrize("path", GOLDEN, ids=lambda path: path.stem)
def test_pixels_and_bins_are_those_of_pytorch3d(backend, path):
    golden = np.load(path)
    _, height, width, k = golden["indices"].shape
    scene = golden["points"], golden["radius"], (height, width)
    options = {"batch_splits": golden["batch_splits"], "backend": backend}
    expected = [golden[name] for name in ("indices", "depth", "distance2")]
    fragments = pointmill.rasterize(*scene, k, **options)
    assert_same(fragments, expected)
    assert_same(fragments.radius, golden["radius"])
    bins = pointmill.bin_points(*scene, golden["bin_size"], **options)
    assert_same(bins, [golden["bin_point_indices"], golden["bin_row_splits"]])


def test_clipping_and_padded_bins(backend):
    stack, planes = [[0.25, 0.25, z] for z in (-1, 0.2, 3, 50)], {"near": 1, "far": 10}
    fragments = pointmill.rasterize(stack, 0.1, (4, 4), 2, backend=backend, **planes)
    assert (fragments.indices[0, 1, 1].tolist(), fragments.dropped.clipped) == ([2, -1], 3)
    bins = pointmill.bin_points(
        stack, 0.1, (4, 4), 2, max_points_per_bin=1, backend=backend, **planes
    )
    assert bins.padded.tolist() == [[[[-1], [-1]], [[-1], [2]]]]


@pytest.mark.parametrize(
    ("blend", "value"), [("alpha", 0.8671875), ("normalized", 1.21875 / 1.6875), ("nearest", 1)]
)
def test_blends(backend, blend, value):
    points = [[0.35, 0.25, 1], [0.35, 0.25, 2]]
    fragments = pointmill.rasterize(points, [0.2, 0.4], (4, 4), 2, backend=backend)
    image = pointmill.composite(fragments, [[1, 0], [0.5, 0]], blend, background=(7, 8))
    assert image[0, 1, 1].tolist() == pytest.approx([value, 0], abs=1e-6)
    assert image[0, 3, 3].tolist() == [7, 8]


@pytest.mark.parametrize(("orthographic", "pixel"), [(False, [2, 7]), (True, [1, 9])])
def test_a_projected_point_lands_on_the_pixel_that_opencv_names(backend, orthographic, pixel):
    pose = np.eye(4)
    pose[:3, 3] = -600_000, -5_400_000, 1
    points, intrinsics = [[600_001.0, 5_399_999.0, 1.0]], [[4, 0, 5], [0, 2, 3], [0, 0, 1]]
    projected = pointmill.project(
        points, intrinsics, (8, 12), pose, orthographic=orthographic, backend=backend
    )
    fragments = pointmill.rasterize(projected, 0.01, (8, 12), backend=backend)
    assert np.argwhere(fragments.depth[0, :, :, 0] == 2).tolist() == [pixel]


def octahedron():
    volume = np.ones((3, 3, 3))
    volume[1, 1, 1] = -1
    return volume


def test_a_mesh_with_all_its_arrays(backend):
    wanted = {"normals": True, "active_cells": True, "triangles": True, "backend": backend}
    mesh = pointmill.marching_cubes(-octahedron(), inside="above", origin=-1, **wanted)
    assert (mesh.vertices.shape, mesh.faces.shape) == ((6, 3), (8, 3))
    assert_same([mesh.normals + 0, mesh.triangles], [2 * mesh.vertices, mesh.vertices[mesh.faces]])
    assert np.linalg.det(mesh.triangles).sum() / 6 == pytest.approx(1 / 6)
    assert mesh.triangle_normals == pytest.approx(np.sign(mesh.triangles.sum(1)) / 3**0.5)
    assert (mesh.active_cells[1].tolist(), mesh.face_counts.tolist()) == ([1, 0, 0], [1] * 8)
    assert len(pointmill.marching_cubes(octahedron(), 1, backend=backend).faces) == 8
    assert len(pointmill.marching_cubes(octahedron(), 2, backend=backend).faces) == 0


def test_placing_and_cleaning_a_mesh(backend):
    def mesh(volume=None, **options):
        volume = octahedron() if volume is None else volume
        return pointmill.marching_cubes(volume, backend=backend, **options)

    pose = [[0, 1, 0, 5_400_000.25], [0, 0, 1, 0], [1, 0, 0, 0]]
    placed = mesh(spacing=(1, 2, 4), pose=pose, dtype="float64")
    expected = (mesh().vertices * [1, 2, 4])[:, [1, 2, 0]] + [5_400_000.25, 0, 0]
    assert_same(placed.vertices, expected)
    assert_same(mesh(affine=np.array(pose) * [1, 2, 4, 1], dtype="float64"), placed)
    touching = {"volume": -octahedron() - 1, "level": 0}
    assert (len(mesh(**touching).faces), len(mesh(**touching, clean_up=True).faces)) == (8, 0)


def test_unobserved_samples_make_no_wall(backend):
    values, weights = (np.tile(row, (2, 2, 1)) for row in ([0.5, -0.5, -1, 1], [3, 3, 3, 1]))
    for volume, options in [
        (values, {"weights": weights, "min_weight": 1}),
        (values, {"weights": weights > 1}),
        (np.stack([values, weights - 1], -1), {}),
    ]:
        mesh = pointmill.marching_cubes(volume, backend=backend, **options)
        assert mesh.vertices[:, 0].tolist() == [0.5] * 4


@pytest.mark.data
def test_known_answers_on_real_scans(backend):
    survey = pointmill.read_points(data("lidar/lone-star.copc.laz")).points
    assert len(pointmill.sample(survey, 0.1, backend=backend).indices) == 174_980
    scan = np.load(data("volumes/stent.npz"))["arr_0"]
    mesh = pointmill.marching_cubes(scan, 300, inside="above", backend=backend)
    assert (len(mesh.vertices), len(mesh.faces)) == (167_475, 325_867)
