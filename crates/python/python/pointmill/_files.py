"""Reading and writing point files. The format follows from the extension."""

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pointmill import _native
from pointmill._elements import REAL
from pointmill._libraries import NumPy, library_of

Path: TypeAlias = str | os.PathLike[str]
Decimal: TypeAlias = Literal["point", "comma"]
ReadOptions: TypeAlias = tuple[list[str] | None, str | None, str | None, str | None]


@dataclass(eq=False)
class Cloud:
    """Points with their attributes. Change their values freely, and their number by ``select``.

    A cloud that was read from LAS or LAZ remembers the file's point format, scale, offset and
    coordinate system, and :func:`write_points` keeps them. A pickled or copied cloud does not.
    """

    points: NDArray[Any]
    """float32 or float64 [N, 3]."""
    attributes: dict[str, NDArray[Any]] = field(default_factory=dict)
    """An array [N] for each name."""
    _source: _native.PointFile | None = field(default=None, init=False, repr=False)

    def select(self, rows: object) -> "Cloud":
        """Take the points at ``rows``: indices, a boolean mask or a slice."""
        chosen = np.arange(len(self.points))[rows if isinstance(rows, slice) else _on_host(rows)]
        if chosen.ndim != 1:
            raise ValueError(f"rows selects shape {list(chosen.shape)}, but it must select [M]")
        columns = {name: values[chosen] for name, values in self.attributes.items()}
        cloud = Cloud(self.points[chosen], columns)
        if self._source is not None:
            cloud._source = self._source.select(chosen.astype(np.uintp))
        return cloud

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_source": None}


def read_points(
    path: Path,
    *,
    columns: str | Sequence[str] | None = None,
    delimiter: str | None = None,
    decimal: Decimal | None = None,
    array: str | None = None,
) -> Cloud:
    """Read LAS, LAZ, E57, PLY, PCD, text, ``.npy``, ``.npz`` or raw ``.bin``.

    Coordinates keep the precision that the file stores. The options settle what a file leaves open.

    Args:
        path: The file.
        columns: The name of every column of a text, raw or NumPy file, as in
            ``"x,y,z,intensity"``. ``_`` skips one.
        delimiter: What separates the columns of a text file.
        decimal: The decimal mark of a text file.
        array: The array of an ``.npz`` file that holds the points.
    """
    source = _native.PointFile(path, read_options(columns, delimiter, decimal, array))
    attributes = {
        name: np.array(values, dtype=str) if isinstance(values, list) else values
        for name, values in source.attributes()
    }
    cloud = Cloud(source.points(), attributes)
    cloud._source = source
    return cloud


def write_points(
    path: Path,
    points: object,
    attributes: Mapping[str, object] | None = None,
    *,
    narrow: bool = False,
    scale: float | None = None,
    encoding: Literal["binary", "ascii", "compressed"] | None = None,
) -> None:
    """Write any format that :func:`read_points` reads, except E57.

    A failure leaves an earlier file as it was. A warning names whatever the format cannot hold.

    Args:
        path: The file.
        points: A :class:`Cloud`, or an array [N, 3].
        attributes: An array [N] for each name, in addition to those of a cloud.
        narrow: Allow coordinates to be rounded. Without it, they are written exactly or not at all.
        scale: The step to which LAS and LAZ round coordinates.
        encoding: ``"ascii"`` is for PLY and PCD, and ``"compressed"`` for PCD. The default is
            binary, but ASCII for a PCD file of float64 points, which Open3D would read as zeros.
    """
    source, columns = None, dict(attributes or {})
    if isinstance(points, Cloud):
        source, columns, points = points._source, {**points.attributes, **columns}, points.points
    xyz = REAL.convert("points", NumPy(), _on_host(points))
    if xyz.shape[1:] != (3,):
        raise ValueError(f"the shape of points is {list(xyz.shape)}, but it must be [N, 3]")
    stored = [(name, _column(name, values)) for name, values in columns.items()]
    if lost := _native.write_points(path, source, xyz, stored, narrow, scale, encoding):
        warnings.warn(f"{os.fspath(path)} cannot hold: {', '.join(lost)}", stacklevel=2)


def read_options(
    columns: str | Sequence[str] | None,
    delimiter: str | None,
    decimal: str | None,
    array: str | None,
) -> ReadOptions:
    names = columns.split(",") if isinstance(columns, str) else columns
    return None if names is None else [name.strip() for name in names], delimiter, decimal, array


def _on_host(value: object) -> Any:
    library = library_of(value)
    array = library.to_numpy(library.wrap(value))
    # NumPy takes an empty list for floats, which cannot index.
    return array.astype(np.intp) if isinstance(value, list) and not value else array


def _column(name: str, values: object) -> object:
    array = _on_host(values)
    if array.ndim != 1:
        raise ValueError(f"the shape of {name} is {list(array.shape)}, but it must be [N]")
    kind, size = array.dtype.kind, array.dtype.itemsize
    if kind in "UT":
        return array.tolist()
    if kind not in "fiub" or size > 8:
        raise TypeError(f"{name} has dtype {array.dtype}, but it must hold real numbers or text")
    stored = {"b1": "u1", "f2": "f4"}.get(f"{kind}{size}", f"{kind}{size}")
    return np.require(array, stored, "A")
