"""Gradients of rasterize and composite."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

import pointmill
from pointmill import Fragments
from pointmill._types import Blend, PerAxis
from pointmill.torch._tensors import expect_tensors

_LEAST_TOTAL_WEIGHT = 1e-4


def rasterize(
    points: Tensor, radius: PerAxis, image_size: tuple[int, int], k: int = 1, **options: Any
) -> Fragments[Tensor]:
    """As :func:`pointmill.rasterize`, with ``depth`` and ``distance2`` depending on ``points``.

    Which points cover a pixel has no gradient.
    """
    expect_tensors(points=points)
    if isinstance(radius, Tensor):
        # The gradient of a later composite needs the radii as they are now.
        radius = radius.clone()
    fragments = pointmill.rasterize(points, radius, image_size, k, **options)
    depth, distance2 = _Rasterize.apply(points, fragments)
    return replace(fragments, depth=depth, distance2=distance2)


def composite(
    fragments: Fragments[Tensor],
    features: Tensor,
    blend: Blend = "alpha",
    *,
    background: PerAxis = 0.0,
) -> Tensor:
    """As :func:`pointmill.composite`, depending on ``features``, the points and the radii."""
    expect_tensors(fragments=fragments.indices, features=features)
    radius = torch.as_tensor(fragments.radius, dtype=torch.float32, device=features.device)
    images: Tensor = _Composite.apply(
        features, fragments.distance2, radius.expand(len(features)), fragments, blend, background
    )
    return images


class _Coverage(NamedTuple):
    """The filled slots of some fragments, sorted by point and then by position in the images."""

    slots: Tensor
    splits: Tensor

    @staticmethod
    def of(indices: Tensor, points: int) -> "_Coverage":
        pixels = indices.flatten(end_dim=-2)
        lists = pointmill.invert_neighbors(pixels, None, points, padding=-1, permutation=True)
        assert lists.permutation is not None
        return _Coverage(lists.permutation.long(), lists.row_splits)

    def pick(self, per_slot: Tensor) -> Tensor:
        return per_slot.flatten()[self.slots]

    def sum_by_point(self, rows: Tensor) -> Tensor:
        """[N, C] from a row for each filled slot, each point's rows added one after another."""
        if not rows.numel():
            return rows.new_zeros(len(self.splits) - 1, rows.shape[1])
        return torch.segment_reduce(rows.double(), "sum", offsets=self.splits, unsafe=True)


def _centres(pixels: int, other: int, device: torch.device) -> Tensor:
    """The centres of the columns or rows, rounded as the rasterizer rounds them."""
    count = np.float32(pixels)
    span = 2 * count / np.float32(min(pixels, other))
    steps = np.arange(pixels - 1, -1, -1, dtype=np.float32)
    return torch.from_numpy((span * steps + span / 2) / count - span / 2).to(device)


class _Rasterize(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, points: Tensor, fragments: Fragments[Tensor]) -> tuple[Tensor, Tensor]:
        ctx.save_for_backward(points, fragments.indices)
        return fragments.depth, fragments.distance2

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad_depth: Tensor, grad_distance2: Tensor) -> tuple[Tensor, None]:
        points, indices = ctx.saved_tensors
        _, height, width, k = indices.shape
        coverage = _Coverage.of(indices, len(points))
        x, y = points[coverage.pick(indices), :2].float().unbind(1)
        pixel = coverage.slots // k
        dx = x - _centres(width, height, points.device)[pixel % width]
        dy = y - _centres(height, width, points.device)[pixel // width % height]
        pull = 2 * coverage.pick(grad_distance2)
        rows = torch.stack([pull * dx, pull * dy, coverage.pick(grad_depth)], dim=1)
        grad_points = torch.zeros_like(points)
        grad_points[:, :3] = coverage.sum_by_point(rows)
        return grad_points, None


def _alpha(weights: Tensor, effects: Tensor) -> tuple[Tensor, Tensor]:
    """Each slot's share of its pixel, and the gradient of its weight.

    It divides by nothing, so an opaque point still learns what it hides.
    """
    reaching, behind = torch.ones_like(weights), torch.zeros_like(weights)
    last = weights.shape[1] - 1
    for near in range(last):
        reaching[:, near + 1] = reaching[:, near] * (1 - weights[:, near])
        far = last - near
        behind[:, far - 1] = torch.lerp(behind[:, far], effects[:, far], weights[:, far])
    return weights * reaching, reaching * (effects - behind)


def _normalized(weights: Tensor, effects: Tensor) -> tuple[Tensor, Tensor]:
    total = weights.sum(1, keepdim=True)
    divisor = total.clamp(min=_LEAST_TOTAL_WEIGHT)
    mean = (weights * effects).sum(1, keepdim=True) / divisor
    return weights / divisor, (effects - mean * (total > _LEAST_TOTAL_WEIGHT)) / divisor


def _nearest(weights: Tensor, effects: Tensor) -> tuple[Tensor, Tensor]:
    shares = torch.zeros_like(weights)
    shares[:, 0] = 1
    return shares, torch.zeros_like(effects)


_BLENDS = {"alpha": _alpha, "normalized": _normalized, "nearest": _nearest}


class _Composite(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        features: Tensor,
        distance2: Tensor,
        radius: Tensor,
        fragments: Fragments[Tensor],
        blend: Blend,
        background: PerAxis,
    ) -> Tensor:
        ctx.blend = blend
        ctx.save_for_backward(features, distance2, radius, fragments.indices)
        return pointmill.composite(fragments, features, blend, background=background)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad_images: Tensor) -> tuple[Tensor | None, ...]:
        features, distance2, radius, indices = ctx.saved_tensors
        k = indices.shape[-1]
        coverage = _Coverage.of(indices, len(features))

        def spread(filled: Tensor) -> Tensor:
            per_slot = filled.new_zeros(indices.numel())
            per_slot[coverage.slots] = filled
            return per_slot.view(-1, k)

        point = coverage.pick(indices)
        grad_pixel = grad_images.flatten(end_dim=-2)[coverage.slots // k]
        radius2 = radius[point].square()
        closeness = coverage.pick(distance2) / radius2
        # How the loss would change if a slot's features were added to its pixel.
        effects = (grad_pixel * features[point].float()).sum(1)
        shares, grad_weights = _BLENDS[ctx.blend](spread(1 - closeness), spread(effects))
        grad_weights = coverage.pick(grad_weights)

        grad_features = grad_radius = None
        if ctx.needs_input_grad[0]:
            grad_features = coverage.sum_by_point(coverage.pick(shares)[:, None] * grad_pixel)
        if ctx.needs_input_grad[2]:
            widening = grad_weights * 2 * closeness / radius[point]
            grad_radius = coverage.sum_by_point(widening[:, None])[:, 0]
        grad_distance2 = spread(-grad_weights / radius2).view_as(distance2)
        return grad_features, grad_distance2, grad_radius, None, None, None
