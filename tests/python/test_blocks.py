"""Marching cubes of sparse volumes."""

import numpy as np
import pytest
import torch
from support import TORCH_DEVICES, assert_same, host

import pointmill.torch
from pointmill import marching_cubes, marching_cubes_blocks

COORDS = np.array([[0, 0, 0], [-1, 0, 0], [0, 1, 1], [0, 1, 0], [-1, 1, 1]], np.int32)


def noise(*channels, seed=0):
    return np.random.default_rng(seed).normal(size=(5, 8, 8, 8, *channels)).astype(np.float32)


def dense(blocks):
    volume = np.full((16, 16, 16, *blocks.shape[4:]), np.nan, np.float32)
    for block, (x, y, z) in zip(blocks, 8 * (COORDS - COORDS.min(0)), strict=True):
        volume[z : z + 8, y : y + 8, x : x + 8] = block
    return volume


def sorted_faces(mesh):
    rows = np.hstack([host(mesh.vertices), host(mesh.normals), host(mesh.attributes)])
    faces = rows[host(mesh.faces)].reshape(len(mesh.faces), -1)
    return faces[np.lexsort(faces.T)]


def test_blocks_give_the_faces_of_the_dense_volume(convert, backend):
    blocks, weights, colors = noise(), noise(seed=1), noise(2, seed=2)
    options = {"min_weight": -2, "spacing": (1, 0.3, 2), "origin": 5, "normals": True}
    extras = {"weights": convert(weights), "attributes": convert(colors), "backend": backend}
    sparse = marching_cubes_blocks(convert(blocks), convert(COORDS), 0.2, **extras, **options)
    extras = {"weights": dense(weights), "attributes": dense(colors), "index_offset": (-8, 0, 0)}
    whole = marching_cubes(dense(blocks), 0.2, **extras, **options)
    assert type(sparse.vertices) is type(convert(blocks))
    assert len(sparse.vertices) == len(whole.vertices) > 1000
    assert_same(sorted_faces(sparse), sorted_faces(whole))


@pytest.mark.parametrize("dtype", [np.int8, np.float16, np.float64])
def test_blocks_of_any_dtype_in_any_order(convert, dtype):
    blocks = (noise() * 20).round()
    mesh = marching_cubes_blocks(convert(blocks[::-1].astype(dtype)), COORDS[::-1].tolist(), 0.5)
    assert_same(mesh, marching_cubes_blocks(blocks, COORDS, 0.5))


def test_far_blocks_and_none(backend):
    plane = np.broadcast_to(np.arange(8.0) - 3.5, (2, 8, 8, 8))
    ends = [[-(2**20)] * 3, [2**20] * 3]
    mesh = marching_cubes_blocks(plane, ends, dtype="float64", backend=backend)
    assert np.unique(mesh.vertices[:, 0]).tolist() == [3.5 - 2**23, 3.5 + 2**23]
    assert marching_cubes_blocks(plane[:0], COORDS[:0], backend=backend).faces.shape == (0, 3)


@pytest.mark.parametrize("device", TORCH_DEVICES)
def test_it_is_an_operator_without_a_gradient(device):
    def mesh(blocks, coords, colors):
        return pointmill.torch.marching_cubes_blocks(blocks, coords, 0.1, attributes=colors)

    arguments = [torch.tensor(array, device=device) for array in (noise(), COORDS, noise(2))]
    expected = marching_cubes_blocks(noise(), COORDS, 0.1, attributes=noise(2))
    assert_same(mesh(*arguments), expected)
    assert_same(torch.compile(mesh, fullgraph=True, backend="aot_eager")(*arguments), expected)
    wanted = True, True, False, True
    options = "below", None, 0.0, arguments[2], *[None] * 5, "float32", *wanted, None
    operator = torch.ops.pointmill.marching_cubes_blocks.default
    torch.library.opcheck(operator, (*arguments[:2], torch.tensor(0.1), *options))
    with pytest.raises(ValueError, match="blocks requires a gradient"):
        mesh(arguments[0].requires_grad_(), *arguments[1:])


def test_bad_blocks_are_named():
    for blocks, coords, message in [
        (noise()[:, :7], COORDS, r"blocks .* \[n, 8, 8, 8\]"),
        (noise(), COORDS[:4], "block_coords"),
        (noise(), COORDS[[0, 1, 2, 3, 1]], "block_coords"),
        (noise(), COORDS * 2**21, "block_coords"),
    ]:
        with pytest.raises(ValueError, match=message):
            marching_cubes_blocks(blocks, coords)
    with pytest.raises(TypeError, match="block_coords has dtype float"):
        marching_cubes_blocks(noise(), COORDS / 2)
