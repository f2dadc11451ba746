"""Meshing, with gradients for the samples and the level."""

from typing import Any

import torch
from torch import Tensor

import pointmill
from pointmill import Mesh, _native
from pointmill._elements import INT64, REAL, dtype_name, plain_number
from pointmill._marching_cubes import take_volume
from pointmill._route import Route
from pointmill._tracing import is_recorded
from pointmill._types import Counts, Inside, Matrix, PerAxis
from pointmill.torch._fakes import float32, int32, int64, like, unknown
from pointmill.torch._operator import Gradient, Operator, no_second_derivative, plain
from pointmill.torch._reduce import spread
from pointmill.torch._tensors import expect_constants, expect_tensors, fitted, wants_gradient

_SURFACE = (
    "Tensor volume, Tensor level, str inside, Tensor? spacing, Tensor? origin, Tensor? pose, "
    "Tensor? affine, str dtype, str? backend"
)
MESH = (
    "vertices faces normals? active_cells? face_counts? triangles? triangle_normals? edges? "
    "attributes? _dropped"
)


def marching_cubes(
    volume: Tensor,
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
    edges: bool = False,
    active_cells: bool = False,
    clean_up: bool = False,
    triangles: bool = False,
    backend: str | None = None,
) -> Mesh[Tensor]:
    """As :func:`pointmill.marching_cubes`, with gradients for ``volume`` and ``level``.

    ``vertices`` and ``triangles`` have them: each vertex slides along its edge. Normals and
    attributes have none, and ``clean_up`` is refused where one would be needed.
    """
    expect_tensors(volume=volume)
    expect_constants(
        attributes=attributes, spacing=spacing, origin=origin, pose=pose, affine=affine
    )
    has_graph = wants_gradient(volume, level)
    if has_graph and clean_up:
        raise ValueError("clean_up is set, but welded vertices have no gradient; detach the volume")
    # A recording may be trained later.
    has_graph = has_graph or (is_recorded(torch) and not clean_up)
    surface = volume, level, inside, spacing, origin, pose, affine, dtype_name(dtype), backend
    wanted = normals, edges or has_graph, active_cells, clean_up, triangles
    mesh = _MESH(*surface, weights, min_weight, attributes, index_offset, *wanted)
    if has_graph and triangles:
        mesh["triangles"] = spread(mesh["vertices"], mesh["faces"], backend=backend)
    return Mesh(**{**mesh, "edges": mesh["edges"] if edges else None})


def fake_mesh(call: Any, samples: Tensor) -> list[Tensor | None]:
    vertices, faces, dtype = unknown(), unknown(), getattr(torch, call.dtype)
    cells, attributes = unknown() if call.active_cells else None, call.attributes
    return [
        samples.new_empty((vertices, 3), dtype=dtype),
        int32(samples, faces, 3),
        float32(samples, vertices, 3) if call.normals else None,
        None if cells is None else int32(samples, cells, 3),
        None if cells is None else int32(samples, cells),
        samples.new_empty((faces, 3, 3), dtype=dtype) if call.triangles else None,
        float32(samples, faces, 3) if call.triangles else None,
        int64(samples, vertices, 2) if getattr(call, "edges", False) else None,
        None if attributes is None else float32(samples, vertices, attributes.shape[-1]),
    ]


def _slide(
    gradient: Tensor,
    edges: Tensor,
    volume: Tensor,
    level: Any,
    inside: str,
    dtype: str,
    backend: str | None,
    **placement: Any,
) -> list[Tensor | None]:
    route = Route(volume, backend)
    placed = tuple(placement[name] for name in ("spacing", "origin", "pose", "affine"))
    arrays, _ = _native.marching_cubes_backward(
        route.engine,
        take_volume(route, volume),
        (plain_number(level), inside, 0.0, placed, dtype, (False, False, False)),
        route.take("edges", edges, INT64),
        route.take("gradient", gradient, REAL),
    )
    of_samples, of_level = route.give(arrays)
    # Weights that lie between the samples get 0.
    of_volume = fitted(of_samples[..., None] if volume.ndim == 4 else of_samples, volume)
    return [of_volume, fitted(of_level, level) if isinstance(level, Tensor) else None]


def _keep(call: Any) -> tuple[Any, ...]:
    placement = call.spacing, call.origin, call.pose, call.affine
    return call.edges, call.volume, call.level, call.inside, *placement, call.dtype, call.backend


def _backward(needs: set[str], gradient: Tensor, edges: Any, *surface: Any) -> dict[str, Any]:
    if edges is None:
        raise RuntimeError("the gradient of marching_cubes needs its edges, which were not kept")
    return _BACKWARD(gradient, edges, *surface)


_MESH = Operator(
    "marching_cubes",
    f"{_SURFACE}, Tensor? weights, float min_weight, Tensor? attributes, Tensor? index_offset, "
    "bool normals, bool edges, bool active_cells, bool clean_up, bool triangles",
    MESH,
    plain(pointmill.marching_cubes),
    lambda call: fake_mesh(call, call.volume),
    Gradient(("vertices",), _keep, _backward),
)
_BACKWARD = Operator(
    "marching_cubes_backward",
    f"Tensor gradient, Tensor edges, {_SURFACE}",
    "volume level?",
    _slide,
    lambda call: [like(call.volume), like(call.level)],
    no_second_derivative("marching_cubes", "volume", "level"),
)
