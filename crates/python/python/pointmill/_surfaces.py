"""Reading volumes and writing meshes. The format follows from the extension."""

import os
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pointmill import _native
from pointmill._elements import FLOAT32, INT64, REAL
from pointmill._files import Path, warn_of
from pointmill._marching_cubes import Mesh

Space: TypeAlias = Literal["mm", "ras"]


@dataclass(frozen=True, eq=False)
class Volume:
    """Samples on a regular grid, as :func:`marching_cubes` takes them."""

    values: NDArray[np.float32]
    """[nz, ny, nx]."""
    weights: NDArray[np.float32] | None
    """[nz, ny, nx], if the file has them."""
    affine: NDArray[np.float64] | None
    """[4, 4], from grid x, y, z to the world, if the file has one."""
    space: Space | None
    """``"mm"`` if that world is in millimetres, and ``"ras"`` if its axes also point to a
    patient's right, front and head."""


def read_volume(path: Path, *, array: str | None = None, volume: int | None = None) -> Volume:
    """Read NIfTI-1, NIfTI-2, ``.npy`` or ``.npz``.

    Args:
        path: The file.
        array: The array of an ``.npz`` file that holds the samples.
        volume: The volume of a NIfTI series, counted from 0.
    """
    values, weights, rows, space = _native.read_volume(path, array, volume)
    return Volume(values, weights, None if rows is None else np.array([*rows, [0, 0, 0, 1]]), space)


def write_mesh(
    path: Path,
    vertices: object,
    faces: object = None,
    *,
    normals: object = None,
    colors: object = None,
    space: Space | None = None,
    narrow: bool = False,
) -> None:
    """Write binary PLY, binary STL, OBJ, GLB or ``.npz``.

    A failure leaves an earlier file as it was.

    Args:
        path: The file.
        vertices: A :class:`Mesh`, or an array [V, 3].
        faces: [F, 3] vertex indices, unless a mesh is given.
        normals: [V, 3], in place of those of a mesh. STL has flat normals instead.
        colors: [V, 3], whole numbers from 0 to 255. Only PLY and ``.npz`` hold them.
        space: That of the :class:`Volume`, so that viewers place and size the mesh rightly.
        narrow: Allow float64 vertices to be rounded to float32, which is all that STL and GLB hold.
    """
    if isinstance(vertices, Mesh) == (faces is not None):
        raise TypeError("write_mesh takes either a Mesh, or vertices and faces")
    if isinstance(vertices, Mesh):
        normals = vertices.normals if normals is None else normals
        vertices, faces = vertices.vertices, vertices.faces
    _native.write_mesh(
        path,
        REAL.triples("vertices", vertices),
        INT64.triples("faces", faces),
        None if normals is None else FLOAT32.triples("normals", normals),
        None if colors is None else _color_bytes(colors),
        space,
        narrow,
    )
    name = os.fspath(path)
    if colors is not None and not name.lower().endswith((".ply", ".npz")):
        warn_of([f"{name} cannot hold: colors"])


def _color_bytes(colors: object) -> Any:
    whole = INT64.triples("colors", colors)
    if ((whole < 0) | (whole > 255)).any():
        raise ValueError(f"colors spans {whole.min()} to {whole.max()}, but it must be 0 to 255")
    return whole.astype(np.uint8)
