"""Points with their attributes, and with what their files state about them."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pointmill import _native
from pointmill._libraries import on_host


@dataclass(eq=False)
class Cloud:
    """Points with their attributes. Change their values freely, and their number by ``select``.

    A cloud that was read remembers what its files state, through edits, copies and pickles: the
    scale of its colours, its no-data values, and of LAS the header and the extra bytes'
    definitions. :func:`write_points` keeps them.
    """

    points: NDArray[Any]
    """float32 or float64 [N, 3]."""
    attributes: dict[str, NDArray[Any]] = field(default_factory=dict)
    """An array [N] for each name."""
    crs: str | None = field(default=None, kw_only=True, repr=False)
    """The coordinate reference system, as WKT or ``"EPSG:n"``. Setting it moves no point."""
    _source: _native.PointFile | None = field(default=None, init=False, repr=False)

    def select(self, rows: object) -> "Cloud":
        """Take the points at ``rows``: indices, a boolean mask or a slice."""
        if isinstance(rows, np.ma.MaskedArray):
            rows = rows.filled(False) if rows.dtype == bool else rows.compressed()
        chosen = np.arange(len(self.points))[rows if isinstance(rows, slice) else on_host(rows)]
        if chosen.ndim != 1:
            raise ValueError(f"rows selects shape {list(chosen.shape)}, but it must select [M]")
        columns = {name: values[chosen] for name, values in self.attributes.items()}
        cloud = Cloud(self.points[chosen], columns, crs=self.crs)
        if self._source is not None:
            cloud._source = self._source.select(chosen.astype(np.uintp))
        return cloud

    def __getstate__(self) -> dict[str, Any]:
        state = {**vars(self), "_source": None}
        if self._source is not None:
            state["_metadata"] = self._source.metadata(len(self.points), self._storable_columns())
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if metadata := vars(self).pop("_metadata", None):
            self._source = _native.PointFile(metadata, len(self.points), self._storable_columns())

    def _storable_columns(self) -> list[tuple[str, object]]:
        # A pickle holds any value, but no file has stated anything about the others.
        columns = []
        for name, values in self.attributes.items():
            with suppress(TypeError, ValueError):
                if isinstance(name, str) and len(values) == len(self.points):
                    columns.append((name, to_column(name, values)))
        return columns


def from_native(source: _native.PointFile) -> Cloud:
    attributes = {
        name: np.array(values, dtype=str) if isinstance(values, list) else values
        for name, values in source.attributes()
    }
    cloud = Cloud(source.points(), attributes, crs=source.crs())
    cloud._source = source
    return cloud


def to_column(name: str, values: object) -> object:
    """An attribute in the form that the native module takes."""
    array = on_host(values)
    if array.ndim != 1:
        raise ValueError(f"the shape of {name} is {list(array.shape)}, but it must be [N]")
    kind, size = array.dtype.kind, array.dtype.itemsize
    if kind in "UT":
        return array.tolist()
    if kind not in "fiub" or size > 8:
        raise TypeError(f"{name} has dtype {array.dtype}, but it must hold real numbers or text")
    stored = {"b1": "u1", "f2": "f4"}.get(f"{kind}{size}", f"{kind}{size}")
    return np.require(array, stored, "A")
