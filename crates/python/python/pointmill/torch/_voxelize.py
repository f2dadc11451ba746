"""Gradients of reduce and of padded voxels. A point is in one voxel, so they need no sums."""

from dataclasses import replace
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

import pointmill
from pointmill import PaddedVoxels, Voxels
from pointmill._types import PerAxis, Reduction
from pointmill.torch._tensors import expect_tensors


def reduce(features: Tensor, voxels: Voxels[Tensor], reduction: Reduction = "mean") -> Tensor:
    """As :func:`pointmill.reduce`, depending on ``features``.

    Where several points hold the ``"min"`` or ``"max"``, the first gets the gradient.
    """
    expect_tensors(features=features, voxels=getattr(voxels, "coords", voxels))
    reduced: Tensor = _Reduce.apply(features, voxels, reduction)
    return reduced


def voxelize_padded(
    points: Tensor, cell_size: PerAxis | None = None, **options: Any
) -> PaddedVoxels[Tensor]:
    """As :func:`pointmill.voxelize_padded`, with ``voxels`` depending on the rows of ``points``."""
    expect_tensors(points=points)
    padded = pointmill.voxelize_padded(points, cell_size, **options)
    return replace(padded, voxels=_Pad.apply(points, padded))


def _owners(row_splits: Tensor, members: int) -> Tensor:
    """The list that each member of packed lists is in."""
    return torch.repeat_interleave(row_splits.diff(), output_size=members)


class _Reduce(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, features: Tensor, voxels: Voxels[Tensor], reduction: Reduction) -> Tensor:
        reduced = pointmill.reduce(features, voxels, reduction)
        extremes = (features, reduced) if reduction in ("min", "max") else ()
        ctx.save_for_backward(voxels.point_indices, voxels.row_splits, *extremes)
        ctx.reduction, ctx.shape = reduction, features.shape
        return reduced

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad_reduced: Tensor) -> tuple[Tensor, None, None]:
        point_indices, row_splits, *extremes = ctx.saved_tensors
        members = point_indices.long()
        owners = _owners(row_splits, len(members))
        grad_features = grad_reduced.new_zeros(ctx.shape)
        if ctx.reduction == "sum":
            grad_features[members] = grad_reduced[owners]
        elif ctx.reduction == "mean":
            grad_features[members] = (grad_reduced / row_splits.diff()[:, None])[owners]
        elif ctx.reduction == "first":
            grad_features[members[row_splits[:-1]]] = grad_reduced
        else:
            features, reduced = extremes
            values, nobody = features[members], len(features)
            holds = (values == reduced[owners]) | values.isnan()
            holders = torch.where(holds, members[:, None], nobody)
            first = holders.new_full(reduced.shape, nobody)
            first.scatter_reduce_(0, owners[:, None].expand_as(holders), holders, "amin")
            grad_features.scatter_(0, first, grad_reduced)
        return grad_features, None, None


class _Pad(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, points: Tensor, padded: PaddedVoxels[Tensor]) -> Tensor:
        ctx.save_for_backward(padded.point_to_voxel)
        return padded.voxels

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad_voxels: Tensor) -> tuple[Tensor, None]:
        (point_to_voxel,) = ctx.saved_tensors
        voxels, slots, columns = grad_voxels.shape
        # These lists also hold the points that the cap cut, after those that it kept.
        lists = pointmill.invert_neighbors(point_to_voxel[:, None], None, voxels, padding=-1)
        owners = _owners(lists.row_splits, len(lists.indices))
        slot = torch.arange(len(owners), device=owners.device) - lists.row_splits[owners]
        rows = grad_voxels[owners, slot.clamp(max=slots - 1)]
        grad_points = grad_voxels.new_zeros(len(point_to_voxel), columns)
        grad_points[lists.indices] = torch.where((slot < slots)[:, None], rows, 0)
        return grad_points, None
