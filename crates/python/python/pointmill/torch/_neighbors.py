"""Neighbour searches, and the gradients of their distances."""

from functools import reduce
from typing import Any

import torch
from torch import Tensor

import pointmill
from pointmill import FarthestPoints, NearestNeighbors, RadiusNeighbors, _native
from pointmill._batches import packed
from pointmill._elements import INDEX, INT64, REAL
from pointmill._route import Route
from pointmill._types import Counts, Splits
from pointmill.torch import _fakes
from pointmill.torch._fakes import int32, int64, unknown
from pointmill.torch._operator import Gradient, Operator, no_second_derivative, plain
from pointmill.torch._tensors import as_tensor, expect_tensors, fitted

_CLOUDS = "Tensor points, Tensor? batch_splits, Tensor? batch, int? dimensions, str? backend"
_QUERIES = "Tensor? queries, Tensor? query_splits, Tensor? query_batch, bool exclude_self"


def knn(
    points: Tensor,
    k: int,
    queries: object = None,
    *,
    radius: float | None = None,
    exclude_self: bool = False,
    batch_splits: Splits | None = None,
    batch: Splits | None = None,
    query_splits: Splits | None = None,
    query_batch: Splits | None = None,
    dimensions: int | None = None,
    backend: str | None = None,
) -> NearestNeighbors[Tensor]:
    """As :func:`pointmill.knn`, with ``distance2`` depending on ``points`` and ``queries``."""
    expect_tensors(points=points)
    asking = as_queries(queries), query_splits, query_batch, exclude_self
    clouds = points, batch_splits, batch, dimensions, backend
    return NearestNeighbors(**KNN(*clouds, *asking, k, radius))


def radius_neighbors(
    points: Tensor,
    radius: float,
    queries: object = None,
    *,
    exclude_self: bool = False,
    distances: bool = False,
    batch_splits: Splits | None = None,
    batch: Splits | None = None,
    query_splits: Splits | None = None,
    query_batch: Splits | None = None,
    dimensions: int | None = None,
    backend: str | None = None,
) -> RadiusNeighbors[Tensor]:
    """As :func:`pointmill.radius_neighbors`, with ``distance2`` as :func:`knn` has it."""
    expect_tensors(points=points)
    asking = as_queries(queries), query_splits, query_batch, exclude_self
    clouds = points, batch_splits, batch, dimensions, backend
    return RadiusNeighbors(**WITHIN(*clouds, *asking, radius, distances))


def sample_farthest(
    points: Tensor,
    count: Counts,
    *,
    start: Counts | None = None,
    batch_splits: Splits | None = None,
    batch: Splits | None = None,
    dimensions: int | None = None,
    backend: str | None = None,
) -> FarthestPoints[Tensor]:
    """As :func:`pointmill.sample_farthest`."""
    expect_tensors(points=points)
    clouds = points, batch_splits, batch, dimensions, backend
    return FarthestPoints(**_FARTHEST(*clouds, count, start))


def as_queries(queries: object) -> Tensor | None:
    return None if queries is None else as_tensor("queries", queries)


def _fake_distances(call: Any, *shape: int) -> Any:
    return call.points.new_empty(shape, dtype=_fakes.real(call.points))


def _count_queries(call: Any) -> int:
    return _fakes.rows(call.points if call.queries is None else call.queries)


def _fake_knn(call: Any) -> list[Tensor]:
    shape = _count_queries(call), call.k
    return [_fake_distances(call, *shape), int32(call.points, *shape)]


def _fake_within(call: Any) -> list[Tensor | None]:
    entries = unknown()
    return [
        _fake_distances(call, entries) if call.distances else None,
        int32(call.points, entries),
        int64(call.points, _count_queries(call) + 1),
    ]


def _pull(
    gradient: Tensor,
    points: Tensor,
    queries: Tensor | None,
    dimensions: int | None,
    indices: Tensor,
    row_splits: Tensor | None,
    backend: str | None,
) -> list[Tensor | None]:
    route = Route(points, backend)
    own = REAL.only(REAL.dtype_for(route.library.element(points)))
    arrays, _ = _native.distance2_backward(
        route.engine,
        route.take("points", packed(points, None, None)[0], own),
        None if queries is None else route.take("queries", packed(queries, None, None)[0], own),
        dimensions,
        route.take("indices", indices, INDEX),
        route.take_any("row_splits", row_splits, INT64),
        route.take("gradient", gradient, own),
    )
    of_points, of_queries = route.give(arrays)
    return [fitted(of_points, points), None if queries is None else fitted(of_queries, queries)]


def _keep(call: Any) -> tuple[Any, ...]:
    lists = call.indices, getattr(call, "row_splits", None)
    return call.points, call.queries, call.dimensions, *lists, call.backend


_DISTANCES = Gradient(("distance2",), _keep, lambda needs, *given: _BACKWARD(*given))
KNN = Operator(
    "knn",
    f"{_CLOUDS}, {_QUERIES}, SymInt k, float? radius",
    "distance2 indices _dropped",
    plain(pointmill.knn),
    _fake_knn,
    _DISTANCES,
)
WITHIN = Operator(
    "radius_neighbors",
    f"{_CLOUDS}, {_QUERIES}, float radius, bool distances",
    "distance2? indices row_splits _dropped",
    plain(pointmill.radius_neighbors),
    _fake_within,
    _DISTANCES,
)
_FARTHEST = Operator(
    "sample_farthest",
    f"{_CLOUDS}, SymInt[] count, Tensor? start",
    "indices _dropped",
    plain(pointmill.sample_farthest),
    lambda call: [int32(call.points, _fakes.clouds(call), reduce(torch.sym_max, call.count, 0))],
)
_BACKWARD: Operator = Operator(
    "distance2_backward",
    "Tensor gradient, Tensor points, Tensor? queries, int? dimensions, Tensor indices, "
    "Tensor? row_splits, str? backend",
    "points queries?",
    _pull,
    lambda call: [_fakes.like(call.points), _fakes.like(call.queries)],
    no_second_derivative("a search's distance2", "points", "queries"),
)
