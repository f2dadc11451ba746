"""Parts, smoothing and topology."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
import torch
from support import assert_same, host

import pointmill
from pointmill import Topology, keep_parts, smooth, topology


def ball_and_speck(convert=np.asarray, **options):
    """A ball of radius 6 around (9, 9, 9), meshed from a mask, and one stray sample."""
    position = np.moveaxis(np.indices((19, 19, 19)), 0, 3)
    mask = np.linalg.norm(position - 9, axis=3) < 6
    mask[1, 1, 1] = True
    extras = {"attributes": position, "normals": True, "edges": True, "triangles": True}
    return pointmill.marching_cubes(convert(mask), 0.5, inside="above", **extras, **options)


def test_the_largest_part_keeps_what_its_vertices_had(convert):
    mesh = ball_and_speck(convert)
    ball = pickle.loads(pickle.dumps(keep_parts(mesh, largest=True)))
    assert (topology(mesh).parts, ball.dropped_parts, ball.dropped_faces) == (2, 1, 8)
    assert topology(ball) == Topology(1, 0, 0, 0, True)
    assert type(ball.faces) is type(ball.vertex_indices) is type(mesh.faces)
    assert_same(host(ball.vertex_indices)[host(ball.faces)], mesh.faces[8:])
    for name in ("vertices", "normals", "edges", "attributes"):
        assert_same(getattr(ball, name), getattr(mesh, name)[6:])
    assert ball.triangles is None
    counts = [topology(keep_parts(mesh, min_faces=least)).parts for least in (8, 9, 10**6)]
    assert counts == [2, 1, 0]


def test_kept_vertices_keep_their_gradient_and_smoothing_says_that_it_has_none():
    mesh = ball_and_speck(torch.tensor)
    vertices = mesh.vertices.requires_grad_()
    keep_parts(mesh, largest=True).vertices.sum().backward()
    assert vertices.grad[:, 0].tolist() == [0] * 6 + [1] * (len(vertices) - 6)
    with pytest.warns(UserWarning, match="smooth gives no gradients"):
        smooth(mesh)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_smoothing_takes_out_the_steps_and_keeps_the_size(convert, dtype):
    rough = keep_parts(ball_and_speck(convert, dtype=dtype), largest=True)
    smoothed = smooth(rough)
    before, after = (np.linalg.norm(host(it.vertices) - 9, axis=1) for it in (rough, smoothed))
    assert after.std() < 0.75 * before.std()
    assert after.mean() == pytest.approx(before.mean(), rel=0.01)
    outward = (host(smoothed.vertices) - 9) / after[:, None]
    assert (host(smoothed.normals) * outward).sum(1).mean() > 0.99
    assert type(smoothed.vertices) is type(rough.vertices)
    assert after.dtype == dtype
    assert_same([smoothed.faces, smoothed.attributes], [rough.faces, rough.attributes])
    pair = host(rough.vertices), host(rough.faces).tolist()
    assert_same(smooth(pair).vertices, smoothed.vertices)


def test_topology_counts_each_fault():
    corners = [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 1]]
    assert topology((corners, [[0, 1, 2]])) == Topology(1, 3, 0, 0, False)
    assert topology((corners, [[0, 1, 2], [0, 1, 3], [0, 1, 4]])).non_manifold_edges == 1
    assert topology((corners, [[0, 1, 1]])).collapsed_faces == 1
    assert topology((corners, np.empty((0, 3), int))) == Topology(0, 0, 0, 0, False)


@pytest.mark.parametrize("function", [keep_parts, smooth, topology])
def test_a_bad_mesh_is_named(function):
    mesh = ball_and_speck()
    for bad, message in [
        ((np.eye(3), [[0, 1, 3]]), r"faces\[0, 2\] is 3"),
        ((np.eye(3), [[0, 1, 2**32]]), "faces is 4294967296"),
        ((np.eye(3), [[0, 1]]), "shape of faces"),
        ((np.eye(2), [[0, 1, 1]]), "shape of vertices"),
        (replace(mesh, attributes=mesh.attributes[1:]), "attributes has"),
    ]:
        with pytest.raises(ValueError, match=message):
            function(bad)
    with pytest.raises(TypeError, match="a Mesh or a pair"):
        function(mesh.vertices)


def test_bad_counts_are_named():
    for rounds in (-1, 201):
        with pytest.raises(ValueError, match=f"rounds is {rounds}"):
            smooth(ball_and_speck(), rounds)
    with pytest.raises(ValueError, match="min_faces is -1"):
        keep_parts(ball_and_speck(), min_faces=-1)
