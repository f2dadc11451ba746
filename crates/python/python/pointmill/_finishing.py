"""Finishing a mesh. The work is done on the host, and results return to the mesh's device."""

import sys
import warnings
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from pointmill import _native
from pointmill._elements import FLOAT32, INT64, REAL
from pointmill._engines import named_engine
from pointmill._libraries import library_of
from pointmill._marching_cubes import Mesh
from pointmill._tracing import needs_gradient
from pointmill._types import Array, Kind

Surface: TypeAlias = Mesh[Array] | tuple[Array, object]


@dataclass(frozen=True, eq=False, kw_only=True)
class KeptParts(Mesh[Array]):
    """The :class:`Mesh` that :func:`keep_parts` left.

    Attributes:
        vertices: [V, 3], in the dtype that they had.
        faces: int32 [F, 3]: indices of the kept vertices.
        normals: float32 [V, 3], if the mesh had them.
        edges: int64 [V, 2], if the mesh had them.
        attributes: float32 [V, C], if the mesh had them.
        active_cells: ``None``, in place of [A, 3].
        face_counts: ``None``, in place of [A].
        triangles: ``None``, in place of [F, 3, 3], which is ``vertices[faces]``.
        triangle_normals: ``None``, in place of [F, 3].
        vertex_indices: int32 [V]: the former index of each vertex, in ascending order.
        dropped_parts: How many parts went.
        dropped_faces: How many faces they had.
    """

    vertex_indices: Array
    dropped_parts: int
    dropped_faces: int


@dataclass(frozen=True)
class Topology:
    """How the faces of a mesh hang together.

    For edges and faces, vertices at one position count as one, as they do in an STL file.

    Attributes:
        parts: The connected parts, as :func:`keep_parts` finds them.
        open_edges: The edges that more faces run along one way than the other, as at a hole.
        non_manifold_edges: The edges of more than two faces.
        collapsed_faces: The faces with two corners at one position.
        is_watertight: Whether there are faces, and none of those three faults.
    """

    parts: int
    open_edges: int
    non_manifold_edges: int
    collapsed_faces: int
    is_watertight: bool


def keep_parts(
    mesh: Surface[Kind], *, largest: bool = False, min_faces: int = 0
) -> KeptParts[Kind]:
    """Drop stray parts, and every vertex that no face then uses. Faces that share one are a part.

    What stays keeps its order, normals, attributes, edges and gradients. Active cells and loose
    triangles are left out.

    Args:
        mesh: A :class:`Mesh`, or a pair ``(vertices, faces)``.
        largest: Keep only the part with the most faces; among equals, that of the lowest vertex.
        min_faces: Drop the parts that have fewer faces than this, the largest too.
    """
    whole = _as_mesh(mesh)
    indices, faces, parts, lost = _native.keep_parts(
        len(whole.vertices), _host_faces(whole), largest, min_faces
    )

    def kept(rows: Any) -> Any:
        return None if rows is None else rows[_beside(rows, indices)]

    return KeptParts(
        kept(whole.vertices),
        _beside(whole.vertices, faces),
        kept(whole.normals),
        *_NO_EXTRAS,
        kept(whole.edges),
        kept(whole.attributes),
        vertex_indices=_beside(whole.vertices, indices),
        dropped_parts=parts,
        dropped_faces=lost,
        _dropped=whole._dropped,
    )


def smooth(mesh: Surface[Kind], rounds: int = 10) -> Mesh[Kind]:
    """Smooth a mesh without shrinking it, by Taubin's method. It passes on no gradient.

    The rims of holes stay where they are, and normals are computed anew if there are any. Faces,
    attributes and edges stay. Active cells and loose triangles are left out.

    Args:
        mesh: A :class:`Mesh`, or a pair ``(vertices, faces)``.
        rounds: Up to 200. Ten take the steps out of a mesh of voxels.
    """
    rough = _as_mesh(mesh)
    if needs_gradient(rough.vertices) and sys.modules["torch"].is_grad_enabled():
        message = "smooth gives no gradients, but the vertices require one; detach them"
        warnings.warn(message, stacklevel=2)
    normals = None if rough.normals is None else FLOAT32.triples("normals", rough.normals)
    arrays = REAL.triples("vertices", rough.vertices), _host_faces(rough), normals
    vertices, normals = _native.smooth(named_engine("cpu"), *arrays, rounds)
    return Mesh(
        _beside(rough.vertices, vertices),
        rough.faces,
        None if normals is None else _beside(rough.vertices, normals),
        *_NO_EXTRAS,
        rough.edges,
        rough.attributes,
        _dropped=rough._dropped,
    )


def topology(mesh: Surface[Any]) -> Topology:
    """Count the parts of a mesh or a pair ``(vertices, faces)``, and what is not watertight."""
    whole = _as_mesh(mesh)
    vertices = REAL.only("float64").triples("vertices", whole.vertices)
    return Topology(*_native.topology(vertices, _host_faces(whole)))


# The fields of a mesh from `active_cells` to `triangle_normals`.
_NO_EXTRAS = None, None, None, None


def _as_mesh(mesh: object) -> Mesh[Any]:
    match mesh:
        case Mesh():
            whole = mesh
        case (vertices, faces):
            arrays = [library_of(array).wrap(array) for array in (vertices, faces)]
            whole = Mesh(arrays[0], arrays[1], None, *_NO_EXTRAS)
        case _:
            rule = "it must be a Mesh or a pair (vertices, faces)"
            raise TypeError(f"mesh is a {type(mesh).__name__}, but {rule}")
    shape = list(whole.vertices.shape)
    if shape[1:] != [3]:
        raise ValueError(f"the shape of vertices is {shape}, but it must be [V, 3]")
    for name in ("normals", "edges", "attributes"):
        if (rows := getattr(whole, name)) is not None and len(rows) != shape[0]:
            raise ValueError(f"{name} has {len(rows)} rows, but there are {shape[0]} vertices")
    return whole


def _host_faces(mesh: Mesh[Any]) -> Any:
    faces = INT64.triples("faces", mesh.faces)
    narrow = faces.astype(np.int32)
    if (wrapped := faces[narrow != faces]).size:
        raise ValueError(f"an index in faces is {wrapped[0]}, but it must be that of a vertex")
    return narrow


def _beside(other: Any, array: Any) -> Any:
    """A NumPy array as the kind of ``other``, on its device."""
    library = library_of(other)
    return library.from_numpy(array, library.device(other))
