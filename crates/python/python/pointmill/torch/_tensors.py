"""Arguments as tensors, and gradients as the tensors that they belong to."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pointmill._tracing import is_recorded, needs_gradient


def expect_tensors(**arguments: object) -> None:
    for name, value in arguments.items():
        if not isinstance(value, Tensor):
            raise TypeError(f"{name} holds {type(value).__name__} data, but it must hold tensors")


def wants_gradient(*values: object) -> bool:
    return torch.is_grad_enabled() and any(needs_gradient(value) for value in values)


def expect_constants(**arguments: object) -> None:
    for name, value in arguments.items():
        if wants_gradient(value):
            raise ValueError(f"{name} requires a gradient, but it can get none; detach it")


def known_rows(points: Tensor) -> int | None:
    """The number of points, unless a recording would take it for a constant."""
    return None if is_recorded(torch) else points.shape[:-1].numel()


def as_tensor(name: str, value: Any) -> Tensor:
    """Numbers in any form. Python's floats keep all their bits, and tensors their graph."""
    if isinstance(value, Tensor):
        return value
    if torch.jit.is_tracing():
        # The tracer warns that these are constants, which is what they are.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", torch.jit.TracerWarning)
            return _converted(name, value)
    return _converted(name, value)


def _converted(name: str, value: Any) -> Tensor:
    if isinstance(value, (np.ndarray, np.generic)):
        if not torch.compiler.is_compiling():
            value = value.astype(value.dtype.newbyteorder("="), copy=False)
        return torch.from_numpy(np.array(value))
    if _is_float(value) and torch.compiler.is_compiling():
        # In this form, one that changes from call to call is compiled only twice.
        return torch.ones((), dtype=torch.float64, device="cpu").mul(value)
    if _is_number(value):
        return torch.tensor(value, dtype=_widest(_is_float(value)), device="cpu")
    if isinstance(value, str) or not isinstance(value, Sequence):
        if isinstance(value, str) or not hasattr(value, "tolist"):
            raise TypeError(f"{name} is {value!r}, but it must hold numbers")
        return _converted(name, value.tolist())
    if all(_is_number(each) for each in value):
        return torch.tensor(value, dtype=_widest(any(map(_is_float, value))), device="cpu")
    parts = [as_tensor(name, each) for each in value]
    dtype = _widest(any(part.is_floating_point() for part in parts))
    parts = [part.to("cpu", dtype) for part in parts]
    # Each end of a range is one number, or one for each axis.
    if name == "range":
        parts = torch.broadcast_tensors(*parts)
    if any(part.shape != parts[0].shape for part in parts):
        raise TypeError(f"{name} is {value!r}, but its rows must have one length")
    return torch.stack(parts)


def _is_number(value: object) -> bool:
    return isinstance(value, (int, float, torch.SymInt, torch.SymFloat))


def _is_float(value: object) -> bool:
    return isinstance(value, (float, torch.SymFloat))


def _widest(is_float: bool) -> torch.dtype:
    return torch.float64 if is_float else torch.int64


def fitted(gradient: Tensor, to: Tensor) -> Tensor:
    """``gradient`` with the shape, dtype and device of ``to``. Columns that it lacks get 0."""
    if gradient.numel() != to.numel():
        gradient = torch.nn.functional.pad(gradient, (0, to.shape[-1] - gradient.shape[-1]))
    gradient = gradient if gradient.shape == to.shape else gradient.reshape(to.shape)
    return gradient.to(to.device, to.dtype)


def summed(gradients: Tensor) -> Tensor:
    """That of one value with many uses. They are added on the host, so every device agrees."""
    return gradients.to("cpu", torch.float64).cumsum(0)[-1:].sum(0)
