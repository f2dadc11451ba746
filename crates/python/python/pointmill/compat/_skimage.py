"""In place of ``skimage.measure``."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

import pointmill

# Its vertices are in the order of the array's axes, and ours start with the last axis.
_REVERSE_AXES = [[0, 0, 1, 0], [0, 1, 0, 0], [1, 0, 0, 0]]


def marching_cubes(
    volume: NDArray[Any],
    level: float | None = None,
    *,
    spacing: Sequence[float] = (1.0, 1.0, 1.0),
    gradient_direction: str = "descent",
    step_size: int = 1,
    allow_degenerate: bool = True,
    method: str = "lewiner",
    mask: NDArray[Any] | None = None,
) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any], NDArray[Any]]:
    """scikit-image's ``marching_cubes``: vertices [V, 3], faces [F, 3], normals [V, 3], values [V].

    Either ``method`` gives the vertices and the number of faces of its ``"lorensen"``, in another
    order and with other diagonals. Normals come from central differences. A cell is left out if
    any of its corners is masked or not finite.
    """
    _check_choice("method", method, ("lewiner", "lorensen"))
    _check_choice("gradient_direction", gradient_direction, ("descent", "ascent"))
    samples = np.asarray(volume, np.float32)
    if samples.ndim != 3 or min(samples.shape) < 2:
        rule = "it must have three axes of at least 2"
        raise ValueError(f"the shape of volume is {list(samples.shape)}, but {rule}")
    if mask is not None and mask.shape != samples.shape:
        raise ValueError(f"the shape of mask is {list(mask.shape)}, but it must be that of volume")
    if len(spacing) != 3:
        raise ValueError(f"spacing is {spacing}, but it must have three values")
    step = int(step_size)
    if step < 1:
        raise ValueError(f"step_size is {step_size}, but it must be at least 1")
    low, high = np.nanmin(samples), np.nanmax(samples)
    level = float(0.5 * (low + high) if level is None else level)
    if level < low or level > high:
        raise ValueError(f"level is {level}, but it must be in the data's range, {low} to {high}")

    coarse = np.s_[::step, ::step, ::step]
    mesh = pointmill.marching_cubes(
        samples[coarse],
        level,
        inside="above",
        weights=None if mask is None else mask[coarse] != 0,
        affine=_REVERSE_AXES,
        normals=True,
        clean_up=not allow_degenerate,
    )
    if not len(mesh.vertices):
        raise RuntimeError(f"no surface was found at level {level}")
    assert mesh.normals is not None
    vertices = mesh.vertices * np.float32(step)
    if tuple(spacing) != (1, 1, 1):
        scaled = vertices * np.asarray(spacing, np.float64)
        vertices = scaled if allow_degenerate else scaled.astype(np.float32)
    faces = mesh.faces[:, ::-1].copy() if gradient_direction == "descent" else mesh.faces
    faces = faces if allow_degenerate else faces.astype(np.int64)
    return vertices, faces, mesh.normals, _local_ranges(samples[coarse], mesh.vertices)


def _check_choice(name: str, value: str, choices: tuple[str, str]) -> None:
    if value not in choices:
        raise ValueError(f"{name} is {value!r}, but it must be {choices[0]!r} or {choices[1]!r}")


def _local_ranges(samples: NDArray[Any], vertices: NDArray[Any]) -> NDArray[Any]:
    """For each vertex, the widest range of values in any cell that it touches."""
    # Three samples on each axis, of which both neighbouring pairs are the sides of such a cell.
    above = np.ceil(vertices.T).astype(np.intp)
    around = np.stack([above - 1, above, np.where(above == vertices.T, above + 1, above - 1)], 1)
    i, j, k = (np.clip(axis, 0, n - 1) for axis, n in zip(around, samples.shape, strict=True))
    least = most = samples[i[:, None, None], j[None, :, None], k[None, None, :]]
    for _ in range(3):
        least = np.moveaxis(np.fmin(least[:-1], least[1:]), 0, 2)
        most = np.moveaxis(np.fmax(most[:-1], most[1:]), 0, 2)
    ranges: NDArray[Any] = (most - least).max(axis=(0, 1, 2))
    return ranges
