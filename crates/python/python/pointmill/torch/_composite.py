"""Blending, with gradients for all that decides a pixel."""

from typing import Any, Literal, overload

import torch
from torch import Tensor

import pointmill
from pointmill import Fragments, _native
from pointmill._composite import expect_drawable, point_rows, take_blended
from pointmill._elements import FLOAT32
from pointmill._results import expect_row_for_each_point
from pointmill._route import Route
from pointmill._tracing import is_recorded
from pointmill._types import Blend, Footprint, PerAxis
from pointmill.torch._fakes import float32, like
from pointmill.torch._operator import Gradient, Operator, no_second_derivative, plain
from pointmill.torch._tensors import as_tensor, expect_tensors, fitted, summed

_BLENDED = (
    "Tensor indices, Tensor distance2, Tensor radius, str footprint, Tensor features, str blend, "
    "Tensor background, Tensor? opacity, str? backend"
)
# In the order of the engine's gradients.
_LEARNED = "features", "distance2", "radius", "opacity", "background"
_blend_fragments = plain(pointmill.composite)


@overload
def composite(
    fragments: Fragments[Tensor],
    features: Tensor,
    blend: Blend = "alpha",
    *,
    background: PerAxis = 0.0,
    opacity: Tensor | None = None,
    coverage: Literal[False] = False,
    backend: str | None = None,
) -> Tensor: ...


@overload
def composite(
    fragments: Fragments[Tensor],
    features: Tensor,
    blend: Blend = "alpha",
    *,
    background: PerAxis = 0.0,
    opacity: Tensor | None = None,
    coverage: Literal[True],
    backend: str | None = None,
) -> tuple[Tensor, Tensor]: ...


def composite(
    fragments: Fragments[Tensor],
    features: Tensor,
    blend: Blend = "alpha",
    *,
    background: PerAxis = 0.0,
    opacity: Tensor | None = None,
    coverage: bool = False,
    backend: str | None = None,
) -> Tensor | tuple[Tensor, Tensor]:
    """As :func:`pointmill.composite`, with gradients.

    It depends on ``features``, ``opacity`` and ``background``, and through the fragments on the
    points and their radii. On any background but 0, train with ``"over"``.
    """
    expect_drawable(fragments)
    expect_tensors(fragments=fragments.indices, features=features)
    features, opacity = point_rows(features, opacity)
    if not is_recorded(torch):
        expect_row_for_each_point(features, fragments)
    behind = background if isinstance(background, float) else as_tensor("background", background)
    layers = fragments.indices, fragments.distance2, fragments.radius, fragments.footprint
    drawn = _COMPOSITE(*layers, features, blend, behind, opacity, backend, coverage)
    images: Tensor = drawn["images"]
    return (images, drawn["coverage"]) if coverage else images


def _blend(
    indices: Tensor, distance2: Tensor, radius: Any, footprint: Footprint, **options: Any
) -> Any:
    drawn = _blend_fragments(Fragments(indices, None, distance2, radius, footprint), **options)
    return drawn if options["coverage"] else (drawn, None)


def _fake(call: Any) -> list[Tensor | None]:
    pixels = call.indices.shape[:3]
    images = float32(call.indices, *pixels, call.features.shape[1])
    return [images, float32(call.indices, *pixels) if call.coverage else None]


def _unblend(
    of_images: Tensor, of_coverage: Tensor | None, wanted: list[bool], **given: Any
) -> list[Tensor | None]:
    indices, layers = given["indices"], (given[key] for key in ("distance2", "radius", "footprint"))
    route = Route(indices, given["backend"])
    blended = (given[key] for key in ("features", "blend", "background", "opacity"))
    arrays, _ = _native.composite_backward(
        route.engine,
        take_blended(route, Fragments(indices, None, *layers), *blended),
        route.take("gradient", of_images, FLOAT32),
        route.take_any("gradient", of_coverage, FLOAT32),
        wanted,
    )
    found = route.give(arrays)
    if found[-1] is not None and given["background"].numel() == 1:
        found[-1] = summed(found[-1])
    pairs = zip(found, _LEARNED, strict=True)
    return [None if gradient is None else fitted(gradient, given[name]) for gradient, name in pairs]


def _keep(call: Any) -> tuple[Any, ...]:
    layers = call.indices, call.distance2, call.radius, call.footprint
    return *layers, call.features, call.blend, call.background, call.opacity, call.backend


def _backward(
    needs: set[str], of_images: Tensor | None, of_coverage: Tensor | None, *kept: Any
) -> dict[str, Any]:
    if of_images is None:
        indices, features = kept[0], kept[4]
        of_images = float32(indices).zero_().expand(*indices.shape[:3], features.shape[1])
    return _BACKWARD(of_images, of_coverage, [name in needs for name in _LEARNED], *kept)


_COMPOSITE = Operator(
    "composite",
    f"{_BLENDED}, bool coverage",
    "images coverage?",
    _blend,
    _fake,
    Gradient(("images", "coverage"), _keep, _backward),
)
_BACKWARD = Operator(
    "composite_backward",
    f"Tensor of_images, Tensor? of_coverage, bool[] wanted, {_BLENDED}",
    " ".join(f"{name}?" for name in _LEARNED),
    _unblend,
    lambda call: [like(getattr(call, n), w) for n, w in zip(_LEARNED, call.wanted, strict=True)],
    no_second_derivative("composite", *_LEARNED),
)
