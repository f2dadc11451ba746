"""Meshing a level surface."""

from dataclasses import dataclass
from typing import Generic

from pointmill import _native
from pointmill._elements import FLOAT32, dtype_name, of_volume, plain_number
from pointmill._results import Result
from pointmill._route import Route
from pointmill._tracing import operation
from pointmill._types import AnyArray, Array, Counts, Inside, Kind, Matrix, PerAxis


@dataclass(frozen=True, eq=False)
class Mesh(Result, Generic[Array]):
    """An indexed triangle mesh.

    Attributes:
        vertices: float32 or float64 [V, 3]: x, y and z.
        faces: int32 [F, 3]: vertex indices, counter-clockwise seen from outside.
        normals: float32 [V, 3], on request: outward unit normals.
        active_cells: int32 [A, 3], on request: the cells that gave faces, as x, y, z, in the faces'
            order.
        face_counts: int32 [A], with ``active_cells``: how many faces each gave.
        triangles: [F, 3, 3], as the vertices, on request: the corners of each face.
        triangle_normals: float32 [F, 3], with ``triangles``: flat unit normals, or zeros for a face
            with no area.
        edges: int64 [V, 2], on request: the numbers of each vertex's two samples,
            ``(z * ny + y) * nx + x``.
        attributes: float32 [V, C], if the volume had them: their values at the vertices.
    """

    vertices: Array
    faces: Array
    normals: Array | None
    active_cells: Array | None
    face_counts: Array | None
    triangles: Array | None
    triangle_normals: Array | None
    edges: Array | None = None
    attributes: Array | None = None


@operation
def marching_cubes(
    volume: Kind,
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
    edges: bool = False,
    active_cells: bool = False,
    clean_up: bool = False,
    triangles: bool = False,
    backend: str | None = None,
) -> Mesh[Kind]:
    """Mesh the surface where ``volume`` crosses ``level``. No surface gives an empty mesh.

    Args:
        volume: [nz, ny, nx] of any real dtype, rounded to float32 if it is wider; or
            [nz, ny, nx, 2], pairs of a value and its weight.
        level: The value on the surface.
        inside: ``"below"`` for signed distances, ``"above"`` for CT or occupancy.
        weights: [nz, ny, nx]; a boolean mask will do. A cell gives faces only if all its corners
            are finite and weigh more than ``min_weight``.
        min_weight: See ``weights``.
        attributes: [nz, ny, nx, C], such as colours, to interpolate at the vertices.
        spacing: The distance between samples along x, y and z.
        origin: The position of the first sample.
        pose: [3, 4] or [4, 4], applied after ``spacing`` and ``origin``.
        affine: [3, 4] or [4, 4], from grid x, y, z to the world, in place of those three.
        index_offset: Whole numbers to add to every sample's x, y and z, so that chunks of one
            volume give the same vertices along their borders.
        dtype: That of the vertices. Use float64 for map coordinates.
        normals: Also give vertex normals.
        edges: Also give each vertex's two samples. Not with ``clean_up``.
        active_cells: Also give the cells that gave faces. Not with ``clean_up``.
        clean_up: Weld the vertices that land on one sample, and drop the collapsed faces.
        triangles: Also give the faces as loose triangles with flat normals.
        backend: Where the work runs. The default is where the data is.
    """
    route = Route(volume, backend)
    placement, wanted = (spacing, origin, pose, affine), (normals, active_cells, clean_up)
    arrays, record = _native.marching_cubes(
        route.engine,
        take_volume(route, volume),
        route.take_any("weights", weights, FLOAT32),
        route.take_any("attributes", attributes, FLOAT32),
        (plain_number(level), inside, min_weight, placement, dtype_name(dtype), wanted),
        index_offset,
        edges,
        triangles,
    )
    return Mesh(*route.give(arrays), _dropped=record)


def take_volume(route: Route, volume: object) -> object:
    return route.take("volume", volume, of_volume(volume, route.cuda_index is not None))
