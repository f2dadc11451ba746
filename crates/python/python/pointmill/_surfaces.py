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
    """Samples on a regular grid, as :func:`marching_cubes` takes them.

    Attributes:
        values: float32 [nz, ny, nx].
        weights: float32 [nz, ny, nx], if the file has them.
        affine: float64 [4, 4], from grid x, y, z to the world, if the file has one.
        space: ``"mm"`` if that world is in millimetres, and ``"ras"`` if its axes also point to a
            patient's right, front and head.
    """

    values: NDArray[np.float32]
    weights: NDArray[np.float32] | None
    affine: NDArray[np.float64] | None
    space: Space | None


def read_volume(
    path: Path, *, array: str | None = None, volume: int | None = None, label: int | None = None
) -> Volume:
    """Read NIfTI-1, NIfTI-2, ``.npy`` or ``.npz``.

    Args:
        path: The file.
        array: The array of an ``.npz`` file that holds the samples.
        volume: The volume of a NIfTI series, counted from 0.
        label: Give 1 where a label map holds this, and 0 elsewhere. Mesh that at level 0.5, with
            ``inside="above"``.
    """
    values, weights, rows, space = _native.read_volume(path, array, volume, label)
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
        colors: [V, 3], from 0 to 255; floats are rounded. STL cannot hold them. The default is a
            mesh's ``attributes``, if they are three such numbers.
        space: That of the :class:`Volume`, so that viewers place and size the mesh rightly.
        narrow: Allow float64 vertices to be rounded to float32, which is all that STL and GLB hold.
    """
    if isinstance(vertices, Mesh) == (faces is not None):
        raise TypeError("write_mesh takes either a Mesh, or vertices and faces")
    lost = []
    if isinstance(vertices, Mesh):
        if colors is None and vertices.attributes is not None:
            try:
                colors = _color_bytes(vertices.attributes)
            except ValueError:
                lost.append("attributes")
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
    if colors is not None and name.lower().endswith(".stl"):
        lost.append("colors")
    if lost:
        warn_of([f"{name} cannot hold: {', '.join(lost)}"])


def _color_bytes(colors: object) -> Any:
    given = REAL.only("float64").triples("colors", colors)
    # Halves go up, as in the files that the program writes.
    whole = np.floor(given + 0.5)
    if not ((whole >= 0) & (whole <= 255)).all():
        raise ValueError(
            f"colors spans {given.min():g} to {given.max():g}, but it must be 0 to 255"
        )
    if (whole != given).any() and given.max() <= 1:
        raise ValueError("colors are fractions up to 1, but they must be 0 to 255; multiply them")
    return whole.astype(np.uint8)
