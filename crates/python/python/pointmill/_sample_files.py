"""Thinning point files that may be larger than memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pointmill import _files, _native
from pointmill._cloud import Cloud, from_native
from pointmill._engines import named_engine
from pointmill._results import Dropped
from pointmill._sample import seed_or_fresh
from pointmill._types import Counts, PerAxis, Range, Rule


@dataclass(frozen=True, eq=False)
class SampledFiles:
    """What is left of some files.

    Attributes:
        cloud: One point for each occupied cell, in the order of the files.
        points_read: All points of the files.
        outside_clip: Those beyond ``clip``.
        unmatched: Those within it that fail ``where``.
        dropped: Those that pass both, but are in no cell.
        averaged: The attributes that hold means.
    """

    cloud: Cloud
    points_read: int
    outside_clip: int
    unmatched: int
    dropped: Dropped
    averaged: list[str]


def sample_files(
    paths: _files.Paths,
    cell_size: PerAxis | None = None,
    rule: Rule = "center",
    *,
    by: str = "z",
    seed: int | None = 0,
    reduce: Literal["mean"] | None = None,
    labels: _files.Names = (),
    origin: PerAxis | None = None,
    range: Range | None = None,
    cell_counts: Counts | None = None,
    dimensions: int | None = None,
    where: str | Sequence[str] = (),
    clip: _files.Box | None = None,
    columns: _files.Names | None = None,
    delimiter: str | None = None,
    decimal: _files.Decimal | None = None,
    array: str | None = None,
    backend: str | None = None,
) -> SampledFiles:
    """Keep the points of ``paths`` that :func:`sample` would, without holding the others.

    What is kept must fit memory a few times over. The grid arguments are those of :func:`sample`,
    and ``paths``, ``where``, ``clip`` and the four after them those of :func:`read_points`.

    Args:
        by: The coordinate or attribute that ``"lowest"`` and ``"highest"`` compare.
        reduce: ``"mean"`` gives each cell's centroid, in place of a rule. Measurements are
            averaged, normals stay of unit length, and labels are those of the cell's first point.
        labels: Further attributes that a centroid takes from that point.
        backend: Where the work runs. The default is the CPU.
    """
    if reduce is not None and rule != "center":
        raise ValueError(f"rule is {rule!r}, but reduce takes the place of a rule")
    if by != "z" and rule not in ("lowest", "highest"):
        raise ValueError(f'by is {by!r}, but it goes with the rule "lowest" or "highest"')
    options = _files.read_options(columns, delimiter, decimal, array)
    source, counts, averaged, remarks = _native.sample_files(
        named_engine(backend or "cpu"),
        _files.to_source(paths, options, where, clip),
        (cell_size, origin, range, cell_counts, dimensions),
        rule,
        by,
        seed_or_fresh(seed),
        reduce,
        _files.to_names(labels),
    )
    _files.warn_of(remarks)
    read, outside_clip, unmatched, *dropped = counts
    cloud = from_native(source)
    return SampledFiles(cloud, read, outside_clip, unmatched, Dropped(*dropped), averaged)
