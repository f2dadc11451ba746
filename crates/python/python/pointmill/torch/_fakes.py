"""The shapes and dtypes of results, for PyTorch's tensors without data."""

from typing import Any

import torch
from torch import Tensor


def unknown(least: int = 0) -> Any:
    """A size that depends on the data."""
    return torch.library.get_ctx().new_dynamic_size(min=least)


def rows(points: Tensor) -> int:
    return points.shape[0] * points.shape[1] if points.ndim == 3 else points.shape[0]


def clouds(call: Any) -> Any:
    if call.points.ndim == 3:
        return call.points.shape[0]
    if call.batch_splits is not None:
        return call.batch_splits.shape[0] - 1
    return 1 if call.batch is None else unknown()


def batch_splits(call: Any) -> Tensor:
    if call.batch is None:
        return int64(call.points, clouds(call) + 1)
    # PyTorch must find each unknown as a whole size.
    return int64(call.points, unknown(least=2))


def dimensions(call: Any) -> Any:
    return call.dimensions or min(call.points.shape[-1], 3)


def real(tensor: Tensor) -> torch.dtype:
    """The type that is computed in."""
    is_narrow = tensor.is_floating_point() and tensor.dtype is not torch.float64
    return torch.float32 if is_narrow else torch.float64


def int32(beside: Tensor, *shape: int) -> Tensor:
    return beside.new_empty(shape, dtype=torch.int32)


def int64(beside: Tensor, *shape: int) -> Tensor:
    return beside.new_empty(shape, dtype=torch.int64)


def float32(beside: Tensor, *shape: int) -> Tensor:
    return beside.new_empty(shape, dtype=torch.float32)


def like(tensor: Tensor | None, wanted: bool = True) -> Tensor | None:
    return tensor.new_empty(tensor.shape) if wanted and tensor is not None else None
