"""The voxel layers of detectors and what surrounds them, called as those projects call them.

mmcv has no wheel. Its voxels follow spconv's rule, so they are held to the real spconv, and its
pooling to PyTorch's own operations.
"""

import pickle
import subprocess
import sys

import numpy as np
import pytest
import torch
from support import TORCH_DEVICES, along_x, assert_same, cloud, host

import pointmill
from pointmill import compat

# 12.4, 12.6 and 2.5 cells.
SIZE, RANGE = [0.1, 0.1, 0.5], [-0.7, -0.7, -0.75, 0.54, 0.56, 0.5]
on_each_device = pytest.mark.parametrize("device", TORCH_DEVICES)


def sweep(dtype=np.float32):
    """Half of its points lie on the faces of cells."""
    return np.concatenate([cloud(2000, dtype=dtype), cloud(2000, dtype=dtype).round(1)])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_generator_of_openpcdets_loader(dtype):
    from cumm import tensorview as tv
    from spconv.utils import Point2VoxelCPU3d

    settings = {
        "vsize_xyz": SIZE,
        "coors_range_xyz": np.array(RANGE, np.float32),
        "num_point_features": 4,
        "max_num_points_per_voxel": 3,
        "max_num_voxels": 400,
    }
    ours = pickle.loads(pickle.dumps(compat.Point2VoxelCPU3d(**settings)))
    theirs, points = Point2VoxelCPU3d(**settings), sweep(dtype)
    expected = [part.numpy() for part in theirs.point_to_voxel(tv.from_numpy(points))]
    parts = ours.point_to_voxel(tv.from_numpy(points))
    assert_same([part.numpy() for part in parts], expected)
    assert_same([part.numpy_view() for part in ours.point_to_voxel(points)], expected)
    assert type(parts[0].numpy()) is np.ndarray
    assert (ours.grid_size, parts[0].dim(0)) == (theirs.grid_size, 400)
    assert ours.point_to_voxel(tv.from_numpy(points[:0]))[0].numpy().shape == (0, 3, 4)
    padding = ours.point_to_voxel_empty_mean(points[[0, 0]] * 0.1)[0][0, 2]
    assert_same(padding, (points[0] * 0.1).astype(np.float32))


@pytest.mark.parametrize(("end", "x", "native", "rounded"), [(2.4, 2.2, 1, 0), (2.6, 2.9, 0, 1)])
def test_an_uneven_range_is_as_the_migration_page_says(end, x, native, rounded):
    assert len(pointmill.voxelize([[x]], 1, range=(0, end)).coords) == native
    assert len(pointmill.voxelize([[x]], 1, range=(0, round(end))).coords) == rounded
    assert len(compat.PointToVoxel([1], [0, end], 1, 9, 9)(np.array([[x]]))[0]) == rounded


@pytest.mark.parametrize("invalid", [0, -1.5])
def test_gathering_from_voxels_and_its_gradient(invalid):
    from spconv.pytorch.utils import gather_features_by_pc_voxel_id

    ids = torch.tensor([2, -1, 0, 2, 2])
    results = []
    for gather in (compat.gather_features_by_pc_voxel_id, gather_features_by_pc_voxel_id):
        logits = torch.arange(24.0).reshape(4, 2, 3).requires_grad_()
        gathered = gather(logits, ids, invalid)
        results.append([gathered, *torch.autograd.grad(gathered.square().sum(), logits)])
    assert_same(*results)


def test_gathering_labels_of_any_kind_of_array(convert):
    labels, ids = convert(np.array([7, 8])), convert(np.array([1, -1, 0]))
    assert_same(compat.gather_features_by_pc_voxel_id(labels, ids, 255), np.array([8, 255, 7]))


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning", "ignore::DeprecationWarning")
@on_each_device
@pytest.mark.parametrize(
    "layer",
    [
        lambda pc: compat.PointToVoxel(SIZE, RANGE, 4, 400, 3).generate_voxel_with_id(pc),
        lambda pc: compat.PointToVoxel(SIZE, RANGE, 4, 400, 3)(pc, empty_mean=True),
        lambda pc: compat.Voxelization(SIZE, RANGE, 3)(pc),
        lambda pc: compat.DynamicScatter(SIZE, RANGE, True)(pc, (pc[:, :3] * 3).int()),
    ],
    ids=["with-id", "empty-mean", "voxelization", "scatter"],
)
def test_a_trace_gives_the_voxels_of_a_new_input(device, layer):
    example, new = (torch.tensor(cloud(size, seed=size), device=device) for size in (50, 300))
    assert_same(torch.jit.trace(layer, example)(new), layer(new))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_voxelization_has_a_cap_for_training_and_one_for_evaluation(dtype):
    from spconv.pytorch.utils import PointToVoxel

    points, layer = torch.tensor(sweep(dtype)), compat.Voxelization(SIZE, RANGE, 3, [100, 300])
    for training, cap in ((True, 100), (False, 300)):
        voxels, *rest = torch.nn.Sequential(layer).train(training)(points)
        assert (voxels.dtype, len(voxels)) == (points.dtype, cap)
        assert_same([voxels.float(), *rest], PointToVoxel(SIZE, RANGE, 4, cap, 3)(points))


def test_voxelization_has_mmcvs_attributes():
    layer = pickle.loads(pickle.dumps(compat.Voxelization(SIZE, RANGE, 3)))
    assert (layer.grid_size.tolist(), layer.pcd_shape) == ([12, 13, 2], [1, 13, 12])
    assert not layer.state_dict()
    assert repr(layer) == (
        f"Voxelization(voxel_size={SIZE}, point_cloud_range={RANGE}, max_num_points=3, "
        "max_voxels=(20000, 20000), deterministic=True)"
    )


@on_each_device
@pytest.mark.parametrize("caps", [(-1, 20), (5, (-1, -1))])
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_dynamic_voxelization_gives_each_points_cell(device, caps, dtype):
    points = sweep(dtype)
    points[:3, 1] = np.nan, np.inf, -np.inf
    _, cells, _, ids = compat.PointToVoxel(SIZE, RANGE, 4, 4000, 1).generate_voxel_with_id(points)
    found = compat.Voxelization(SIZE, RANGE, *caps)(torch.tensor(points, device=device))
    assert_same(found, np.where(ids[:, None] < 0, np.int32(-1), cells[ids]))


@on_each_device
def test_only_the_kept_points_of_a_voxelization_get_a_gradient(device):
    points = torch.tensor(along_x(0.5, 9, 0.25, 0.75), device=device, requires_grad=True)
    compat.Voxelization([1, 1, 1], [0, 0, 0, 2, 2, 2], 2)(points)[0].sum().backward()
    assert points.grad[:, 0].tolist() == [1, 0, 1, 0]


@on_each_device
@pytest.mark.parametrize("average", [True, False])
@pytest.mark.parametrize(("columns", "dtype"), [(3, torch.int32), (4, torch.int64)])
def test_dynamic_scatter(device, average, columns, dtype):
    cells = np.random.default_rng(0).integers(-1, 3, (900, columns))
    cells = torch.tensor(np.where(cells == 2, 2**30 + 1, cells), dtype=dtype, device=device)
    features = torch.tensor(cloud(900, 5), device=device, requires_grad=True)
    pooled, found = compat.DynamicScatter(SIZE, RANGE, average)(features, cells)

    kept = (cells >= 0).all(1)
    unique, owners = cells[kept].unique(dim=0, return_inverse=True)
    pool = torch.mean if average else torch.amax
    expected = torch.stack([pool(features[kept][owners == v], 0) for v in range(len(unique))])
    assert_same(found, unique)
    torch.testing.assert_close(pooled, expected)
    gradients = (torch.autograd.grad(x.square().sum(), features) for x in (pooled, expected))
    torch.testing.assert_close(*gradients)


def test_dynamic_scatter_of_ties_halves_and_nothing():
    layer, cells = compat.DynamicScatter(SIZE, RANGE, False), torch.zeros(3, 4, dtype=torch.int32)
    features = torch.tensor([[1.0], [2.0], [2.0]], dtype=torch.float16, requires_grad=True)
    pooled, _ = layer(features, cells)
    pooled.sum().backward()
    assert (pooled.dtype, features.grad[:, 0].tolist()) == (torch.float16, [0, 1, 0])
    for empty in (layer(features[:0], cells[:0]), layer(features, cells - 1)):
        assert [part.shape for part in empty] == [(0, 1), (0, 4)]


@pytest.mark.parametrize("splits", [[0, 2, 2, 7, 8], [1, 4, 6]])
@pytest.mark.parametrize("dtype", [torch.int32, torch.int64, torch.float32, torch.float64])
def test_ragged_lists_against_open3d(splits, dtype):
    from open3d.ml.torch import ops

    splits, values = torch.tensor(splits), torch.arange(16).to(dtype).reshape(8, 2)
    values.requires_grad_(dtype.is_floating_point)
    for rows, default in ((values[:, 0], -1), (values[:, :1], [8]), (values, [-1, -2])):
        arguments = rows, splits, 3, torch.tensor(default, dtype=dtype)
        assert_same(compat.ragged_to_dense(*arguments), ops.ragged_to_dense(*arguments))
        assert not compat.ragged_to_dense(*arguments).requires_grad
    for column in (values[:, 1], values[:0, 1]):
        sums = compat.reduce_subarrays_sum(column, splits)
        assert_same(sums, ops.reduce_subarrays_sum(column, splits))
        assert not sums.requires_grad


def test_ragged_lists_of_any_kind_of_array(convert):
    values, splits = convert(np.array([2**60, 1, 5])), convert(np.array([0, 2, 2, 3]))
    assert host(compat.reduce_subarrays_sum(values, splits)).tolist() == [2**60 + 1, 0, 5]
    assert host(compat.reduce_subarrays_sum(values / 2**60, splits)).tolist()[:2] == [1, 0]
    assert host(compat.ragged_to_dense(values, splits, 1, -1)).tolist() == [[2**60], [-1], [5]]
    assert host(compat.ragged_to_dense(values[:0], splits * 0, 1, -1)).tolist() == [[-1]] * 3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: compat.Point2VoxelCPU3d([1, 1], [0, 0, 2, 2], 3, 9, 9), "vsize_xyz is .* 3 val"),
        (lambda: compat.Voxelization([1, 0, 1], RANGE, 3), "voxel_size is .* positive"),
        (lambda: compat.Voxelization(SIZE, RANGE[:4], 3), "point_cloud_range is .* 6 values"),
        (lambda: compat.Voxelization([9, 9, 9], RANGE, 3), "point_cloud_range is .* span a voxel"),
        (lambda: compat.Voxelization(SIZE, RANGE, 3, (1, 2, 3)), "max_voxels is"),
        (lambda: compat.Voxelization(SIZE, RANGE, -1)(torch.ones(3, 2)), "shape of input"),
        (
            lambda: compat.DynamicScatter(SIZE, RANGE, True)(torch.eye(2), torch.eye(3).int()),
            "shape of coors",
        ),
        (lambda: compat.ragged_to_dense(np.ones(3), np.array([0, 4]), 2, 0), "row_splits .* 3"),
        (lambda: compat.ragged_to_dense(np.ones(3), np.array([0, 3]), -1, 0), "out_col_size is"),
        (lambda: compat.ragged_to_dense(np.ones(3), np.array([0, 3]), 2, [0]), "default_value"),
        (lambda: compat.reduce_subarrays_sum(np.ones(3), np.array([0, 2, 1])), "row_splits falls"),
        (lambda: compat.reduce_subarrays_sum(np.eye(3), np.array([0, 3])), "shape of values"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_the_rest_works_without_pytorch():
    program = """
import sys
sys.modules["torch"] = None
from pointmill.compat import *
generator = Point2VoxelCPU3d([1, 1, 1], [0, 0, 0, 4, 4, 4], 3, 9, 2)
print(generator.point_to_voxel([[1.5, 2.5, 3.5]])[1].numpy())
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[[3 2 1]]\n"
