"""Reading and writing point files. The format follows from the extension."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, TypeAlias

from pointmill import _native
from pointmill._cloud import Cloud, from_native, to_column
from pointmill._elements import REAL
from pointmill._types import AnyArray

Path: TypeAlias = str | os.PathLike[str]
Paths: TypeAlias = Path | Iterable[Path]
Names: TypeAlias = str | Sequence[str]
Box: TypeAlias = Sequence[float] | AnyArray
Decimal: TypeAlias = Literal["point", "comma"]
ReadOptions: TypeAlias = tuple[list[str] | None, str | None, str | None, str | None]


def read_points(
    path: Paths,
    *,
    columns: Names | None = None,
    delimiter: str | None = None,
    decimal: Decimal | None = None,
    array: str | None = None,
    where: str | Sequence[str] = (),
    clip: Box | None = None,
) -> Cloud:
    """Read LAS, LAZ, E57, PLY, PCD, text, ``.npy``, ``.npz`` or raw ``.bin``.

    Coordinates keep the precision that the file stores. Several files become one cloud that has
    every attribute of any of them, on one scale, with NaN where a file lacks it. A warning names
    whatever is not read or does not go together.

    Args:
        path: A file, a folder of files, or a list of either.
        columns: The name of every column of a text, raw or NumPy file, as in
            ``"x,y,z,intensity"``. ``_`` skips one.
        delimiter: What separates the columns of a text file.
        decimal: The decimal mark of a text file.
        array: The array of an ``.npz`` file that holds the points.
        where: One or more conditions that a point must meet, as in ``"classification=2,9"`` or
            ``"z<120"``. Only those points need fit memory.
        clip: A box that it must be in: ``(x0, y0, x1, y1)`` or ``(x0, y0, z0, x1, y1, z1)``.
    """
    options = read_options(columns, delimiter, decimal, array)
    source, remarks = _native.read_points(to_source(path, options, where, clip))
    warn_of(remarks)
    return from_native(source)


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
    source, crs, columns = None, None, dict(attributes or {})
    if isinstance(points, Cloud):
        source, crs, columns = points._source, points.crs, {**points.attributes, **columns}
        points = points.points
    xyz = REAL.triples("points", points)
    stored = [(name, to_column(name, values)) for name, values in columns.items()]
    lost, remarks = _native.write_points(path, source, xyz, stored, crs, narrow, scale, encoding)
    name = os.fspath(path)
    warn_of([f"{name} cannot hold: {', '.join(lost)}"] if lost else [])
    warn_of(f"{name}: {remark}" for remark in remarks)


def read_options(
    columns: Names | None, delimiter: str | None, decimal: str | None, array: str | None
) -> ReadOptions:
    return None if columns is None else to_names(columns), delimiter, decimal, array


def to_names(names: Names) -> list[str]:
    return [name.strip() for name in (names.split(",") if isinstance(names, str) else names)]


def to_source(
    paths: Paths, options: ReadOptions, where: str | Sequence[str], clip: Box | None
) -> tuple[list[Path], ReadOptions, list[str], object]:
    listed = [paths] if isinstance(paths, (str, bytes, os.PathLike)) else list(paths)
    return listed, options, [where] if isinstance(where, str) else list(where), clip


def warn_of(remarks: Iterable[str]) -> None:
    """Warns at the line that called the public function."""
    for remark in remarks:
        warnings.warn(remark, stacklevel=3)
