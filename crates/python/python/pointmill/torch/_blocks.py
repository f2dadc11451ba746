"""Meshing a sparse volume, which has no gradient."""

from torch import Tensor

import pointmill
from pointmill import Mesh
from pointmill._elements import dtype_name
from pointmill._types import Counts, Inside, Matrix, PerAxis
from pointmill.torch._marching_cubes import MESH, fake_mesh
from pointmill.torch._operator import Operator, plain
from pointmill.torch._tensors import expect_constants, expect_tensors


def marching_cubes_blocks(
    blocks: Tensor,
    block_coords: object,
    level: float | Tensor = 0.0,
    *,
    inside: Inside = "below",
    weights: object = None,
    min_weight: float = 0.0,
    attributes: object = None,
    spacing: PerAxis | None = None,
    origin: PerAxis | None = None,
    pose: Matrix | None = None,
    affine: Matrix | None = None,
    index_offset: Counts | None = None,
    dtype: object = "float32",
    normals: bool = False,
    active_cells: bool = False,
    clean_up: bool = False,
    triangles: bool = False,
    backend: str | None = None,
) -> Mesh[Tensor]:
    """As :func:`pointmill.marching_cubes_blocks`. It refuses what requires a gradient."""
    expect_tensors(blocks=blocks)
    expect_constants(blocks=blocks, level=level, attributes=attributes)
    expect_constants(spacing=spacing, origin=origin, pose=pose, affine=affine)
    volume = blocks, block_coords, level, inside, weights, min_weight, attributes
    placement = spacing, origin, pose, affine, index_offset, dtype_name(dtype)
    return Mesh(**_MESH(*volume, *placement, normals, active_cells, clean_up, triangles, backend))


_MESH = Operator(
    "marching_cubes_blocks",
    "Tensor blocks, Tensor block_coords, Tensor level, str inside, Tensor? weights, "
    "float min_weight, Tensor? attributes, Tensor? spacing, Tensor? origin, Tensor? pose, "
    "Tensor? affine, Tensor? index_offset, str dtype, bool normals, bool active_cells, "
    "bool clean_up, bool triangles, str? backend",
    MESH,
    plain(pointmill.marching_cubes_blocks),
    lambda call: fake_mesh(call, call.blocks),
)
