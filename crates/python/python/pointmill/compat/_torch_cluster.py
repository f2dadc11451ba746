"""In place of ``torch_cluster``."""

from typing import Any

import numpy as np

import pointmill
from pointmill._elements import INT64
from pointmill._libraries import PyTorch, library_of, on_host
from pointmill.compat._lists import closer_than, expect_coordinates, splits_of
from pointmill.compat._tensors import detached


def knn(
    x: Any,
    y: Any,
    k: int,
    batch_x: Any = None,
    batch_y: Any = None,
    cosine: bool = False,
    num_workers: int = 1,
    batch_size: int | None = None,
) -> Any:
    """torch_cluster's ``knn``: int64 [2, E], rows of ``y`` over their nearest rows of ``x``.

    Ties go to the lowest index, and ``k`` may be up to 1,024. More than 3 columns, ``cosine`` and a
    batch vector that is not sorted are errors. ``num_workers`` is ignored.
    """
    _expect_euclidean(cosine)
    x, y = _points("x", x), _points("y", y)
    of_x, of_y = _splits(batch_size, batch_x=(batch_x, len(x)), batch_y=(batch_y, len(y)))
    return _edges(*_nearest(pointmill.knn(x, k, y, batch_splits=of_x, query_splits=of_y).indices))


def knn_graph(
    x: Any,
    k: int,
    batch: Any = None,
    loop: bool = False,
    flow: str = "source_to_target",
    cosine: bool = False,
    num_workers: int = 1,
    batch_size: int | None = None,
) -> Any:
    """torch_cluster's ``knn_graph``: int64 [2, E], by default neighbours over their centres.

    It differs as :func:`knn` does. No point gets more than ``k`` neighbours, where the original
    can give one more to a point with many duplicates.
    """
    _expect_euclidean(cosine)
    x = _points("x", x)
    (splits,) = _splits(batch_size, batch=(batch, len(x)))
    nearest = pointmill.knn(x, k, exclude_self=not loop, batch_splits=splits)
    return _edges(*_nearest(nearest.indices), flow)


def radius(
    x: Any,
    y: Any,
    r: float,
    batch_x: Any = None,
    batch_y: Any = None,
    max_num_neighbors: int = 32,
    num_workers: int = 1,
    batch_size: int | None = None,
) -> Any:
    """torch_cluster's ``radius``: int64 [2, E], rows of ``y`` over rows of ``x`` closer than ``r``.

    On every device the lists ascend and the cap keeps the lowest indices, as the original's do on
    a GPU. The whole lists are found first, so they must fit in memory; :func:`pointmill.knn` with a
    ``radius`` keeps the nearest and has no such need. More than 3 columns and a batch vector that
    is not sorted are errors. ``num_workers`` is ignored.
    """
    x, y, r = _points("x", x), _points("y", y), float(r)
    of_x, of_y = _splits(batch_size, batch_x=(batch_x, len(x)), batch_y=(batch_y, len(y)))
    lists = closer_than(x, y, r, r * r, batch_splits=of_x, query_splits=of_y)
    return _edges(*_capped(*lists, max_num_neighbors))


def radius_graph(
    x: Any,
    r: float,
    batch: Any = None,
    loop: bool = False,
    max_num_neighbors: int = 32,
    flow: str = "source_to_target",
    num_workers: int = 1,
    batch_size: int | None = None,
) -> Any:
    """torch_cluster's ``radius_graph``: int64 [2, E], by default neighbours over their centres.

    It differs as :func:`radius` does. No point gets more than ``max_num_neighbors``, where the
    original can give one more without ``loop``.
    """
    x, r = _points("x", x), float(r)
    (splits,) = _splits(batch_size, batch=(batch, len(x)))
    lists = closer_than(x, None, r, r * r, exclude_self=not loop, batch_splits=splits)
    return _edges(*_capped(*lists, max_num_neighbors), flow)


def fps(
    src: Any,
    batch: Any = None,
    ratio: Any = None,
    random_start: bool = True,
    batch_size: int | None = None,
    ptr: Any = None,
) -> Any:
    """torch_cluster's ``fps``: int64 indices of ``ceil(ratio * n)`` of each cloud's n points.

    No point is picked twice, so ``ratio`` is at most 1, and ties go to the lowest index. Random
    starts follow ``torch.manual_seed``, or ``numpy.random.seed`` for other arrays. More than 3
    columns and a batch vector that is not sorted are errors.
    """
    src, library = _points("src", src), library_of(src)
    splits = on_host(_splits(batch_size, batch=(batch, len(src)))[0] if ptr is None else ptr)
    sizes = np.diff(splits).clip(min=0)
    share = on_host(0.5 if ratio is None else ratio)
    if share.size not in (1, len(sizes)) or not ((share >= 0) & (share <= 1)).all():
        rule = "it must be from 0 to 1, as one number or one for each cloud"
        raise ValueError(f"ratio is {share.tolist()}, but {rule}")
    # The original multiplies by one number in float32, which decides where the count steps.
    counts = np.ceil(sizes.astype(np.float32) * (share if share.ndim else np.float32(share)))
    start = None
    if random_start:
        draw = library.module.rand if isinstance(library, PyTorch) else np.random.rand
        offsets = (on_host(draw(len(sizes))).astype(np.float64) * sizes).astype(np.int64)
        start = np.where(sizes > 0, splits[:-1] + offsets, -1)
    picks = pointmill.sample_farthest(src, counts.astype(int), start=start, batch_splits=splits)
    return library.cast(picks.indices[picks.indices >= 0], "int64")


def _expect_euclidean(cosine: bool) -> None:
    if cosine:
        raise ValueError("cosine is True, but only the Euclidean distance is supported")


def _points(name: str, array: Any) -> Any:
    rows = array[:, None] if array.ndim == 1 else array
    expect_coordinates(**{name: rows})
    return detached(rows)


def _splits(batch_size: int | None, **batches: tuple[Any, int]) -> list[list[int]]:
    """The splits of each vector of cloud numbers, given with the number of its points."""
    found = {name: _own_splits(name, *given) for name, given in batches.items()}
    needed = max(map(len, found.values())) - 1
    if batch_size is not None and batch_size < needed:
        raise ValueError(f"batch_size is {batch_size}, but it must be at least {needed}")
    for name, (batch, _) in batches.items():
        if batch is None and needed > 1:
            raise ValueError(f"{name} is None, but it must be given when there are {needed} clouds")
    clouds = needed if batch_size is None else batch_size
    return [splits + splits[-1:] * (clouds + 1 - len(splits)) for splits in found.values()]


def _own_splits(name: str, batch: Any, points: int) -> list[int]:
    if batch is None:
        return [0, points]
    library = library_of(batch)
    numbers = INT64.convert(name, library, library.wrap(batch))
    if numbers.shape != (points,):
        rule = f"it must be [{points}], one number for each point"
        raise ValueError(f"the shape of {name} is {list(numbers.shape)}, but {rule}")
    if not points:
        return [0, 0]
    if (numbers[0] < 0) | (numbers[1:] < numbers[:-1]).any():
        raise ValueError(f"{name} is negative or falls somewhere, but it must be sorted from 0 up")
    clouds = library.arange(int(numbers[-1]) + 2, numbers)
    splits: list[int] = library.module.searchsorted(numbers, clouds).tolist()
    return splits


def _nearest(indices: Any) -> tuple[Any, Any]:
    """The query and the point of each entry that is not padding."""
    queries, slots = library_of(indices).module.where(indices >= 0)
    return queries, indices[queries, slots]


def _capped(indices: Any, row_splits: Any, cap: int) -> tuple[Any, Any]:
    """The query and the point of the first ``cap`` entries of each list."""
    if cap < 0:
        raise ValueError(f"max_num_neighbors is {cap}, but it must not be negative")
    library = library_of(indices)
    kept = splits_of((row_splits[1:] - row_splits[:-1]).clip(max=cap))
    entries = library.arange(int(kept[-1]), indices)
    queries = library.module.searchsorted(kept, entries, side="right") - 1
    return queries, indices[entries + (row_splits - kept)[queries]]


def _edges(queries: Any, points: Any, flow: str = "target_to_source") -> Any:
    if flow not in ("source_to_target", "target_to_source"):
        raise ValueError(
            f'flow is {flow!r}, but it must be "source_to_target" or "target_to_source"'
        )
    library = library_of(points)
    ends = [queries, library.cast(points, "int64")]
    return library.module.stack(ends if flow == "target_to_source" else ends[::-1])
