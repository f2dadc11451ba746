"""The plain functions, while PyTorch records them: the same operators, without gradients."""

import warnings
from typing import Any

import torch
from torch import Tensor

import pointmill.torch
from pointmill import Fragments
from pointmill._tracing import cut_message, has_floats, needs_gradient


def call_detached(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    keywords = {key: _detached(value) for key, value in kwargs.items()}
    result = getattr(pointmill.torch, name)(*[_detached(value) for value in args], **keywords)
    is_cut = any(needs_gradient(value) for value in (*args, *kwargs.values()))
    if is_cut and torch.is_grad_enabled() and has_floats(result):
        _warn(name)
    return result


def _detached(value: object) -> Any:
    if isinstance(value, Fragments):
        distance2, radius = _detached(value.distance2), _detached(value.radius)
        return Fragments(value.indices, value.depth, distance2, radius, value.footprint)
    return value.detach() if isinstance(value, Tensor) else value


# A compiled graph cannot hold a warning, so the compiler gives it as it reads the program.
@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def _warn(name: str) -> None:
    warnings.warn(cut_message(name), stacklevel=4)
