"""Gradients against the same formulas in float64, written with PyTorch's own operations."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from support import TORCH_DEVICES, arrays_of, assert_same, cloud, every_input, every_result

import pointmill.torch as ops

pytestmark = pytest.mark.parametrize("device", TORCH_DEVICES)

H, W = SIZE = 6, 9
LENS = np.array([[7.0, 0, 4.2], [0, 8, 2.4], [0, 0, 1]])


def leaves(device, *arrays, dtype=torch.float32):
    return [torch.tensor(each, dtype=dtype, device=device, requires_grad=True) for each in arrays]


def assert_gradients_agree(ours, reference, inputs, tolerance=2e-5):
    """Of the same random loss, within `tolerance` of each one's greatest."""
    wide = [each.detach().cpu().double().requires_grad_() for each in inputs]
    got, expected = ours(*inputs), reference(*wide)
    torch.testing.assert_close(got.cpu().double(), expected, rtol=1e-4, atol=1e-4)
    weights = torch.randn(got.shape, generator=torch.Generator().manual_seed(0))
    exact = torch.autograd.grad(expected, wide, weights.double(), materialize_grads=True)
    found = torch.autograd.grad(got, inputs, weights.to(got))
    assert any(each.any() for each in exact)
    for one, other in zip(found, exact, strict=True):
        assert (one.cpu() - other).abs().max() <= tolerance * other.abs().max()


def projected(points, lens, pose, orthographic):
    x, y, z = (points[..., :3] @ pose[..., :3, :3].mT + pose[..., None, :3, 3]).unbind(-1)
    u, v = (x, y) if orthographic else (x / z, y / z)
    fx, fy, cx, cy = (lens[..., None, i, j] for i, j in [(0, 0), (1, 1), (0, 2), (1, 2)])
    columns = (W - 1 - 2 * (fx * u + cx)) / H, (H - 1 - 2 * (fy * v + cy)) / H, z
    return torch.stack(torch.broadcast_tensors(*columns), -1)


@pytest.mark.parametrize("orthographic", [False, True])
@pytest.mark.parametrize(
    ("clouds", "lenses", "poses"),
    [((), (), ()), ((), (), (2,)), ((), (2,), ()), ((2,), (2,), (2,)), ((2,), (), ())],
)
def test_project(device, orthographic, clouds, lenses, poses):
    random = np.random.default_rng(0)
    pose = np.eye(4)[:3] + random.normal(0, 0.1, (*poses, 3, 4)) + np.outer([0, 0, 4], [0, 0, 0, 1])
    lens = LENS + (LENS > 1) * random.normal(size=(*lenses, 3, 3))
    inputs = leaves(device, random.uniform(-1, 1, (*clouds, 20, 4)), lens, pose)
    assert_gradients_agree(
        lambda p, k, m: ops.project(p, k, SIZE, m, orthographic=orthographic),
        lambda *wide: projected(*wide, orthographic).reshape(*clouds, -1, 3),
        inputs,
    )


def test_a_camera_may_be_on_the_host_and_made_of_parameters(device):
    (points,), (focal, pose) = leaves(device, cloud(9) + 3), leaves("cpu", 7.0, np.eye(4))
    assert_gradients_agree(
        lambda p, f, m: ops.project(p, [[f, 0, 4], [0, f, 2], [0, 0, 1]], SIZE, m),
        lambda p, f, m: projected(
            p, f * torch.eye(3) + torch.tensor([[0, 0, 4], [0, 0, 2], [0, 0, 0]]), m, False
        ),
        [points, focal, pose],
    )


def rendered(indices, footprint, blend, points, radius, features, opacity, background):
    """The images, with the coverage and the first depth as two more channels."""
    used, at = indices >= 0, indices.clamp(min=0).long()
    x = (W - 1 - 2 * torch.arange(W).double())[:, None] / H
    y = (H - 1 - 2 * torch.arange(H).double())[:, None, None] / H
    distance2 = (points[at, 0] - x) ** 2 + (points[at, 1] - y) ** 2
    rim = distance2 / radius.expand(len(points))[at] ** 2
    weights = used * opacity[at] * (1 - rim if footprint == "disc" else 1)
    passed = torch.cat([torch.ones_like(rim[..., :1]), 1 - weights], -1).cumprod(-1)
    shares = {
        "alpha": weights * passed[..., :-1],
        "over": weights * passed[..., :-1],
        "normalized": weights / weights.sum(-1, keepdim=True).clamp(min=1e-4),
        "nearest": used * (torch.arange(indices.shape[-1]) == 0),
    }[blend]
    behind = passed[..., -1:] if blend == "over" else ~used[..., :1]
    images = (shares[..., None] * features[at]).sum(-2) + behind * background
    depth = torch.where(used, points[at, 2], -1)
    return torch.cat([images, 1 - passed[..., -1:], depth[..., :1]], -1)


@pytest.mark.parametrize("blend", ["alpha", "over", "normalized", "nearest"])
@pytest.mark.parametrize(("footprint", "radii"), [("disc", 30), ("disc", ()), ("pixel", 30)])
def test_rendering(device, blend, footprint, radii):
    random, options = (
        np.random.default_rng(1),
        {"footprint": footprint, "batch_splits": [0, 22, 30]},
    )
    arrays = cloud(30) + np.float32([0, 0, 2, 0]), random.uniform(0.4, 0.7, radii)
    background = [0.3, 0.9] if radii else 0.4
    inputs = leaves(device, *arrays, cloud(30, 2), random.uniform(0.3, 1, 30), background)

    def ours(points, radius, features, opacity, background):
        fragments = ops.rasterize(points, radius, SIZE, 3, **options)
        behind = {"opacity": opacity, "background": background, "coverage": True}
        images, coverage = ops.composite(fragments, features, blend, **behind)
        return torch.cat([images, coverage[..., None], fragments.depth[..., :1]], -1)

    indices = ops.rasterize(*inputs[:2], SIZE, 3, **options).indices.cpu()
    assert_gradients_agree(ours, lambda *wide: rendered(indices, footprint, blend, *wide), inputs)


def test_the_coverage_alone_and_a_stacked_batch(device):
    inputs = leaves(
        device, cloud(30).reshape(2, 15, 4) + np.float32([0, 0, 2, 0]), np.full((2, 15), 0.5)
    )
    indices = ops.rasterize(*inputs, SIZE, 3).indices.cpu()

    def ours(points, radius):
        fragments = ops.rasterize(points, radius, SIZE, 3)
        return ops.composite(fragments, points, opacity=radius, coverage=True)[1]

    def reference(points, radius):
        rows, radii = points.flatten(0, 1), radius.flatten()
        return rendered(indices, "disc", "alpha", rows, radii, rows, radii, 0)[..., -2]

    assert_gradients_agree(ours, reference, inputs)


@pytest.mark.parametrize("inside", ["below", "above"])
@pytest.mark.parametrize(("dtype", "pairs"), [("float32", False), (torch.float64, True)])
def test_marching_cubes(device, inside, dtype, pairs):
    random, affine = np.random.default_rng(0), np.eye(4)[:3] + np.arange(12).reshape(3, 4) / 9
    samples = random.choice([-1, 1], (4, 5, 6)) * random.uniform(0.5, 1, (4, 5, 6))
    volume = np.stack([samples, random.uniform(-0.1, 1, samples.shape)], -1) if pairs else samples
    options = {"inside": inside, "affine": affine, "dtype": dtype, "index_offset": (3, -2, 1)}
    inputs = leaves(device, volume, 0.1)
    mesh = ops.marching_cubes(*inputs, edges=True, **options).to("cpu")

    def reference(volume, level):
        a, b = (volume[..., 0] if pairs else volume).flatten()[mesh.edges].unbind(1)
        ends = torch.stack(torch.unravel_index(mesh.edges, samples.shape)[::-1], -1).double()
        grid = ends[:, 0].lerp(ends[:, 1], ((level - a) / (b - a))[:, None])
        matrix = torch.tensor(affine)
        return (grid + torch.tensor([3, -2, 1])) @ matrix[:, :3].T + matrix[:, 3]

    assert_gradients_agree(lambda *x: ops.marching_cubes(*x, **options).vertices, reference, inputs)
    assert_gradients_agree(
        lambda *given: ops.marching_cubes(*given, triangles=True, **options).triangles,
        lambda *wide: reference(*wide)[mesh.faces],
        inputs,
    )


def test_a_mesh_refuses_gradients_that_it_cannot_give(device):
    volume, origin = leaves(device, cloud(6).reshape(2, 3, 4), [0, 0, 0])
    with pytest.raises(ValueError, match="clean_up is set, but welded vertices have no gradient"):
        ops.marching_cubes(volume, clean_up=True)
    with pytest.raises(ValueError, match="origin requires a gradient, but it can get none"):
        ops.marching_cubes(volume, origin=origin)
    assert ops.marching_cubes(volume).edges is None


SEARCHES = {
    "knn": lambda p, q: ops.knn(p, 3, q, dimensions=2),
    "own": lambda p, q: ops.knn(p.view(2, 6, 4), 2, exclude_self=True),
    "radius": lambda p, q: ops.radius_neighbors(p, 1.0, q, distances=True),
    "index": lambda p, q: ops.NeighborIndex(p).knn(2, q),
    "index of radius": lambda p, q: ops.NeighborIndex(p).radius_neighbors(1.0, distances=True),
}


@pytest.mark.parametrize("name", SEARCHES)
def test_distances(device, name):
    def distances(points, queries):
        return SEARCHES[name](points, queries).distance2

    arrays = cloud(12), cloud(5, 3, seed=1)
    assert torch.autograd.gradcheck(distances, leaves(device, *arrays, dtype=torch.float64))
    narrow = leaves(device, *arrays)
    assert_gradients_agree(lambda p, q: distances(p, q) + 0 * q.sum(), distances, narrow)


def test_padding_passes_no_gradient(device):
    (points,) = leaves(device, [[0.0], [3.0]])
    ops.knn(points, 4, exclude_self=True).distance2.backward(torch.ones(2, 4, device=device))
    assert points.grad.tolist() == [[-12], [12]]


@pytest.mark.parametrize("shape", [(4,), (4, 2, 2)])
def test_spread_and_inverted_attributes_to_the_second_derivative(device, shape):
    rows = leaves(device, np.random.default_rng(0).normal(size=shape), dtype=torch.float64)
    owners = torch.tensor([[3, -1], [0, 3]], device=device)
    for function in (
        lambda x: ops.spread(x, owners, 5),
        lambda x: ops.invert_neighbors(owners, None, 4, x.view(2, 2, -1), padding=-1).attributes,
    ):
        assert torch.autograd.gradcheck(function, rows)
        assert torch.autograd.gradgradcheck(function, rows, fast_mode=True)


def test_a_second_derivative_is_right_or_raises(device):
    inputs = every_input(lambda array: torch.tensor(array, device=device), 60)
    learning = [inputs[place].requires_grad_() for place in (0, 3)]
    results = every_result(ops, inputs, size=60)
    # Reduce, spread and inverted attributes are checked by finite differences.
    for place in (2, 6, 7, 8, 10, 11, 12, 13, 18, 19):
        for output in (array for array in arrays_of(results[place]) if array.requires_grad):
            first = torch.autograd.grad(
                output.square().sum(), learning, create_graph=True, allow_unused=True
            )
            with pytest.raises(RuntimeError, match="pointmill has no second derivative of"):
                sum(each.sum() for each in first if each is not None).backward(retain_graph=True)


def test_a_disc_on_white_darkens_the_image_as_it_grows(device):
    def mean_pixel(radius):
        fragments = ops.rasterize(torch.tensor([[0.0, 0, 1]], device=device), radius, (64, 64))
        grey = torch.full((1, 1), 0.5, device=device)
        return ops.composite(fragments, grey, "over", background=1).double().mean()

    (radius,) = leaves(device, 0.5)
    mean_pixel(radius).backward()
    slope = (mean_pixel(0.5001) - mean_pixel(0.4999)).item() / 0.0002
    assert radius.grad.item() == pytest.approx(slope, rel=0.01)
    # This is the slope without pixels.
    assert slope == pytest.approx(-np.pi / 16, rel=0.03)


def test_points_pose_and_colours_all_train(device):
    inputs = points, pose, colours = leaves(
        device, cloud(30) + np.float32([0, 0, 3, 0]), np.eye(4), cloud(30)
    )
    fragments = ops.rasterize(ops.project(points, LENS, SIZE, pose), 0.3, SIZE, 4)
    ops.composite(fragments, colours).square().sum().backward()
    assert all(each.grad.count_nonzero() >= 12 for each in inputs)


def test_replaced_distances_are_obeyed_both_ways(device):
    fragments = ops.rasterize(torch.tensor([[0.0, 0, 1]], device=device), 0.5, (1, 1))
    distance2, features = leaves(device, [[[[0.125]]]], [[3.0]])
    image = ops.composite(replace(fragments, distance2=distance2), features)
    image.backward(torch.ones_like(image))
    assert [image.item(), distance2.grad.item(), features.grad.item()] == [1.5, -12, 0.5]


def test_fragments_keep_the_radii_that_they_were_drawn_with(device):
    points, radii = torch.tensor(cloud(30), device=device), torch.full((30,), 0.4, device=device)
    fragments = ops.rasterize(points, radii, SIZE)
    before = ops.composite(fragments, points)
    radii *= 2
    assert_same(ops.composite(fragments, points), before)
