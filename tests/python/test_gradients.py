from functools import partial

import numpy as np
import pytest
import torch
from support import GOLDEN, TORCH_DEVICES, assert_same, cloud, host

import pointmill
from pointmill.torch import composite, rasterize, reduce, voxelize_padded

pytestmark = pytest.mark.parametrize("device", TORCH_DEVICES)

BLENDS = ["alpha", "over", "normalized", "nearest"]


def leaf(array, device):
    return torch.tensor(array, device=device, requires_grad=True)


def random_loss(result):
    weights = np.random.default_rng(1).normal(size=result.shape)
    return (result * torch.tensor(weights, device=result.device)).sum()


@pytest.mark.parametrize("path", GOLDEN, ids=lambda path: path.stem)
def test_the_gradient_of_points_is_that_of_pytorch3d(device, path):
    golden = {name: torch.tensor(array, device=device) for name, array in np.load(path).items()}
    points, (_, *size, k) = golden["points"].requires_grad_(), golden["indices"].shape
    fragments = rasterize(points, golden["radius"], size, k, batch_splits=golden["batch_splits"])
    torch.autograd.backward(
        [fragments.depth, fragments.distance2], [golden["grad_depth"], golden["grad_distance2"]]
    )
    torch.testing.assert_close(points.grad, golden["grad_points"], rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("blend", BLENDS)
def test_images_by_finite_differences(device, blend):
    random, step = np.random.default_rng(3), 1e-3
    points = cloud(9, seed=3) * np.float32([1, 0.8, 0.4, 1]) + np.float32([0, 0, 1, 0])
    arrays = [points, random.uniform(0.5, 0.9, 9), random.normal(size=(9, 2))]

    def draw(points, radius, features):
        fragments = rasterize(points, radius, (5, 7), 3, batch_splits=[0, 6, 9])
        image = composite(fragments, features, blend, background=0.5)
        return random_loss(image) + random_loss(fragments.depth), fragments.indices

    inputs = [leaf(array.astype(np.float32), device) for array in arrays]
    loss, covering = draw(*inputs)
    loss.backward()
    for position, tensor in enumerate(inputs):
        compared = 0
        for place in np.ndindex(tensor.shape):
            nudge = torch.zeros_like(tensor)
            nudge[place] = step
            (up, above), (down, below) = (
                draw(*inputs[:position], tensor + change, *inputs[position + 1 :])
                for change in (nudge, -nudge)
            )
            # The loss jumps where a pixel gains or loses a point.
            if torch.equal(above, covering) and torch.equal(below, covering):
                slope = (up - down).item() / (2 * step)
                assert tensor.grad[place].item() == pytest.approx(slope, rel=0.02, abs=0.005)
                compared += 1
        assert compared > 0.7 * tensor.numel()


def test_an_opaque_point_has_a_gradient_from_what_it_hides(device):
    points = leaf(np.float32([[0, 0, 1], [0, 0, 2]]), device)
    fragments = rasterize(points, 0.5, (1, 1), 2)
    image = composite(fragments, torch.tensor([[1.0], [3.0]], device=device))
    (grad,) = torch.autograd.grad(image.sum(), fragments.distance2)
    assert grad.flatten().tolist() == [(3 - 1) / 0.25, 0]


@pytest.mark.parametrize("blend", BLENDS)
def test_points_that_are_not_drawn_get_zeros(device, blend):
    points = leaf(np.float32([[np.nan, 0, 1], [0.1, 0, 1], [0, 0, -1]]), device)
    features = leaf(np.float32([[np.nan], [1], [np.inf]]), device)
    composite(rasterize(points, 0.5, (4, 4), 2), features, blend).sum().backward()
    for grad in (points.grad, features.grad):
        assert grad.isfinite().all()
        assert not grad[[0, 2]].any()
    assert features.grad[1] > 0


@pytest.mark.parametrize("size", [0, 3])
def test_nothing_drawn_and_no_voxels(device, size):
    points = leaf(np.full((size, 3), 9, np.float32), device)
    grid = {"cell_size": 1, "range": (0, 1)}
    results = [
        composite(rasterize(points, 0.1, (4, 4), 2), points),
        voxelize_padded(points, max_points_per_voxel=2, **grid).voxels,
        reduce(points, pointmill.voxelize(points, **grid), "max"),
    ]
    sum(result.sum() for result in results).backward()
    assert_same(points.grad, np.zeros((size, 3), np.float32))


@pytest.mark.parametrize("blend", BLENDS)
def test_gradients_are_the_same_on_every_run(device, blend):
    def gradients():
        points, features = leaf(cloud(3000, 3), device), leaf(cloud(3000, seed=1), device)
        random_loss(composite(rasterize(points, 0.2, (64, 96), 8), features, blend)).backward()
        return points.grad, features.grad

    first = gradients()
    assert first[1].count_nonzero() > 500
    assert_same([gradients() for _ in range(3)], [first] * 3)


@pytest.mark.parametrize("reduction", ["mean", "sum", "min", "max", "first"])
def test_reductions_by_finite_differences(device, reduction):
    points = torch.tensor(cloud(40), device=device)
    voxels = pointmill.voxelize(points, 1, range=(-1, (1, 1, 0.5)), max_points_per_voxel=4)
    features = leaf(cloud(40, 2, seed=1, dtype=np.float64), device)
    assert voxels.dropped.over_point_cap > 0 < voxels.dropped.out_of_range
    assert torch.autograd.gradcheck(lambda rows: reduce(rows, voxels, reduction), features)


@pytest.mark.parametrize("reduction", ["mean", "sum", "min", "max", "first"])
@pytest.mark.parametrize("trailing", [(), (2, 2)])
def test_reductions_over_any_lists_to_the_second_derivative(device, reduction, trailing):
    points = torch.tensor(cloud(8), device=device)
    nearest = pointmill.knn(points, 3, radius=0.9, exclude_self=True)
    by_hand = [-1, 3, 3, 0, -1, 3, -1, 7], [0, 0, 4, 5, 8]
    features = leaf(np.random.default_rng(0).normal(size=(8, *trailing)), device)
    assert nearest.indices.min() == -1
    for lists in (
        nearest,
        pointmill.radius_neighbors(points, 1.2),
        pointmill.invert_neighbors(nearest.indices, None, 8, padding=-1),
        tuple(torch.tensor(array, device=device) for array in by_hand),
    ):
        reducing = partial(reduce, voxels=lists, reduction=reduction)
        assert torch.autograd.gradcheck(reducing, features)
        assert torch.autograd.gradgradcheck(reducing, features, fast_mode=True)


def test_the_hessian_of_a_squared_sum(device):
    voxels = pointmill.voxelize(torch.zeros(2, 3, device=device), 1)
    hessian = torch.autograd.functional.hessian(
        lambda x: reduce(x, voxels, "sum").square().sum(), torch.ones(2, 1, device=device)
    )
    assert hessian.flatten().tolist() == [2] * 4


@pytest.mark.parametrize("reduction", ["mean", "max", "first"])
def test_gradients_over_shared_points_are_the_same_on_every_run_and_device(device, reduction):
    def gradient(device):
        features = leaf(cloud(50, seed=1), device)
        nearest = pointmill.knn(torch.tensor(cloud(50), device=device), 8, cloud(5000, seed=2))
        random_loss(reduce(features, nearest, reduction)).backward()
        return features.grad

    first = gradient("cpu")
    assert first.count_nonzero() > 50
    assert_same([gradient(device) for _ in range(3)], [first] * 3)


@pytest.mark.parametrize("keep_dtype", [False, True])
@pytest.mark.parametrize(("reduction", "expected"), [("mean", [0.5, 1.5]), ("max", [0, 2])])
def test_gradients_of_bfloat16(device, keep_dtype, reduction, expected):
    features = torch.tensor([1, 2], dtype=torch.bfloat16, device=device, requires_grad=True)
    lists = torch.tensor([[0, 1], [1, -1]], device=device), None
    reduce(features, lists, reduction, keep_dtype=keep_dtype).sum().backward()
    assert features.grad.tolist() == expected


def test_a_reduction_can_be_changed_in_place(device):
    features, lists = leaf(np.ones(2), device), (torch.tensor([[0, 1]], device=device), None)
    reduce(features, lists, "sum").mul_(3).backward()
    assert features.grad.tolist() == [3, 3]


def test_a_tie_goes_to_the_first_in_the_lists_order(device):
    features, lists = leaf(np.ones(3), device), (torch.tensor([[-1, 2, 0, 2]], device=device), None)
    reduce(features, lists, "min").backward()
    assert features.grad.tolist() == [0, 0, 1]


def test_the_mode_is_refused_where_it_would_need_a_gradient(device):
    features, lists = leaf(np.ones(2), device), (torch.tensor([[0, 1]], device=device), None)
    with pytest.raises(ValueError, match='reduction is "mode", but that has no gradient'):
        reduce(features, lists, "mode")
    assert reduce(features.detach(), lists, "mode").tolist() == [1]


def test_arrays_of_another_kind_are_refused(device):
    with pytest.raises(TypeError, match="voxels holds ndarray data"):
        reduce(leaf(cloud(), device), pointmill.voxelize(cloud(), 1))


def test_the_first_of_equal_maxima_gets_the_gradient(device):
    features = leaf(np.float32([[1, 0], [5, np.nan], [5, np.nan]]), device)
    voxels = pointmill.voxelize(torch.zeros(3, 3, device=device), 1)
    reduce(features, voxels, "max").sum().backward()
    assert host(features.grad).tolist() == [[0, 0], [1, 1], [0, 0]]


@pytest.mark.parametrize("order", ["key", "first-seen"])
def test_padded_voxels_by_finite_differences(device, order):
    options = {"max_points_per_voxel": 3, "max_voxels": 5, "order": order, "range": (-1, 0.8)}
    points = leaf(cloud(50, dtype=np.float64), device)
    assert min(list(vars(voxelize_padded(points, 1, **options).dropped).values())[1:4]) > 0
    assert torch.autograd.gradcheck(lambda rows: voxelize_padded(rows, 1, **options).voxels, points)
