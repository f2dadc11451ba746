"""Reducing and spreading. Their backward pass is linear, so it has a backward pass in turn."""

import math
from typing import Any

import torch
from torch import Tensor

import pointmill
from pointmill import _native
from pointmill._elements import INDEX, INT64, REAL
from pointmill._reduce import Lists, arrays_of
from pointmill._results import expect_row_for_each_point
from pointmill._route import Route
from pointmill._tracing import is_recorded
from pointmill._types import Reduction
from pointmill.torch import _fakes
from pointmill.torch._operator import Gradient, Operator, plain
from pointmill.torch._tensors import as_tensor, expect_tensors, wants_gradient

_LISTS = "Tensor indices, Tensor? row_splits"
_reduce_lists = plain(pointmill.reduce)


def reduce(
    features: Tensor,
    voxels: Lists[Tensor],
    reduction: Reduction = "mean",
    *,
    keep_dtype: bool = False,
    backend: str | None = None,
) -> Tensor:
    """As :func:`pointmill.reduce`, depending on ``features``.

    Where several of a list's points hold the ``"min"`` or ``"max"``, its first gets the gradient.
    ``"mode"`` has none, and is refused where one would be needed.
    """
    indices, row_splits = arrays_of(voxels)
    expect_tensors(features=features, voxels=indices)
    if row_splits is not None:
        expect_tensors(row_splits=row_splits)
    if reduction == "mode" and wants_gradient(features):
        raise ValueError('reduction is "mode", but that has no gradient; detach the features')
    if not is_recorded(torch):
        expect_row_for_each_point(features, voxels)
    rows: Tensor = _REDUCE(features, indices, row_splits, reduction, keep_dtype, backend)["rows"]
    return rows


def spread(rows: Tensor, owners: object, fill: float = 0, *, backend: str | None = None) -> Tensor:
    """As :func:`pointmill.spread`, depending on ``rows``."""
    expect_tensors(rows=rows)
    gathered: Tensor = _SPREAD(rows, as_tensor("owners", owners), fill, backend)["gathered"]
    return gathered


def _reduce(features: Tensor, indices: Tensor, row_splits: Tensor | None, **options: Any) -> Any:
    return _reduce_lists(features, (indices, row_splits), **options)


def _fake_reduce(call: Any) -> list[Tensor]:
    features, keeps = call.features, call.keep_dtype or call.reduction == "mode"
    lists = call.indices.shape[0] if call.row_splits is None else call.row_splits.shape[0] - 1
    dtype = features.dtype if keeps else _fakes.real(features)
    return [call.indices.new_empty((lists, *features.shape[1:]), dtype=dtype)]


def _keep(call: Any) -> tuple[Any, ...]:
    features = call.features
    compared = features if call.reduction in ("min", "max") else None
    lists = call.indices, call.row_splits
    return features.device, *lists, features.shape[0], call.reduction, compared, call.backend


def _reduce_backward(needs: set[str], gradient: Tensor, device: Any, *kept: Any) -> dict[str, Any]:
    return {"features": _BACKWARD(gradient, *kept)["shares"].to(device)}


def _spread_backward(
    needs: set[str], gradient: Tensor, owners: Tensor, rows: int, backend: str | None
) -> dict[str, Any]:
    each = gradient.reshape((owners.numel(), *gradient.shape[owners.ndim :]))
    lists = owners.reshape(owners.numel(), 1), None
    return {"rows": _BACKWARD(each, *lists, rows, "sum", None, backend)["shares"]}


def _share(
    gradient: Tensor,
    indices: Tensor,
    row_splits: Tensor | None,
    rows: int,
    reduction: str,
    features: Tensor | None,
    backend: str | None,
) -> Tensor:
    route = Route(gradient, backend)
    arrays, _ = _native.reduce_backward(
        route.engine,
        route.take("gradient", _as_matrix(gradient), REAL),
        route.take("indices", indices, INDEX),
        route.take_any("row_splits", row_splits, INT64),
        rows,
        reduction,
        None if features is None else route.take("features", _as_matrix(features), REAL),
    )
    shares: Tensor = route.give(arrays)[0]
    return shares if gradient.ndim == 2 else shares.reshape((rows, *gradient.shape[1:]))


def _as_matrix(rows: Tensor) -> Tensor:
    return rows if rows.ndim == 2 else rows.reshape(len(rows), math.prod(rows.shape[1:]))


def _fake_share(call: Any) -> list[Tensor]:
    gradient = call.gradient
    return [gradient.new_empty((call.rows, *gradient.shape[1:]), dtype=_fakes.real(gradient))]


def _share_backward(
    needs: set[str],
    of_shares: Tensor,
    indices: Tensor,
    row_splits: Tensor | None,
    reduction: Reduction,
    features: Tensor | None,
    backend: str | None,
) -> dict[str, Any]:
    if features is None:
        return {"gradient": reduce(of_shares, (indices, row_splits), reduction, backend=backend)}
    # With a row for each entry, the shares of ones mark the entries that were chosen.
    members = indices.flatten()
    places = torch.arange(members.shape[0], device=indices.device).view_as(indices)
    entries = torch.where(indices < 0, -1, places), row_splits
    compared = spread(features.detach().to(indices.device), members, backend=backend)
    ones = torch.ones_like(reduce(compared, entries, "first", backend=backend))
    chosen = _BACKWARD(ones, *entries, members.shape[0], reduction, compared, backend)["shares"]
    picked = torch.where(chosen > 0, spread(of_shares, members, backend=backend), 0)
    return {"gradient": reduce(picked, entries, "sum", backend=backend)}


_REDUCE = Operator(
    "reduce",
    f"Tensor features, {_LISTS}, str reduction, bool keep_dtype, str? backend",
    "rows",
    _reduce,
    _fake_reduce,
    Gradient(("rows",), _keep, _reduce_backward),
)
_SPREAD = Operator(
    "spread",
    "Tensor rows, Tensor owners, Scalar fill, str? backend",
    "gathered",
    plain(pointmill.spread),
    lambda call: [call.rows.new_empty((*call.owners.shape, *call.rows.shape[1:]))],
    Gradient(
        ("gathered",),
        lambda call: (call.owners, call.rows.shape[0], call.backend),
        _spread_backward,
    ),
)
_BACKWARD = Operator(
    "reduce_backward",
    f"Tensor gradient, {_LISTS}, SymInt rows, str reduction, Tensor? features, str? backend",
    "shares",
    _share,
    _fake_share,
    Gradient(
        ("shares",),
        lambda call: (call.indices, call.row_splits, call.reduction, call.features, call.backend),
        _share_backward,
    ),
)
