"""What needs PyTorch's compiler, whose import takes seconds. Only code that it reads gets here."""

from typing import Any

import torch

from pointmill.torch._registry import TRANSFORMABLE


# The compiler cannot read these functions inside a transform, but its backend can trace them.
@torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
def apply_transformable(name: str, *args: Any) -> Any:
    return TRANSFORMABLE[name].apply(*args)
