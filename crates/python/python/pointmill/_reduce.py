"""Reducing rows of features over lists, and spreading rows back."""

import math
from typing import Any, TypeAlias

from pointmill import _native
from pointmill._elements import BITS, INDEX, INT64, REAL, own_dtype, plain_number
from pointmill._invert import Inverted
from pointmill._libraries import NumPy, PyTorch, library_of
from pointmill._neighbors import NearestNeighbors, RadiusNeighbors
from pointmill._results import expect_row_for_each_point
from pointmill._route import Route
from pointmill._tracing import operation
from pointmill._types import Array, Kind, Reduction
from pointmill._voxelize import Voxels

Lists: TypeAlias = (
    Voxels[Array]
    | Inverted[Array]
    | NearestNeighbors[Array]
    | RadiusNeighbors[Array]
    | tuple[Array, object]
)


@operation
def reduce(
    features: object,
    voxels: Lists[Kind],
    reduction: Reduction = "mean",
    *,
    keep_dtype: bool = False,
    backend: str | None = None,
) -> Kind:
    """Reduce the rows of ``features`` that each of R lists names, giving [R] or [R, ...].

    Entries of -1 are skipped, and an empty list gives 0. The result is the kind of array that the
    lists are, on their device.

    Args:
        features: [N] or [N, ...]. For a :class:`Voxels`, N is the number of points it was made of.
        voxels: The lists: a :class:`Voxels`, :class:`Inverted`, :class:`NearestNeighbors` or
            :class:`RadiusNeighbors`; or a pair ``(indices, row_splits)`` as
            :func:`invert_neighbors` takes them, with ``None`` for the splits of [R, k].
        reduction: ``"mean"`` and ``"sum"`` add in float64 and in a fixed order. ``"mode"`` is each
            column's most frequent value, the least of those that tie, and always keeps the dtype.
        keep_dtype: Give the dtype of ``features``, where the default is float32 for 16-bit floats
            and float64 for integers. Integers then have no sum or mean.
        backend: Where the work runs. The default is where the lists are.
    """
    indices, row_splits = arrays_of(voxels)
    route = Route(indices, backend)
    library = library_of(features)
    values: Any = library.wrap(features)
    expect_row_for_each_point(values, voxels)
    if keep_dtype or reduction == "mode":
        dtype = _kept_dtype(route, library, values, reduction)
    else:
        dtype = REAL.dtype_for(library.element(values))
    # Engines have no booleans, and host arrays pass through NumPy, which has no bfloat16.
    as_bfloat16 = dtype == "bfloat16" and not route.reaches(library, values)
    carrier = "int16" if as_bfloat16 else "uint8" if dtype == "bool" else dtype
    rows = _as_rows("features", library, values, dtype)
    rows = rows if carrier == dtype else library.reinterpret(rows, carrier)
    arrays, _ = _native.reduce(
        route.engine,
        route.take("features", rows, REAL.only(carrier)),
        as_bfloat16,
        route.take("indices", indices, INDEX),
        route.take_any("row_splits", row_splits, INT64),
        reduction,
    )
    (result,) = route.give(arrays)
    result = result if carrier == dtype else route.library.reinterpret(result, dtype)
    reduced: Kind = result if values.ndim == 2 else result.reshape(len(result), *values.shape[1:])
    return reduced


@operation
def spread(rows: Kind, owners: object, fill: float = 0, *, backend: str | None = None) -> Kind:
    """The way back from :func:`reduce`: ``rows[owners]``, with ``fill`` where an owner is -1.

    Args:
        rows: [R] or [R, ...], of any real dtype, which the result keeps.
        owners: Integers of any shape, such as :attr:`Voxels.point_to_voxel`. An error gives the
            position of a bad one in the flattened array.
        fill: One number. Among integers it must fit exactly.
        backend: Where the work runs. The default is where ``rows`` is.
    """
    route = Route(rows, backend)
    library = route.library
    values: Any = library.wrap(rows)
    dtype = own_dtype("rows", library, values)
    carrier = f"int{8 * library.element(values)[1]}"
    bits = library.reinterpret(_as_rows("rows", library, values, dtype), carrier)
    filler = library.reinterpret(_fill(library, values, fill, dtype), carrier).item()
    places: Any = library_of(owners).wrap(owners)
    taken = route.take("rows", bits, BITS), route.take("owners", places.reshape(-1), INDEX)
    arrays, _ = _native.spread(route.engine, *taken, filler)
    result = library.reinterpret(route.give(arrays)[0], dtype)
    gathered: Kind = result.reshape((*places.shape, *values.shape[1:]))
    return gathered


def arrays_of(voxels: object) -> tuple[Any, Any]:
    """The ``indices`` and ``row_splits`` of any lists."""
    if isinstance(voxels, Voxels):
        return voxels.point_indices, voxels.row_splits
    if isinstance(voxels, (Inverted, RadiusNeighbors)):
        return voxels.indices, voxels.row_splits
    if isinstance(voxels, NearestNeighbors):
        return voxels.indices, None
    if isinstance(voxels, (tuple, list)) and len(voxels) == 2:
        return voxels[0], voxels[1]
    rule = "Voxels, Inverted, NearestNeighbors, RadiusNeighbors or a pair (indices, row_splits)"
    raise TypeError(f"voxels is a {type(voxels).__name__}, but it must be {rule}")


def _kept_dtype(route: Route, library: NumPy, features: Any, reduction: str) -> str:
    dtype = own_dtype("features", library, features)
    if reduction in ("mean", "sum") and "float" not in dtype:
        raise TypeError(f"features has dtype {dtype}, but a {reduction} that keeps it needs floats")
    if dtype == "bfloat16" and not isinstance(route.library, PyTorch):
        raise TypeError("features has dtype bfloat16, but to keep it the lists must be tensors")
    return dtype


def _as_rows(name: str, library: NumPy, array: Any, dtype: str) -> Any:
    if array.ndim == 0:
        raise ValueError(f"the shape of {name} is [], but it must have an axis of rows")
    array = REAL.only(dtype).convert(name, library, array)
    return array if array.ndim == 2 else array.reshape(len(array), math.prod(array.shape[1:]))


def _fill(library: NumPy, rows: Any, fill: Any, dtype: str) -> Any:
    number = plain_number(fill)
    if not isinstance(number, (int, float)):
        raise TypeError(f"fill is {fill!r}, but it must be one real number")
    kind, size = library.element(rows)
    if kind != "f":
        end = 2 if kind == "b" else 2 ** (8 * size - (kind == "i"))
        least = -end if kind == "i" else 0
        if not least <= number < end or number != int(number):
            rule = f"for rows of {dtype} it must be a whole number from {least} to {end - 1}"
            raise ValueError(f"fill is {number}, but {rule}")
        number = int(number)
    return library.on_host(number, dtype)
