"""Finding the points that are near each query, or far from one another."""

import copy
from dataclasses import dataclass
from typing import Any, Generic, NoReturn, TypeAlias

from pointmill import _native
from pointmill._batches import QUERIES, count_clouds, packed, with_clouds
from pointmill._elements import REAL, Elements
from pointmill._engines import named_engine
from pointmill._results import Result
from pointmill._route import Route
from pointmill._tracing import expect_untraced, needs_gradient, operation, warn_of_cut
from pointmill._types import Array, Counts, Kind, Splits

# `queries`, `query_splits` and `query_batch`.
_Queries: TypeAlias = tuple[object, object, object]


@dataclass(frozen=True, eq=False)
class NearestNeighbors(Result, Generic[Array]):
    """The k nearest points of each of Q queries, by rising distance and then index.

    Attributes:
        indices: int32 [Q, k]: the points, as rows of the packed batch, padded with -1.
        distance2: float32 or float64 [Q, k], as the points: their squared distances, padded with
            infinity.
    """

    indices: Array
    distance2: Array


@dataclass(frozen=True, eq=False)
class RadiusNeighbors(Result, Generic[Array]):
    """The points within a radius of each of Q queries, E in all.

    Attributes:
        indices: int32 [E]: the points, as rows of the packed batch, by query, ascending within
            each.
        row_splits: int64 [Q + 1]: where each query starts in ``indices``.
        distance2: float32 or float64 [E], as the points, on request: their squared distances.
    """

    indices: Array
    row_splits: Array
    distance2: Array | None


@dataclass(frozen=True, eq=False)
class FarthestPoints(Result, Generic[Array]):
    """Points that are spread over each of B clouds. Any prefix of a row is a smaller sample.

    Attributes:
        indices: int32 [B, count]: rows of the packed batch, in the order of their choice, padded
            with -1.
    """

    indices: Array


@operation
def knn(
    points: Kind,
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
) -> NearestNeighbors[Kind]:
    """Find the ``k`` nearest points of each query, exactly. Ties go to the lowest index.

    A point that is not finite is nobody's neighbour, and such a query has none.

    Args:
        points: float32 or float64 [N, F], coordinates first, or a batch [B, N, F]. Distances are
            computed in that type.
        k: 1 to 1,024.
        queries: [Q, F] or [B, Q, F], converted to the type of the points, which are the default.
        radius: Take only points that are at most this far.
        exclude_self: Leave each point out of its own list, but not its duplicates. It cannot be
            used with ``queries``.
        batch_splits: [B + 1], where each cloud of a packed batch starts, from 0 to N.
        batch: [N], the cloud of each point, in rising order, in place of ``batch_splits``.
        query_splits: [B + 1], the same for ``queries``. A query sees only its own cloud.
        query_batch: [Q], in place of ``query_splits``.
        dimensions: How many columns are coordinates, 1 to 3. The default is 3, or all if fewer.
        backend: Where the work runs. The default is where the data is.
    """
    searched = _Searched.of(points, batch_splits, batch, dimensions, backend)
    return searched.knn((queries, query_splits, query_batch), k, radius, exclude_self)


@operation
def radius_neighbors(
    points: Kind,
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
) -> RadiusNeighbors[Kind]:
    """List every point that is at most ``radius`` from each query.

    ``distances`` asks for :attr:`RadiusNeighbors.distance2`. The other arguments are those of
    :func:`knn`, which with a ``radius`` is the search for lists of a limited length.
    """
    searched = _Searched.of(points, batch_splits, batch, dimensions, backend)
    return searched.within((queries, query_splits, query_batch), radius, exclude_self, distances)


@operation
def sample_farthest(
    points: Kind,
    count: Counts,
    *,
    start: Counts | None = None,
    batch_splits: Splits | None = None,
    batch: Splits | None = None,
    dimensions: int | None = None,
    backend: str | None = None,
) -> FarthestPoints[Kind]:
    """Pick points of each cloud, each as far as can be from those before it. None repeats.

    Args:
        points: float32 or float64 [N, F] or [B, N, F], coordinates first. Ties go to the lowest
            index.
        count: How many to pick: one number, or one for each cloud.
        start: For each cloud, its first pick as a row of the packed batch. The default, and -1, is
            its first finite point.
        batch_splits: [B + 1], where each cloud of a packed batch starts, from 0 to N.
        batch: [N], the cloud of each point, in rising order, in place of ``batch_splits``.
        dimensions: How many columns are coordinates, 1 to 3. The default is 3, or all if fewer.
        backend: Where the work runs. The default is where the data is.
    """
    points, batch_splits = packed(points, batch_splits, batch)
    route = Route(points, backend)
    cloud = route.take("points", points, REAL), batch_splits, dimensions
    arrays, record = _native.sample_farthest(route.engine, cloud, count, start)
    return FarthestPoints(*route.give(arrays), _dropped=record)


class NeighborIndex(Generic[Kind]):
    """A copy of the coordinates of ``points``, ready to be searched any number of times.

    The arguments are those of :func:`knn`, and results are the kind of array that ``points`` is.
    Threads may share an index, and a forked child can use one that is on the CPU. One that was made
    of a CUDA array is searched on the stream that made it. It cannot be pickled.
    """

    def __init__(
        self,
        points: Kind,
        batch_splits: Splits | None = None,
        *,
        batch: Splits | None = None,
        dimensions: int | None = None,
        backend: str | None = None,
    ) -> None:
        searched = _Searched.of(points, batch_splits, batch, dimensions, backend)
        self._tree = _native.Tree(searched.route.engine, searched.cloud)
        self._route: Route = searched.route
        self._elements: Elements = searched.elements
        self._clouds: int = searched.clouds
        self._has_graph = needs_gradient(points)

    def knn(
        self,
        k: int,
        queries: object = None,
        *,
        radius: float | None = None,
        exclude_self: bool = False,
        query_splits: Splits | None = None,
        query_batch: Splits | None = None,
    ) -> NearestNeighbors[Kind]:
        """As :func:`pointmill.knn`."""
        asking = queries, query_splits, query_batch
        found = self._searched().knn(asking, k, radius, exclude_self)
        warn_of_cut("NeighborIndex", (self, queries), found)
        return found

    def radius_neighbors(
        self,
        radius: float,
        queries: object = None,
        *,
        exclude_self: bool = False,
        distances: bool = False,
        query_splits: Splits | None = None,
        query_batch: Splits | None = None,
    ) -> RadiusNeighbors[Kind]:
        """As :func:`pointmill.radius_neighbors`."""
        asking = queries, query_splits, query_batch
        found = self._searched().within(asking, radius, exclude_self, distances)
        warn_of_cut("NeighborIndex", (self, queries), found)
        return found

    def __reduce__(self) -> NoReturn:
        raise TypeError("a NeighborIndex cannot be pickled or copied; build one from its points")

    def _searched(self) -> "_Searched":
        expect_untraced("NeighborIndex")
        route = self._route
        if self._tree.usable_backend() == "cpu":
            # After a fork this is another engine, which can read the old one's tree.
            route = copy.copy(route)
            route.engine = named_engine("cpu")
        route.expect_own_stream("the index")
        return _Searched(route, (self._tree, None, None), self._elements, self._clouds)


@dataclass(slots=True)
class _Searched:
    """Points or their tree, as an engine takes them."""

    route: Route
    cloud: tuple[object, Any, object]
    elements: Elements
    """What queries are converted to."""
    clouds: int
    may_grow: bool = False
    """Whether the clouds came as a batch vector, so that empty ones may follow."""

    @staticmethod
    def of(
        points: object, splits: Any, batch: object, dimensions: object, backend: str | None
    ) -> "_Searched":
        array, splits = packed(points, splits, batch)
        route = Route(array, backend)
        elements = REAL.only(REAL.dtype_for(route.library.element(array)))
        cloud = route.take("points", array, elements), splits, dimensions
        clouds = count_clouds(splits)
        return _Searched(route, cloud, elements, clouds, batch is not None)

    def knn(
        self, queries: _Queries, k: int, radius: float | None, exclude_self: bool
    ) -> NearestNeighbors[Any]:
        search = self._search(*queries)
        arrays, record = _native.knn(self.route.engine, search, k, radius, exclude_self)
        return NearestNeighbors(*self.route.give(arrays), _dropped=record)

    def within(
        self, queries: _Queries, radius: float, exclude_self: bool, distances: bool
    ) -> RadiusNeighbors[Any]:
        search, options = self._search(*queries), (radius, exclude_self, distances)
        arrays, record = _native.radius_neighbors(self.route.engine, search, *options)
        return RadiusNeighbors(*self.route.give(arrays), _dropped=record)

    def _search(self, queries: object, splits: Any, batch: object) -> Any:
        if queries is None:
            if batch is not None:
                raise ValueError("query_batch is given, but there are no queries to split")
            return self.cloud, None, splits
        queries, splits = packed(queries, splits, batch, QUERIES)
        points, point_splits, dimensions = self.cloud
        if batch is not None:
            splits = with_clouds(splits, self.clouds)
        if self.may_grow:
            point_splits = with_clouds(point_splits, count_clouds(splits))
        taken = self.route.take("queries", queries, self.elements)
        return (points, point_splits, dimensions), taken, splits
