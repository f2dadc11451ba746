"""Meshing a sparse volume."""

from pointmill import _native
from pointmill._elements import FLOAT32, INDEX, dtype_name, of_volume, plain_number
from pointmill._marching_cubes import Mesh
from pointmill._route import Route
from pointmill._tracing import operation
from pointmill._types import AnyArray, Counts, Inside, Kind, Matrix, PerAxis


@operation
def marching_cubes_blocks(
    blocks: Kind,
    block_coords: object,
    level: float | AnyArray = 0.0,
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
) -> Mesh[Kind]:
    """Mesh a sparse volume, in time and memory that follow its blocks and not their bounding box.

    It gives the triangles and normals of the dense volume that has NaN in the missing blocks.
    The arguments that are not listed here are those of :func:`marching_cubes`.

    Args:
        blocks: [n, 8, 8, 8] of any real dtype, each indexed [z, y, x].
        block_coords: Integers [n, 3]: x, y and z, within 2**20 of 0, in any order and none twice.
            The block at ``c`` holds the samples from ``8 * c`` on.
        weights: [n, 8, 8, 8].
        attributes: [n, 8, 8, 8, C].
        origin: The position of sample (0, 0, 0).
    """
    route = Route(blocks, backend)
    placement, wanted = (spacing, origin, pose, affine), (normals, active_cells, clean_up)
    arrays, record = _native.marching_cubes_blocks(
        route.engine,
        route.take("blocks", blocks, of_volume(blocks, route.cuda_index is not None, axes=4)),
        route.take("block_coords", block_coords, INDEX),
        route.take_any("weights", weights, FLOAT32),
        route.take_any("attributes", attributes, FLOAT32),
        (plain_number(level), inside, min_weight, placement, dtype_name(dtype), wanted),
        index_offset,
        triangles,
    )
    return Mesh(*route.give(arrays), _dropped=record)
