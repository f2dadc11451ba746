"""Blending the features of each pixel's points."""

from typing import Any, Literal, overload

from pointmill import _native
from pointmill._batches import as_rows
from pointmill._elements import FLOAT32, INDEX
from pointmill._libraries import library_of
from pointmill._rasterize import Fragments, take_radius
from pointmill._results import expect, expect_row_for_each_point
from pointmill._route import Route
from pointmill._tracing import operation
from pointmill._types import Array, Blend, PerAxis


@overload
def composite(
    fragments: Fragments[Array],
    features: object,
    blend: Blend = "alpha",
    *,
    background: PerAxis = 0.0,
    opacity: object = None,
    coverage: Literal[False] = False,
    backend: str | None = None,
) -> Array: ...


@overload
def composite(
    fragments: Fragments[Array],
    features: object,
    blend: Blend = "alpha",
    *,
    background: PerAxis = 0.0,
    opacity: object = None,
    coverage: Literal[True],
    backend: str | None = None,
) -> tuple[Array, Array]: ...


@operation
def composite(
    fragments: Fragments[Array],
    features: object,
    blend: Blend = "alpha",
    *,
    background: PerAxis = 0.0,
    opacity: object = None,
    coverage: bool = False,
    backend: str | None = None,
) -> Array | tuple[Array, Array]:
    """Blend ``features`` into float32 images [B, H, W, C], the kind of array that ``fragments`` is.

    A disc weighs ``1 - distance2 / radius**2`` in a pixel, times its opacity.

    Args:
        fragments: From :func:`rasterize`. Only its fields count, so it may be a copy or changed.
        features: [N, C], or [B, N, C] for a batch of that shape.
        blend: ``"alpha"`` lays nearer points over further ones. ``"over"`` then lays those over the
            background, and is the one to train with. ``"normalized"`` takes the weighted mean, and
            ``"nearest"`` the first point's features.
        background: One value or C. Except with ``"over"``, it shows only in pixels with no point.
        opacity: One value for each point. ``"nearest"`` ignores it.
        coverage: Give a pair: the images, and float32 [B, H, W], the share of each pixel that
            ``"alpha"`` hides.
        backend: Where the work runs. The default is where the fragments are.
    """
    expect_drawable(fragments)
    features, opacity = point_rows(features, opacity)
    expect_row_for_each_point(features, fragments)
    indices: Any = fragments.indices
    route = Route(indices, backend, never_waits=True)
    blended = take_blended(route, fragments, features, blend, background, opacity)
    outputs, into = None, None
    if route.is_captured:
        pixels = tuple(indices.shape[:3])
        layouts = ("float32", (*pixels, *features.shape[1:])), ("float32", pixels)
        outputs, taken = route.room(*layouts)
        into = taken[0], taken[1] if coverage else None
    arrays, _ = _native.composite(route.engine, blended, coverage, into)
    images, covered = outputs or route.give(arrays)
    drawn: Array | tuple[Array, Array] = (images, covered) if coverage else images
    return drawn


def expect_drawable(fragments: Fragments[Any]) -> None:
    expect("fragments", fragments, Fragments)
    if fragments.radius is None:
        advice = "give it with dataclasses.replace(fragments, radius=...)"
        raise ValueError(f"fragments.radius is None, but the weights need it; {advice}")


def point_rows(features: Any, opacity: Any) -> tuple[Any, Any]:
    """[N, C] and [N], also from those of a batch [B, N, C]."""
    features = library_of(features).wrap(features)
    if features.ndim != 3:
        return features, opacity
    is_stacked = getattr(opacity, "shape", None) == features.shape[:2]
    return as_rows(features), as_rows(opacity) if is_stacked else opacity


def take_blended(
    route: Route,
    fragments: Fragments[Any],
    features: object,
    blend: str,
    background: object,
    opacity: object,
) -> Any:
    """What the engine takes for a composite or its gradients."""
    return (
        route.take("fragments.indices", fragments.indices, INDEX),
        route.take("fragments.distance2", fragments.distance2, FLOAT32),
        take_radius(route, fragments.radius),
        fragments.footprint,
        route.take_any("opacity", opacity, FLOAT32),
        route.take("features", features, FLOAT32),
        blend,
        background,
    )
