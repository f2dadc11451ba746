"""One declaration of an operation, for each of the ways in which PyTorch can call it.

The compiler, the exporter and the tracers call ``torch.ops.pointmill.NAME``. Eager code calls the
same kernel and the same backward pass directly, because the dispatcher would take longer than a
small call does, and would have to wait for the counts of ``dropped``.
"""

from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple, NoReturn

import torch
from torch import Tensor
from torch.autograd import forward_ad

from pointmill._libraries import library_of
from pointmill._results import CAUSES, Value, counts_of
from pointmill._tracing import is_recorded
from pointmill.torch._registry import TRANSFORMABLE
from pointmill.torch._tensors import as_tensor

# This refuses an old PyTorch, and tells a newer one of our results.
library_of(torch.empty(0, device="cpu"))

_DENSE = {Tensor, torch.nn.Parameter}
# Asking whether these are tensors is slow.
_SETTINGS = {type(None), bool, int, float, str, tuple, list}
# The compiler's own CUDA graphs cannot hold calls that wait, or memory that is not PyTorch's.
_TAGS = [
    getattr(torch.Tag, name)
    for name in ("pt2_compliant_tag", "cudagraph_unsafe")
    if hasattr(torch.Tag, name)
]


class Gradient(NamedTuple):
    """An operator's backward pass."""

    outputs: tuple[str, ...]
    """Those that have one."""
    keep: Callable[[Any], tuple[Any, ...]]
    """Picks what it needs from a namespace of the arguments and the outputs."""
    backward: Callable[..., dict[str, Any]]
    """Takes the names of the arguments that need a gradient, the gradient of each of ``outputs`` or
    ``None``, and what was kept. It gives the arguments' gradients by name."""


def no_second_derivative(name: str, *outputs: str) -> Gradient:
    def refuse(*_: object) -> NoReturn:
        raise RuntimeError(f"pointmill has no second derivative of {name}")

    return Gradient(outputs, lambda call: (), refuse)


def plain(function: Any) -> Callable[..., Any]:
    """A function of ``pointmill`` as a kernel, which must not come back to its operator."""
    kernel: Callable[..., Any] = function.__wrapped__
    return kernel


class Operator:
    """Calling it with the arguments in order gives the outputs by name.

    Args:
        parameters: As in a PyTorch schema. Any numbers may stand for a tensor.
        outputs: Their names, with one of floats first if there is any, as ``opcheck`` needs.
            One that ends with ``?`` may be ``None``, for which the registered
            operator gives booleans of shape [0, 0, 0]. ``_dropped`` comes last, and there is int64
            [8] on the host.
        kernel: Takes the arguments by name, and gives a result with the outputs as its fields, a
            sequence of them or the only one.
        fake: Takes a namespace of the arguments, and gives the outputs before ``_dropped``.
    """

    def __init__(
        self,
        name: str,
        parameters: str,
        outputs: str,
        kernel: Callable[..., Any],
        fake: Callable[[Any], Sequence[Tensor | None]],
        gradient: Gradient | None = None,
    ) -> None:
        self.kinds, self.names = zip(*map(str.split, parameters.split(",")), strict=True)
        self.outputs = tuple(output.rstrip("?") for output in outputs.split())
        self.optional = tuple(output.endswith("?") for output in outputs.split())
        self.name, self.kernel, self.fake = name, kernel, fake
        self.gradient = gradient or Gradient((), lambda call: (), dict)
        self.eager, TRANSFORMABLE[name] = self._functions(name)
        self.registered = self._register(name, parameters)

    def __call__(self, *args: Any, kernel: Callable[..., Any] | None = None) -> dict[str, Any]:
        """``kernel`` is a quicker one with the same results, which eager code may use."""
        is_direct, has_graph = not is_recorded(torch), False
        for arg in args if is_direct else ():
            if type(arg) in _DENSE:
                is_direct, has_graph = is_direct and not arg.is_meta, has_graph or arg.requires_grad
            elif type(arg) not in _SETTINGS and isinstance(arg, Tensor):
                is_direct = False
        # A function refuses the tangents of forward mode, where a kernel would drop them.
        has_graph = (has_graph and torch.is_grad_enabled()) or forward_ad._current_level >= 0
        if not is_direct:
            values = self._unpacked(self._dispatch(self._converted(args)))
        elif has_graph and self.gradient.outputs:
            values = self.eager.apply(*args, kernel)
        else:
            values = self._run(args, kernel)
        return dict(zip(self.outputs, values, strict=True))

    def _dispatch(self, args: Sequence[Any]) -> Any:
        if not torch._C._are_functorch_transforms_active():
            return self.registered(*args)
        if not torch.compiler.is_compiling():
            return TRANSFORMABLE[self.name].apply(*args)
        from pointmill.torch import _compiled

        return _compiled.apply_transformable(self.name, *args)

    def _run(self, args: Sequence[Any], kernel: Callable[..., Any] | None = None) -> Sequence[Any]:
        result = (kernel or self.kernel)(**dict(zip(self.names, args, strict=True)))
        if isinstance(result, Value):
            return tuple(getattr(result, name) for name in self.outputs)
        values = (result,) if isinstance(result, Tensor) else result
        # Autograd would forbid writing to an output that is a view.
        return tuple(
            each if each is None or each._base is None else each.detach() for each in values
        )

    def _converted(self, args: Sequence[Any]) -> list[Any]:
        return [_as_kind(*each) for each in zip(self.kinds, self.names, args, strict=True)]

    def _packed(self, values: Sequence[Any], beside: Tensor) -> Any:
        tensors = [beside.new_empty(0, 0, 0, dtype=torch.bool) if v is None else v for v in values]
        return tuple(tensors) if len(tensors) > 1 else tensors[0]

    def _unpacked(self, packed: Any) -> Sequence[Any]:
        tensors = zip(self.optional, packed if len(self.outputs) > 1 else [packed], strict=True)
        return [None if may and _is_absent(each) else each for may, each in tensors]

    def _remember(self, ctx: Any, args: Sequence[Any], values: Sequence[Any]) -> None:
        outputs = dict(zip(self.outputs, values, strict=True))
        call = SimpleNamespace(**{**dict(zip(self.names, args, strict=True)), **outputs})
        kept = self.gradient.keep(call)
        ctx.save_for_backward(*[each if isinstance(each, Tensor) else None for each in kept])
        ctx.others = [None if isinstance(each, Tensor) else each for each in kept]
        ctx.set_materialize_grads(False)
        others = (each for name, each in outputs.items() if name not in self.gradient.outputs)
        ctx.mark_non_differentiable(*[each for each in others if isinstance(each, Tensor)])

    def _backward(self, ctx: Any, *gradients: Tensor | None) -> tuple[Tensor | None, ...]:
        given = [gradients[self.outputs.index(name)] for name in self.gradient.outputs]
        # The eager function has one argument more.
        needs = {name for name, need in zip(self.names, ctx.needs_input_grad, strict=False) if need}
        found = {}
        if any(each is not None for each in given):
            saved = zip(ctx.saved_tensors, ctx.others, strict=True)
            kept = [other if tensor is None else tensor for tensor, other in saved]
            found = self.gradient.backward(needs, *given, *kept)
        return tuple(found.get(name) if name in needs else None for name in self.names)

    def _setup(self, ctx: Any, inputs: Sequence[Any], output: Any) -> None:
        self._remember(ctx, inputs, self._unpacked(output))

    def _register(self, name: str, parameters: str) -> Any:
        counted = self.outputs[-1] == "_dropped"

        def run(*args: Any) -> Any:
            values = list(self._run(args))
            if counted:
                values[-1] = torch.tensor(counts_of(values[-1]), device="cpu")
            return self._packed(values, args[0])

        def fake(*args: Any) -> Any:
            values = list(self.fake(SimpleNamespace(**dict(zip(self.names, args, strict=True)))))
            if counted:
                values.append(args[0].new_empty(len(CAUSES), dtype=torch.int64, device="cpu"))
            return self._packed(values, args[0])

        qualified, returns = f"pointmill::{name}", ", ".join(["Tensor"] * len(self.outputs))
        torch.library.define(qualified, f"({parameters}) -> ({returns})", tags=_TAGS)
        torch.library.impl(qualified, "default", torch._disable_dynamo(run))
        torch.library.register_fake(qualified, fake)
        torch.library.register_autograd(qualified, self._backward, setup_context=self._setup)
        return getattr(torch.ops.pointmill, name).default

    def _functions(self, name: str) -> tuple[Any, Any]:
        """For eager autograd, and for ``torch.func``, which cannot use a registered gradient."""

        def eagerly(ctx: Any, *args: Any) -> Sequence[Any]:
            values = self._run(args[:-1], args[-1])
            self._remember(ctx, args[:-1], values)
            return values

        def in_turn(info: Any, axes: Sequence[Any], *args: Any) -> tuple[Any, int]:
            def pick(number: int) -> list[Any]:
                pairs = zip(args, axes, strict=True)
                return [arg.select(at, number) if isinstance(at, int) else arg for arg, at in pairs]

            each = [TRANSFORMABLE[name].apply(*pick(number)) for number in range(info.batch_size)]
            if len(self.outputs) == 1:
                return torch.stack(each), 0
            return tuple(map(torch.stack, zip(*each, strict=True))), 0

        def function(**methods: Callable[..., Any]) -> type:
            static = {key: staticmethod(method) for key, method in methods.items()}
            return type(name.title().replace("_", ""), (torch.autograd.Function,), static)

        return (
            function(forward=eagerly, backward=lambda *given: (*self._backward(*given), None)),
            function(
                forward=lambda *args: self.registered(*args),
                setup_context=self._setup,
                backward=self._backward,
                vmap=in_turn,
            ),
        )


def _is_absent(output: Tensor) -> bool:
    return output.dtype is torch.bool and output.ndim >= 3


def _as_kind(kind: str, name: str, value: Any) -> Any:
    if value is None:
        return None
    if kind.startswith("Tensor"):
        return as_tensor(name, value)
    if kind == "SymInt[]":
        value = value.tolist() if hasattr(value, "tolist") else value
        return list(value) if isinstance(value, Sequence) else [value]
    return value
