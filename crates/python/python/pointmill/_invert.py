"""Turning neighbour lists around."""

from dataclasses import dataclass
from typing import Any, Generic

import numpy as np

from pointmill import _native
from pointmill._elements import BITS, INDEX, INT64
from pointmill._libraries import library_of
from pointmill._results import Result
from pointmill._route import Route
from pointmill._tracing import operation
from pointmill._types import Array, Kind


@dataclass(frozen=True, eq=False)
class Inverted(Result, Generic[Array]):
    """For each target, the rows that name it, in input order. M entries are not padding.

    Attributes:
        indices: int32 or int64 [M], as the input: the rows, by target.
        row_splits: int64 [num_targets + 1]: where each target starts.
        attributes: [M] or [M, A], if the input had them: each entry's attributes.
        permutation: int32 [M], on request: each entry's position in the input, counted row by row.
    """

    indices: Array
    row_splits: Array
    attributes: Array | None
    permutation: Array | None


@operation
def invert_neighbors(
    indices: Kind,
    row_splits: object,
    num_targets: int,
    attributes: object = None,
    *,
    padding: int | None = None,
    permutation: bool = False,
    backend: str | None = None,
) -> Inverted[Kind]:
    """List, for each target, the rows that name it: the transpose of a CSR matrix.

    Args:
        indices: Integers [E], the targets that the rows name; or [R, k] without ``row_splits``.
        row_splits: Integers [R + 1], where each row starts in ``indices``; or ``None``.
        num_targets: Every index is at least 0 and less than this.
        attributes: Values that move with the entries, of any dtype of 1, 2, 4 or 8 bytes. They
            have the shape of ``indices``, or one more axis, and are the same kind of array.
        padding: An index to skip, usually -1 or ``num_targets``.
        permutation: Also give each entry's position in the input.
        backend: Where the work runs. The default is where the data is.
    """
    route = Route(indices, backend)
    values = None if attributes is None else _checked_attributes(route, attributes)
    arrays, record = _native.invert(
        route.engine,
        route.take("indices", indices, INDEX),
        route.take_any("row_splits", row_splits, INT64),
        num_targets,
        None if values is None else route.take("attributes", _as_bits(route, values), BITS),
        padding,
        permutation,
    )
    rows, splits, moved, positions = route.give(arrays)
    if values is not None:
        moved = moved[:, 0] if values.ndim == np.ndim(indices) else moved
        moved = moved.view(values.dtype)
    return Inverted(rows, splits, moved, positions, _dropped=record)


def _checked_attributes(route: Route, attributes: object) -> Any:
    if type(library_of(attributes)) is not type(route.library):
        kind = type(attributes).__name__
        raise TypeError(f"attributes is a {kind}, but it must be the same kind of array as indices")
    values = route.library.wrap(attributes)
    _, size = route.library.element(values)
    if size not in (1, 2, 4, 8) or getattr(values.dtype, "hasobject", False):
        rule = "it must hold plain values of 1, 2, 4 or 8 bytes"
        raise TypeError(f"attributes has dtype {values.dtype}, but {rule}")
    return values


def _as_bits(route: Route, values: Any) -> Any:
    return route.library.reinterpret(values, f"int{8 * route.library.element(values)[1]}")
