"""The three ways to give a batch of clouds, as the one that engines take: rows and splits."""

from operator import length_hint
from typing import Any

from pointmill._elements import INT64
from pointmill._libraries import library_of

POINTS = "points", "batch_splits", "batch"
QUERIES = "queries", "query_splits", "query_batch"


def packed(
    points: Any, splits: Any, batch: object, names: tuple[str, str, str] = POINTS
) -> tuple[Any, Any]:
    """[N, F] and its splits, from those, from a cloud number for each row, or from [B, N, F]."""
    points = library_of(points).wrap(points)
    if points.ndim == 3:
        if splits is not None or batch is not None:
            given = names[2] if splits is None else names[1]
            raise TypeError(f"{given} is given, but {names[0]} is a batch already, [B, N, F]")
        clouds, size, _ = points.shape
        return as_rows(points), [cloud * size for cloud in range(clouds + 1)]
    if batch is None or points.ndim == 0:
        return points, splits
    if splits is not None:
        raise TypeError(f"{names[1]} and {names[2]} are both given, but only one of them may be")
    return points, _splits_of(names[2], batch, len(points))


def as_rows(array: Any) -> Any:
    """[B * N, ...] from [B, N, ...]."""
    clouds, size, *rest = array.shape
    return array.reshape((clouds * size, *rest))


def count_clouds(splits: Any) -> int:
    """What is wrong with ``splits`` is left for the engine to say."""
    return length_hint(splits, 2) - 1


def with_clouds(splits: Any, clouds: int) -> Any:
    """``splits`` with empty clouds after its own, which a batch vector cannot speak of."""
    return [*splits, *splits[-1:] * (clouds + 1 - len(splits))]


def with_batch_column(coords: Any, batch_splits: Any) -> Any:
    """int32 [V, 1 + D]: each row's cloud and then its cell. A row past the last cloud gets -1."""
    library = library_of(coords)
    with library.on_device_of(coords):
        rows = library.arange(len(coords), coords)
        clouds = library.module.searchsorted(batch_splits[1:], rows, side="right")
        clouds = library.cast(library.module.where(rows < batch_splits[-1], clouds, -1), "int32")
        return library.module.concatenate([clouds[:, None], coords], 1)


def _splits_of(name: str, batch: object, rows: int) -> list[int]:
    library = library_of(batch)
    clouds = INT64.convert(name, library, library.wrap(batch))
    if tuple(clouds.shape) != (rows,):
        rule = f"it must be [{rows}], one cloud number for each row"
        raise ValueError(f"the shape of {name} is {list(clouds.shape)}, but {rule}")
    if not rows:
        return [0, 0]
    with library.on_device_of(clouds):
        falls = clouds[1:] < clouds[:-1]
        if falls.any():
            place = int(library.cast(falls, "uint8").argmax()) + 1
            rule = f"it must not be less than the number before it, {int(clouds[place - 1])}"
            raise ValueError(f"{name}[{place}] is {int(clouds[place])}, but {rule}")
        for place in 0, rows - 1:
            if not 0 <= (last := int(clouds[place])) < 2**31 - 1:
                raise ValueError(f"{name}[{place}] is {last}, but it must be from 0 to 2**31 - 2")
        starts = library.module.searchsorted(
            library.contiguous(clouds), library.arange(last + 2, clouds)
        )
    splits: list[int] = starts.tolist()
    return splits
