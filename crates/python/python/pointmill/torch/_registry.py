"""Each operator's autograd function for ``torch.func``, by its name."""

from typing import Any

TRANSFORMABLE: dict[str, Any] = {}
