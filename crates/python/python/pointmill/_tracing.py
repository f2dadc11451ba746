"""What the plain functions do about PyTorch's autograd, compiler and tracers."""

import sys
import warnings
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any, TypeVar, cast

from pointmill._libraries import is_array
from pointmill._results import Value

Function = TypeVar("Function", bound=Callable[..., Any])


def operation(function: Function) -> Function:
    """Makes a function warn when it cuts a graph, and go to its operator when PyTorch records it.

    Its namesake in ``pointmill.torch`` must have the same parameters.
    """
    name = function.__name__

    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        torch = sys.modules.get("torch")
        if torch is None:
            return function(*args, **kwargs)
        given = (*args, *kwargs.values())
        if given and _is_of(torch, given[0]) and is_recorded(torch):
            # Only a program that has come this far pays for the import.
            from pointmill.torch import _plain

            return _plain.call_detached(name, args, kwargs)
        result = function(*args, **kwargs)
        warn_of_cut(name, given, result)
        return result

    return cast(Function, call)


def is_recorded(torch: Any) -> bool:
    """Whether something of PyTorch's must see each operation, or has tensors without data."""
    # A version that lacks these is refused when its tensor is read.
    return hasattr(torch.library, "register_fake") and bool(
        torch.compiler.is_compiling()
        or torch._C._is_tracing()
        or torch._C._len_torch_dispatch_stack()
        or torch._C._are_functorch_transforms_active()
    )


def expect_untraced(name: str) -> None:
    if (torch := sys.modules.get("torch")) and torch.jit.is_tracing():
        advice = f"use pointmill.torch.{name}"
        raise RuntimeError(f"a trace would keep the results of this {name} as constants; {advice}")


def needs_gradient(value: object) -> bool:
    return bool(getattr(value, "requires_grad", False) or getattr(value, "_has_graph", False))


def warn_of_cut(name: str, arguments: Iterable[object], result: object) -> None:
    for argument in arguments:
        if needs_gradient(argument):
            if sys.modules["torch"].is_grad_enabled() and has_floats(result):
                warnings.warn(cut_message(name), stacklevel=3)
            return


def cut_message(name: str) -> str:
    return (
        f"pointmill.{name} gives no gradients, but an argument requires one; "
        f"use pointmill.torch.{name}, or detach the argument"
    )


def has_floats(result: Any) -> bool:
    arrays = result._arrays().values() if isinstance(result, Value) else [result]
    return any(not is_array(each) or "float" in str(each.dtype) for each in arrays)


def _is_of(torch: Any, value: object) -> bool:
    first = next(iter(value._arrays().values())) if isinstance(value, Value) else value
    return isinstance(first, torch.Tensor)
