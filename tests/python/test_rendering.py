"""The options of project, rasterize, composite and marching cubes, for each kind of array."""

import pickle
import re
from dataclasses import replace

import numpy as np
import pytest
from support import assert_same, cloud, host

from pointmill import Fragments, composite, marching_cubes, project, rasterize

LENS, SIZE = np.array([[9.0, 0, 4], [0, 9, 3], [0, 0, 1]]), (6, 8)
POSES = np.eye(4) + np.outer([1, 2, 3], np.outer([0.1, 0.2, 2, 0], [0, 0, 0, 1])).reshape(3, 4, 4)


def test_opacity_over_a_background_with_coverage(convert):
    fragments = rasterize(convert(np.float32([[0, 0, 1], [0, 0, 2]])), 0.5, (1, 1), 2)
    options = {"background": 8, "opacity": convert(np.float32([0.5, 0.25])), "coverage": True}
    images, coverage = composite(fragments, [[2], [16]], "over", **options)
    assert (images.item(), coverage.item()) == (1 + 2 + 3, 0.625)
    assert composite(fragments, [[2], [16]], "alpha", **options)[0].item() == 1 + 2


def test_a_pixel_footprint_ignores_the_radius(convert):
    fragments = rasterize(convert(np.float32([[0.9, -0.1, 1]])), 5, (2, 2), footprint="pixel")
    assert (fragments.radius, fragments.footprint) == (5, "pixel")
    assert composite(fragments, [[3]])[0, ..., 0].tolist() == [[0, 0], [3, 0]]


def test_many_cameras_give_a_packed_batch(convert):
    points = cloud(6)
    each = [project(points, LENS, SIZE, pose) for pose in POSES]
    for poses in convert(POSES), POSES.tolist(), list(POSES):
        assert_same(project(convert(points), LENS, SIZE, poses), np.concatenate(each))
    own = np.stack([seen[2 * b : 2 * b + 2] for b, seen in enumerate(each)])
    assert_same(project(convert(points.reshape(3, 2, 4)), [LENS] * 3, SIZE, POSES), own)
    assert_same(
        project(convert(points[:4]), LENS, SIZE, POSES, batch=[0, 0, 1, 1]), np.vstack(own[:2])
    )
    with pytest.raises(ValueError, match="intrinsics has 2 matrices, but"):
        project(points, [LENS] * 2, SIZE, POSES)
    with pytest.raises(ValueError, match="the number of cameras is 3, but"):
        project(points, LENS, SIZE, POSES, batch_splits=[0, 6])


def test_a_stacked_batch_has_stacked_radii_and_features(convert):
    points, radii = cloud(60), np.linspace(0.1, 0.5, 60)
    packed = rasterize(points, radii, SIZE, 2, batch_splits=[0, 30, 60])
    stacked, sizes = convert(points.reshape(2, 30, 4)), convert(radii.reshape(2, 30))
    images = composite(rasterize(stacked, sizes, SIZE, 2), stacked, opacity=sizes)
    assert_same(images, composite(packed, points, opacity=radii))


def test_only_the_fields_of_fragments_count(convert):
    points, radii = convert(cloud(60)), convert(np.full(60, 0.25, np.float32))
    fragments = rasterize(points, radii, SIZE, 2)
    expected = composite(fragments, points)
    radii *= 2
    by_hand = Fragments(fragments.indices, fragments.depth, fragments.distance2, 0.25)
    assert_same([composite(fragments, points), composite(by_hand, points)], [expected] * 2)
    scaled = replace(fragments, distance2=fragments.distance2 * 4, radius=radii)
    assert_same(composite(scaled, points), expected)
    with pytest.raises(ValueError, match=re.escape("it must be [60, F], one row for each point")):
        composite(fragments, cloud(61))


def test_fragments_that_version_0_1_pickled_ask_for_their_radius():
    fragments = rasterize(cloud(60), 0.25, SIZE)
    state = {name: getattr(fragments, name) for name in ("indices", "depth", "distance2")}

    class Earlier:
        def __reduce__(self):
            return Fragments.__new__, (Fragments,), {"_origin": fragments.dropped, **state}

    loaded = pickle.loads(pickle.dumps(Earlier()))
    assert loaded.dropped == fragments.dropped
    with pytest.raises(ValueError, match=r"fragments\.radius is None, but"):
        composite(loaded, cloud(60))
    assert_same(composite(replace(loaded, radius=0.25), cloud(60)), composite(fragments, cloud(60)))


def test_edges_attributes_and_an_offset(convert):
    z, y, x = np.mgrid[:2, :2, :3].astype(np.float32)
    colours = convert(np.stack([8 * x, z], -1))
    options = {"attributes": colours, "edges": True, "index_offset": convert(np.array([10, 0, -1]))}
    mesh = marching_cubes(convert(x), 1.25, **options)
    assert host(mesh.edges).tolist() == [[1, 2], [4, 5], [7, 8], [10, 11]]
    assert host(mesh.vertices).tolist() == [[11.25, j, k] for k in (-1, 0) for j in (0, 1)]
    assert host(mesh.attributes).tolist() == [[10, 0], [10, 0], [10, 1], [10, 1]]
    holed = marching_cubes(convert(x), 1.25, weights=convert(x + y + z < 4))
    assert (len(holed.faces), holed.dropped.unobserved) == (0, 1)
    with pytest.raises(TypeError, match=re.escape("index_offset is (0.5, 0, 0), but")):
        marching_cubes(x, index_offset=(0.5, 0, 0))
