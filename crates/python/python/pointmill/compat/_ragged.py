"""In place of the functions of ``open3d.ml.torch.ops`` for packed lists."""

from typing import Any

import pointmill
from pointmill._libraries import PyTorch, library_of, on_host
from pointmill.compat._lists import splits_of
from pointmill.compat._tensors import converted, detached


def ragged_to_dense(values: Any, row_splits: Any, out_col_size: int, default_value: Any) -> Any:
    """Open3D-ML's ``ragged_to_dense``: lists of ``values`` [N, ...] as [R, out_col_size, ...].

    Longer lists are cut, and shorter ones are filled with ``default_value``, which has the shape
    of one value or is one number. Splits that fall or leave ``values`` are an error.
    """
    values, library = detached(values), library_of(values)
    splits, default = _checked_splits(row_splits, values), _like(default_value, values)
    if out_col_size < 0:
        raise ValueError(f"out_col_size is {out_col_size}, but it must not be negative")
    if default.ndim and default.shape != values.shape[1:]:
        rule = f"it must be that of one value, {list(values.shape[1:])}"
        raise ValueError(f"the shape of default_value is {list(default.shape)}, but {rule}")
    entries, where = splits[:-1, None] + library.arange(out_col_size, splits), library.module.where
    inside = entries < splits[1:, None]
    dense = pointmill.spread(values, where(inside, entries, -1))
    return where(inside[(..., *[None] * (values.ndim - 1))], dense, default)


def reduce_subarrays_sum(values: Any, row_splits: Any) -> Any:
    """Open3D-ML's ``reduce_subarrays_sum``: the sums [R] of lists of ``values`` [N].

    As there, no values give no sums. Floats are added in float64 and rounded once. Splits that
    fall or leave ``values`` are an error.
    """
    values, library = detached(values), library_of(values)
    if values.ndim != 1:
        raise ValueError(f"the shape of values is {list(values.shape)}, but it must be [N]")
    if values.shape[0] == 0:
        return values[:0]
    splits = _checked_splits(row_splits, values)
    if library.element(values)[0] != "f":
        # Differences of a running total are exact for integers, even if it wraps around.
        totals = splits_of(converted(values, "int64"))[splits]
        return converted(totals[1:] - totals[:-1], str(values.dtype).removeprefix("torch."))
    members = library.arange(values.shape[0], values)[splits[0] : splits[-1]]
    lists = members, splits - splits[0]
    return pointmill.reduce(values, lists, "sum", keep_dtype=True)


def _checked_splits(row_splits: Any, values: Any) -> Any:
    if library_of(row_splits).element(row_splits)[0] not in "iu":
        raise TypeError(f"row_splits has dtype {row_splits.dtype}, but it must hold integers")
    if row_splits.ndim != 1 or row_splits.shape[0] == 0:
        rule = "it must be [R + 1]"
        raise ValueError(f"the shape of row_splits is {list(row_splits.shape)}, but {rule}")
    splits, count = converted(row_splits, "int64"), values.shape[0]
    if (splits[0] < 0) | (splits[-1] > count) | (splits[1:] < splits[:-1]).any():
        rule = f"it must rise from 0 or more to at most {count}, the number of values"
        raise ValueError(f"row_splits falls or leaves the values, but {rule}")
    return splits


def _like(value: Any, array: Any) -> Any:
    """``value`` with the dtype and on the device of ``array``."""
    library = library_of(array)
    if isinstance(library, PyTorch):
        return library.module.as_tensor(detached(value), dtype=array.dtype, device=array.device)
    return library.from_numpy(on_host(value).astype(array.dtype), library.device(array))
