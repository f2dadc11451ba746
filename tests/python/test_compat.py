"""Against the real packages, and against stored results of PyTorch3D, which has no wheel."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from support import GOLDEN, TORCH_DEVICES, along_x, assert_same, cloud, data

from pointmill import compat


def assert_as_spconv(points, *settings):
    from spconv.pytorch.utils import PointToVoxel

    ours, theirs, points = (
        compat.PointToVoxel(*settings),
        PointToVoxel(*settings),
        torch.tensor(points),
    )
    assert_same(ours.generate_voxel_with_id(points), theirs.generate_voxel_with_id(points))
    assert_same(ours(points), theirs(points))
    for name in ("vsize", "grid_size", "coors_range"):
        assert getattr(ours, name) == list(getattr(theirs, name))


@pytest.mark.parametrize(
    "settings",
    [
        ([0.1, 0.2, 0.4], [-1, -1, -1, 1, 1, 1], 4, 10_000, 5),
        ([0.1, 0.1, 0.1], [-0.7, -0.7, -0.7, 0.54, 0.56, 0.6], 4, 300, 2),
        ([0.25, 0.25, 2], [-1, -1, -1, 0.125, 0.375, 1], 4, 1000, 40),
        ([0.1, 0.3], [-1, -0.5, 0.9, 0.5], 4, 1000, 3),
    ],
)
def test_point_to_voxel(settings):
    assert_as_spconv(np.concatenate([cloud(3000), cloud(3000).round(1)]), *settings)


@pytest.mark.data
def test_point_to_voxel_on_a_kitti_sweep():
    sweep = np.fromfile(data("lidar/kitti_000000.bin"), np.float32).reshape(-1, 4)
    assert_as_spconv(sweep, [0.05, 0.05, 0.1], [0, -40, -3, 70.4, 40, 1], 4, 40_000, 5)
    assert_as_spconv(sweep, [0.16, 0.16, 4], [0, -39.68, -3, 69.12, 39.68, 1], 4, 16_000, 32)


def test_point_to_voxel_pads_with_each_voxels_own_mean(convert):
    generator = compat.PointToVoxel([1, 1, 1], [0, 0, 0, 4, 4, 4], 3, 9, 3)
    voxels, cells, counts = generator(convert(along_x(2.25, 0.5, 2.75, np.nan)), empty_mean=True)
    assert voxels[:, :, 0].tolist() == [[2.25, 2.75, 2.5], [0.5] * 3]
    assert (cells.tolist(), counts.tolist()) == ([[0, 0, 2], [0, 0, 0]], [2, 1])


@pytest.mark.parametrize("caps", [{}, {"max_points_per_voxel": 2, "max_voxels": 30}])
@pytest.mark.parametrize(("axes", "dtype"), [(3, np.float32), (2, np.float64), (5, np.float32)])
def test_voxelize(axes, dtype, caps):
    from open3d.ml.torch import ops

    arrays = cloud(3000, axes, dtype=dtype), [0, 1000, 1000, 3000]
    grid = np.full((3, axes), [[0.25], [-0.75], [0.6]], dtype)
    arguments = [torch.tensor(array) for array in (*arrays, *grid)]
    ours, theirs = compat.voxelize(*arguments, **caps), ops.voxelize(*arguments, **caps)
    assert ours._fields == theirs._fields
    assert_same(ours, theirs)


@pytest.mark.parametrize("shape", [(0,), (500,), (500, 2, 3)])
def test_invert_neighbors_list(shape):
    from open3d.ml.torch import ops

    random = np.random.default_rng(0)
    # No row names a target twice, so sorting by row settles Open3D's order.
    indices = np.concatenate([random.permutation(40)[:5] for _ in range(100)]).astype(np.int32)
    arrays = indices, np.arange(0, 501, 5), random.normal(size=shape).astype(np.float32)
    arguments = 45, *map(torch.tensor, arrays)
    ours, theirs = compat.invert_neighbors_list(*arguments), ops.invert_neighbors_list(*arguments)
    rows, splits, attributes = theirs
    order = np.lexsort([rows, torch.repeat_interleave(splits.diff())])
    assert ours._fields == theirs._fields
    assert_same(ours, [rows[order], splits, attributes[order] if len(attributes) else attributes])


@pytest.mark.parametrize("device", TORCH_DEVICES)
@pytest.mark.parametrize("path", GOLDEN, ids=lambda path: path.stem)
def test_rasterize_points(device, path):
    golden = {name: torch.tensor(array, device=device) for name, array in np.load(path).items()}
    points, lengths = golden["points"].requires_grad_(), golden["batch_splits"].diff()
    clouds = SimpleNamespace(points_packed=lambda: points, num_points_per_cloud=lambda: lengths)
    radii = torch.nn.utils.rnn.pad_sequence(golden["radius"].split(lengths.tolist()), True)
    _, *size, k = golden["indices"].shape
    idx, zbuf, dists = compat.rasterize_points(clouds, size, radii, k, bin_size=0)
    assert_same([idx, zbuf, dists], [golden["indices"], golden["depth"], golden["distance2"]])
    assert zbuf.requires_grad
    assert compat.rasterize_points(clouds)[0].shape == (len(lengths), 256, 256, 8)


def blobs():
    i, j, k = np.ogrid[:21, :26, :31]
    return np.sin(i / 3.1) + np.cos(j / 4.3) * np.sin(k / 3.7)


def area_vectors(vertices, faces):
    """For each vertex, the sum of its faces' right-hand normals."""
    a, b, c = vertices[faces.T]
    sums = np.zeros((len(vertices), 3))
    np.add.at(sums, faces, np.cross(b - a, c - a)[:, None])
    return sums


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"level": 0.3, "spacing": (1, 2.5, 0.5)},
        {"level": -0.2, "gradient_direction": "ascent"},
        {"level": 0.3, "step_size": 2},
        {"level": 0.3, "allow_degenerate": False, "spacing": (2, 2, 1)},
    ],
    ids=str,
)
def test_marching_cubes(options):
    from scipy.spatial import KDTree
    from skimage import measure

    ours = compat.marching_cubes(blobs(), **options)
    theirs = measure.marching_cubes(blobs(), method="lorensen", **options)
    assert [(a.dtype, a.shape) for a in ours] == [(a.dtype, a.shape) for a in theirs]
    distances, same = KDTree(theirs[0]).query(ours[0])
    assert distances.max() < 1e-4
    assert len(set(same)) == len(same)
    # Other diagonals turn the sum at a few vertices of sliver faces.
    assert ((area_vectors(*ours[:2]) * area_vectors(*theirs[:2])[same]).sum(1) > 0).mean() > 0.995
    assert np.median((ours[2] * theirs[2][same]).sum(1)) > 0.99
    np.testing.assert_allclose(ours[3], theirs[3][same], atol=1e-6)


@pytest.mark.parametrize("allow_degenerate", [True, False])
def test_marching_cubes_where_samples_equal_the_level(allow_degenerate):
    from skimage import measure

    volume, options = np.round(4 * blobs()).astype(np.int16), {"allow_degenerate": allow_degenerate}
    ours = compat.marching_cubes(volume, 1, **options)
    theirs = measure.marching_cubes(volume, 1, method="lorensen", **options)
    a, b, c = theirs[0][theirs[1].T]
    # scikit-image's own clean-up misses the faces whose corners differ by a rounding error.
    has_area = np.linalg.norm(np.cross(b - a, c - a), axis=1) > 1e-6
    assert len(ours[1]) == (len(theirs[1]) if allow_degenerate else has_area.sum())
    assert np.unique(ours[0], axis=0) == pytest.approx(
        np.unique(theirs[0].round(6), axis=0), abs=1e-4
    )


def test_marching_cubes_masks_by_every_corner_and_raises_as_scikit_image_does():
    mask = np.ones(blobs().shape, bool)
    mask[:10] = False
    assert compat.marching_cubes(blobs(), mask=mask)[0][:, 0].min() == 10
    with pytest.raises(RuntimeError, match="no surface"):
        compat.marching_cubes(blobs(), mask=mask & False)
    for options in ({"level": 9}, {"method": "dual"}, {"step_size": 0}, {"spacing": (1, 1)}):
        with pytest.raises(ValueError, match=f"{next(iter(options))} is"):
            compat.marching_cubes(blobs(), **options)


@pytest.mark.filterwarnings("error")
def test_what_has_no_gradient_in_the_original_has_none_here_and_does_not_warn():
    points, splits = torch.tensor(cloud(20, 3), requires_grad=True), torch.tensor([0, 20])
    search = {"points_row_splits": splits, "queries_row_splits": splits, "return_distances": True}
    results = [
        *compat.PointToVoxel([1, 1, 1], [-1, -1, -1, 1, 1, 1], 3, 9, 2)(points),
        *compat.voxelize(points, splits, [1] * 3, [-1] * 3, [1] * 3),
        *compat.invert_neighbors_list(20, torch.arange(20), splits, points),
        *compat.fixed_radius_search(points, points, 0.5, **search),
        *compat.knn_search(points, points, 2, **search),
        compat.knn(points, points, 2),
        compat.radius_graph(points, 0.5),
        compat.fps(points),
        compat.ball_query(0.5, 2, points[None], points[None]),
        compat.furthest_point_sample(points[None], 2),
    ]
    assert not any(result.requires_grad for result in results)
