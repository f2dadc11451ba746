"""An index whose searches have gradients."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

import pointmill
from pointmill import NearestNeighbors, RadiusNeighbors
from pointmill._tracing import is_recorded
from pointmill._types import Splits
from pointmill.torch._neighbors import KNN, WITHIN, as_queries
from pointmill.torch._tensors import expect_tensors


class NeighborIndex:
    """As :class:`pointmill.NeighborIndex`, with ``distance2`` depending on points and queries.

    An operator cannot hold an index, so each search that is compiled or traced builds its own.
    """

    def __init__(
        self,
        points: Tensor,
        batch_splits: Splits | None = None,
        *,
        batch: Splits | None = None,
        dimensions: int | None = None,
        backend: str | None = None,
    ) -> None:
        expect_tensors(points=points)
        self._clouds = points.clone(), batch_splits, batch, dimensions, backend
        self._index = None
        if not is_recorded(torch):
            self._index = pointmill.NeighborIndex(
                points.detach(), batch_splits, batch=batch, dimensions=dimensions, backend=backend
            )

    def knn(
        self,
        k: int,
        queries: object = None,
        *,
        radius: float | None = None,
        exclude_self: bool = False,
        query_splits: Splits | None = None,
        query_batch: Splits | None = None,
    ) -> NearestNeighbors[Tensor]:
        """As :func:`pointmill.torch.knn`."""
        search = *self._clouds, as_queries(queries), query_splits, query_batch, exclude_self
        return NearestNeighbors(**KNN(*search, k, radius, kernel=self._kernel("knn")))

    def radius_neighbors(
        self,
        radius: float,
        queries: object = None,
        *,
        exclude_self: bool = False,
        distances: bool = False,
        query_splits: Splits | None = None,
        query_batch: Splits | None = None,
    ) -> RadiusNeighbors[Tensor]:
        """As :func:`pointmill.torch.radius_neighbors`."""
        search = *self._clouds, as_queries(queries), query_splits, query_batch, exclude_self
        kernel = self._kernel("radius_neighbors")
        return RadiusNeighbors(**WITHIN(*search, radius, distances, kernel=kernel))

    def _kernel(self, method: str) -> Callable[..., Any] | None:
        def search(**arguments: Any) -> Any:
            for indexed in ("points", "batch_splits", "batch", "dimensions", "backend"):
                del arguments[indexed]
            return getattr(self._index, method)(**arguments)

        return None if self._index is None else search
