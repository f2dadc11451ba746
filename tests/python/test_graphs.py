"""The calls that never wait, captured with torch.cuda.graph."""

import gc

import numpy as np
import pytest
import torch
from support import assert_same, cloud, host

import pointmill
import pointmill.torch

pytestmark = pytest.mark.gpu

MODULES = pytest.mark.parametrize("module", [pointmill, pointmill.torch])
SPLITS = [0, 700, 2000]


def captured(function):
    """There is no call beforehand, so kernels are loaded and scratch is taken while capturing."""
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = function()
    return graph, result


@MODULES
def test_padded_voxels_have_room_for_the_most_voxels(module):
    options = {"range": (-1, 0.9), "max_points_per_voxel": 3, "max_voxels": 100}
    options |= {"order": "first-seen", "batch_splits": SPLITS, "batch_column": True}
    points = torch.zeros(2000, 4, device="cuda")
    graph, padded = captured(lambda: module.voxelize_padded(points * 1, 0.3, **options))
    for scale in (1, 0.3, 2):
        points.copy_(torch.tensor(scale * cloud()))
        graph.replay()
        expected = pointmill.voxelize_padded(scale * cloud(), 0.3, **options)
        assert padded.dropped == expected.dropped
        for name, unused in ("voxels", 0), ("coords", -1), ("counts", 0):
            used, rest = np.split(host(getattr(padded, name)), [len(expected.counts)])
            assert_same(used, getattr(expected, name))
            assert len(used) + len(rest) == 200
            assert (rest == unused).all()
        assert_same(padded.batch_splits, expected.batch_splits)
        assert_same(padded.point_to_voxel, expected.point_to_voxel)


def draw(module, points, radius):
    fragments = module.rasterize(points, radius, (40, 50), 4, batch_splits=SPLITS)
    options = {"background": [1, 2, 3, 4], "opacity": points[:, 3] ** 2, "coverage": True}
    return fragments, module.composite(fragments, points, "over", **options)


@MODULES
@pytest.mark.parametrize("own_radii", [False, True])
def test_rendering_follows_new_contents_after_all_else_is_gone(module, own_radii):
    points, radii = torch.zeros(2000, 4, device="cuda"), np.linspace(0, 0.2, 2000, dtype="f4")
    radius = torch.tensor(radii, device="cuda") if own_radii else 0.1
    graph, (images, coverage) = captured(lambda: draw(module, points, radius)[1])
    gc.collect()
    pointmill.release_memory()
    other, _ = captured(lambda: draw(module, points + 1, radius))
    for seed in range(3):
        points.copy_(torch.tensor(cloud(seed=seed)))
        other.replay()
        graph.replay()
        _, expected = draw(pointmill, cloud(seed=seed), radii if own_radii else 0.1)
        assert_same([images, coverage], expected)


def test_a_bad_element_is_skipped_and_reported_later():
    points, radii = torch.tensor(cloud(), device="cuda"), torch.full((2000,), 0.1, device="cuda")
    graph, fragments = captured(lambda: pointmill.rasterize(points, radii, (8, 8)))
    radii[5] = -1
    graph.replay()
    with pytest.raises(ValueError, match=r"radius\[5\] is -1"):
        _ = fragments.dropped
    radii[5] = 0.1
    graph.replay()
    assert fragments.dropped == pointmill.rasterize(cloud(), 0.1, (8, 8)).dropped


def test_what_cannot_be_captured_is_refused_and_the_capture_goes_on():
    points = torch.tensor(cloud(), device="cuda")

    def attempts():
        with pytest.raises(RuntimeError, match="a CUDA graph is being captured, but"):
            pointmill.voxelize(points, 1)
        with pytest.raises(ValueError, match="max_voxels"):
            pointmill.voxelize_padded(
                points, 1, range=(0, 1), order="first-seen", max_points_per_voxel=2
            )
        return points + 1

    graph, result = captured(attempts)
    graph.replay()
    assert_same(result, cloud() + 1)
