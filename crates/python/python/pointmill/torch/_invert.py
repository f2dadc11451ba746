"""Turning neighbour lists around."""

from typing import Any

import torch
from torch import Tensor

import pointmill
from pointmill import Inverted
from pointmill._tracing import is_recorded
from pointmill.torch._fakes import int32, int64, unknown
from pointmill.torch._operator import Operator, plain
from pointmill.torch._reduce import spread
from pointmill.torch._tensors import expect_tensors, wants_gradient


def invert_neighbors(
    indices: Tensor,
    row_splits: object,
    num_targets: int,
    attributes: Tensor | None = None,
    *,
    padding: int | None = None,
    permutation: bool = False,
    backend: str | None = None,
) -> Inverted[Tensor]:
    """As :func:`pointmill.invert_neighbors`, with ``attributes`` depending on those given."""
    expect_tensors(indices=indices)
    lists = indices, row_splits, num_targets
    if attributes is None:
        return Inverted(**_INVERT(*lists, None, padding, permutation, backend))
    expect_tensors(attributes=attributes)
    # A recording may be trained later.
    may_train = is_recorded(torch) and attributes.is_floating_point()
    has_graph = may_train or wants_gradient(attributes)
    found = _INVERT(*lists, attributes, padding, permutation or has_graph, backend)
    if has_graph:
        entries = attributes.flatten(0, indices.ndim - 1).to(indices.device)
        found["attributes"] = spread(entries, found["permutation"], backend=backend)
        found["permutation"] = found["permutation"] if permutation else None
    return Inverted(**found)


def _fake(call: Any) -> list[Tensor | None]:
    indices, values = call.indices, call.attributes
    kept = indices.numel() if call.padding is None else unknown()
    if values is not None:
        values = indices.new_empty((kept, *values.shape[indices.ndim :]), dtype=values.dtype)
    return [
        values,
        (int32 if indices.dtype is torch.int32 else int64)(indices, kept),
        int64(indices, call.num_targets + 1),
        int32(indices, kept) if call.permutation else None,
    ]


_INVERT = Operator(
    "invert_neighbors",
    "Tensor indices, Tensor? row_splits, SymInt num_targets, Tensor? attributes, SymInt? padding, "
    "bool permutation, str? backend",
    "attributes? indices row_splits permutation? _dropped",
    plain(pointmill.invert_neighbors),
    _fake,
)
