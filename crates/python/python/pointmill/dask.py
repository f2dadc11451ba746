"""Grid sampling of clouds that are spread over a Dask cluster.

Each chunk is sampled where it is. Its survivors are cut into tiles, which are ranges of cells in
key order that hold about as many survivors each, and each tile is sampled again. No score depends
on another point, so this keeps exactly what one call on the whole cloud would, in the same order.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from dataclasses import astuple, dataclass
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, TypeAlias

import dask.array as da
import numpy as np
from dask.delayed import Delayed, delayed
from numpy.typing import NDArray

import pointmill
from pointmill import _files, _native
from pointmill._sample import seed_or_fresh
from pointmill._types import Counts, PerAxis, Range, Rule

__all__ = ["Samples", "read_points", "sample"]

# The graph has a task for each chunk and tile.
_MOST_DEFAULT_TILES = 64
_PROBES_PER_TILE = 8

_Sampler: TypeAlias = Callable[..., pointmill.Samples[Any]]
_Key: TypeAlias = list[int]


class Samples(NamedTuple):
    """The kept points in key order, not yet computed. Each array has a chunk for each tile.

    Pass all that you need to one ``dask.compute``, so that the work is done once.
    """

    indices: da.Array
    """int64 [V]: their rows in the whole cloud."""
    points: da.Array
    """[V, F]: those rows."""
    dropped: Delayed
    """The :class:`pointmill.Dropped` of the whole cloud."""


def read_points(
    paths: Iterable[_files.Path],
    *,
    columns: str | list[str] | None = None,
    delimiter: str | None = None,
    decimal: _files.Decimal | None = None,
    array: str | None = None,
) -> da.Array:
    """The coordinates in some files as one array [N, 3], with a chunk for each file.

    It is float32 if every file is, and otherwise float64. The headers are read here and the points
    by the workers, so both need the files. The options are those of :func:`pointmill.read_points`.
    """
    if isinstance(paths, str) or not isinstance(paths, Iterable):
        raise TypeError(f"paths is {paths!r}, but it must be a list of files")
    files = list(paths)
    if not files:
        raise ValueError("paths is empty, but it must name at least one file")
    options = _files.read_options(columns, delimiter, decimal, array)
    are_f32 = [_native.stores_f32(path, options) for path in files]
    dtype = "float32" if all(are_f32) else "float64"
    chunks = [delayed(_read, pure=False)(path, options, dtype) for path in files]
    return _joined(chunks, (3,), dtype)


def sample(
    points: da.Array | Iterable[_files.Path],
    cell_size: PerAxis | None = None,
    rule: Rule = "center",
    *,
    column: int = 2,
    seed: int | None = 0,
    origin: PerAxis | None = None,
    range: Range | None = None,
    cell_counts: Counts | None = None,
    dimensions: int | None = None,
    tiles: int | None = None,
    backend: str | None = None,
) -> Samples:
    """As :func:`pointmill.sample`, for a Dask array [N, F] of NumPy chunks or a list of files.

    A task holds one chunk or one tile. There is a tile for each chunk, up to 64, unless ``tiles``
    says otherwise. N may pass 2**31, but a chunk or a tile may not.
    """
    if isinstance(points, np.ndarray):
        raise TypeError("points is a NumPy array, but it must be a Dask array or a list of files")
    cloud = points if isinstance(points, da.Array) else read_points(points)
    if cloud.ndim != 2:
        raise ValueError(f"the shape of points is {list(cloud.shape)}, but it must be [N, F]")
    if tiles is not None and tiles < 1:
        raise ValueError(f"tiles is {tiles}, but it must be at least 1")
    sampler: _Sampler = partial(
        pointmill.sample,
        cell_size=cell_size,
        rule=rule,
        column=column,
        seed=seed_or_fresh(seed),
        origin=origin,
        range=range,
        cell_counts=cell_counts,
        dimensions=dimensions,
        backend=backend,
    )
    # Bad options should fail now, not on a worker.
    sampler(np.empty((0, cloud.shape[1]), cloud.dtype), backend="cpu")

    whole_rows = cloud if cloud.numblocks[1] == 1 else cloud.rechunk({1: -1})
    pieces = [delayed(_thin)(chunk, sampler) for chunk in whole_rows.to_delayed().ravel()]
    tiles = tiles or min(len(pieces), _MOST_DEFAULT_TILES)
    plan = delayed(_plan)([delayed(_summarize)(piece, tiles) for piece in pieces], tiles)
    cut = [delayed(_cut, nout=tiles)(piece, number, plan) for number, piece in enumerate(pieces)]
    merged = [delayed(_merge)(list(parts), sampler) for parts in zip(*cut, strict=True)]
    return Samples(
        _joined([tile.indices for tile in merged], (), np.int64),
        _joined([tile.points for tile in merged], cloud.shape[1:], cloud.dtype),
        plan.dropped,
    )


@dataclass
class _Kept:
    indices: NDArray[Any]
    points: NDArray[Any]


@dataclass
class _Piece:
    """The survivors of one chunk, in key order."""

    kept: _Kept
    keys: NDArray[Any]
    """Their cells from the last axis to the first, so that rows compare in key order."""
    rows: int
    dropped: pointmill.Dropped


@dataclass
class _Summary:
    probes: list[tuple[_Key, float]]
    """Evenly spaced keys of a piece, each with the number of survivors that it stands for."""
    rows: int
    dropped: pointmill.Dropped


@dataclass
class _Plan:
    first_rows: list[int]
    """Where each chunk starts in the whole cloud."""
    borders: list[_Key]
    """The least key of each tile but the first."""
    dropped: pointmill.Dropped


def _read(path: _files.Path, options: _files.ReadOptions, dtype: str) -> Any:
    source, _ = _native.read_points(_files.to_source(path, options, (), None))
    return source.points().astype(dtype, copy=False)


def _joined(chunks: list[Delayed], row_shape: tuple[int, ...], dtype: Any) -> da.Array:
    arrays = [da.from_delayed(chunk, (np.nan, *row_shape), dtype) for chunk in chunks]
    joined: da.Array = da.concatenate(arrays)
    return joined


def _thin(chunk: NDArray[Any], sampler: _Sampler) -> _Piece:
    samples = sampler(chunk, coords=True)
    assert samples.coords is not None
    kept = _Kept(samples.indices, chunk[samples.indices])
    return _Piece(kept, samples.coords[:, ::-1], len(chunk), samples.dropped)


def _summarize(piece: _Piece, tiles: int) -> _Summary:
    keys = piece.keys[:: max(1, len(piece.keys) // (tiles * _PROBES_PER_TILE))].tolist()
    return _Summary([(key, len(piece.keys) / len(keys)) for key in keys], piece.rows, piece.dropped)


def _plan(summaries: list[_Summary], tiles: int) -> _Plan:
    probes = sorted(probe for summary in summaries for probe in summary.probes) or [([], 0.0)]
    totals = np.cumsum([weight for _, weight in probes])
    positions = np.searchsorted(totals, totals[-1] * np.arange(1, tiles) / tiles)
    counts = zip(*(astuple(summary.dropped) for summary in summaries), strict=True)
    return _Plan(
        [0, *accumulate(summary.rows for summary in summaries)],
        [probes[position][0] for position in positions],
        pointmill.Dropped(*map(sum, counts)),
    )


def _cut(piece: _Piece, number: int, plan: _Plan) -> list[_Kept]:
    ends = [bisect_left(piece.keys, border, key=np.ndarray.tolist) for border in plan.borders]
    first_row, kept = plan.first_rows[number], piece.kept
    # Copies, so that a part does not keep its whole piece in memory.
    return [
        _Kept(kept.indices[start:end].astype(np.int64) + first_row, kept.points[start:end].copy())
        for start, end in pairwise([0, *ends, len(piece.keys)])
    ]


def _merge(parts: list[_Kept], sampler: _Sampler) -> _Kept:
    # A part has one point of a cell at most, so ties go to the earliest chunk: the lowest index.
    points = np.concatenate([part.points for part in parts])
    winners = sampler(points).indices
    return _Kept(np.concatenate([part.indices for part in parts])[winners], points[winners])
