"""Rasterizing with its gradient, and binning."""

import math
from typing import Any

import torch
from torch import Tensor

import pointmill
from pointmill import Bins, Fragments, _native
from pointmill._batches import as_rows, packed
from pointmill._elements import FLOAT32, INDEX
from pointmill._route import Route
from pointmill._types import Footprint, PerAxis, Splits
from pointmill.torch import _fakes
from pointmill.torch._fakes import float32, int32, int64, unknown
from pointmill.torch._operator import Gradient, Operator, no_second_derivative, plain
from pointmill.torch._tensors import as_tensor, expect_tensors, fitted, known_rows

_SCENE = (
    "Tensor points, Tensor radius, SymInt[] image_size, Tensor? batch_splits, Tensor? batch, "
    "float near, float far, str? backend"
)


def rasterize(
    points: Tensor,
    radius: PerAxis,
    image_size: tuple[int, int],
    k: int = 1,
    *,
    footprint: Footprint = "disc",
    batch_splits: Splits | None = None,
    batch: Splits | None = None,
    near: float = 0.0,
    far: float = math.inf,
    backend: str | None = None,
) -> Fragments[Tensor]:
    """As :func:`pointmill.rasterize`, with ``depth`` and ``distance2`` depending on ``points``.

    The fragments' ``radius`` depends on ``radius``. Which points cover a pixel has no gradient.
    """
    expect_tensors(points=points)
    kept = _own_radius(points, radius)
    constant = kept.detach() if isinstance(kept, Tensor) else kept
    scene = points, constant, image_size, batch_splits, batch, near, far, backend
    planes = _RASTERIZE(*scene, k, footprint)
    return Fragments(**planes, radius=kept, footprint=footprint, _points=known_rows(points))


def bin_points(
    points: Tensor,
    radius: PerAxis,
    image_size: tuple[int, int],
    bin_size: int,
    *,
    max_points_per_bin: int | None = None,
    batch_splits: Splits | None = None,
    batch: Splits | None = None,
    near: float = 0.0,
    far: float = math.inf,
    backend: str | None = None,
) -> Bins[Tensor]:
    """As :func:`pointmill.bin_points`."""
    expect_tensors(points=points)
    scene = points, radius, image_size, batch_splits, batch, near, far, backend
    return Bins(**_BIN(*scene, bin_size, max_points_per_bin))


def _own_radius(points: Tensor, radius: PerAxis) -> Tensor | float:
    """A later composite needs the radii as they are now."""
    if isinstance(radius, (float, int)):
        return float(radius)
    radii = as_tensor("radius", radius)
    if radii.ndim == 0:
        return radii.clone()
    radii = radii.to(points.device, torch.float32, copy=True)
    return as_rows(radii) if radii.ndim == 2 and radii.shape == points.shape[:-1] else radii


def _fake_planes(call: Any) -> list[Tensor]:
    shape = _fakes.clouds(call), *call.image_size, call.k
    return [kind(call.points, *shape) for kind in (float32, float32, int32)]


def _fake_bins(call: Any) -> list[Tensor | None]:
    points, slots = call.points, call.max_points_per_bin
    rows, columns = ((side + call.bin_size - 1) // call.bin_size for side in call.image_size)
    return [
        int32(points, unknown()),
        int64(
            points, _fakes.clouds(call) * rows * columns + 1 if call.batch is None else unknown()
        ),
        None if slots is None else int32(points, _fakes.clouds(call), rows, columns, slots),
    ]


def _gather(
    points: Tensor,
    indices: Tensor,
    backend: str | None,
    of_depth: Tensor | None,
    of_distance2: Tensor | None,
) -> Tensor:
    route = Route(points, backend)
    arrays, _ = _native.rasterize_backward(
        route.engine,
        route.take("points", packed(points, None, None)[0], FLOAT32),
        route.take("indices", indices, INDEX),
        route.take_any("gradient", of_depth, FLOAT32),
        route.take_any("gradient", of_distance2, FLOAT32),
    )
    return fitted(route.give(arrays)[0], points)


_RASTERIZE = Operator(
    "rasterize",
    f"{_SCENE}, SymInt k, str footprint",
    "depth distance2 indices _dropped",
    plain(pointmill.rasterize),
    _fake_planes,
    Gradient(
        ("depth", "distance2"),
        lambda call: (call.points, call.indices, call.backend),
        lambda needs, of_depth, of_distance2, *kept: _BACKWARD(*kept, of_depth, of_distance2),
    ),
)
_BACKWARD: Operator = Operator(
    "rasterize_backward",
    "Tensor points, Tensor indices, str? backend, Tensor? of_depth, Tensor? of_distance2",
    "points",
    _gather,
    lambda call: [_fakes.like(call.points)],
    no_second_derivative("rasterize", "points"),
)
_BIN = Operator(
    "bin_points",
    f"{_SCENE}, SymInt bin_size, SymInt? max_points_per_bin",
    "point_indices row_splits padded? _dropped",
    plain(pointmill.bin_points),
    _fake_bins,
)
