"""The voxel grid of spconv and mmcv."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pointmill._libraries import on_host


@dataclass(frozen=True)
class RoundedGrid:
    """A whole number of cells from ``low``. Each list has x first."""

    size: list[float]
    low: list[float]
    high: list[float]
    """As it was given; the cells may end up to half a cell before or after it."""
    cells: list[int]

    def padded(
        self, voxelize_padded: Callable[..., Any], points: Any, max_points: int, max_voxels: int
    ) -> Any:
        """The first voxels seen, with their first points and zyx cells, from either namesake."""
        axes = zip(self.low, self.cells, self.size, strict=True)
        return voxelize_padded(
            points,
            self.size,
            range=(self.low, [low + cells * size for low, cells, size in axes]),
            dimensions=len(self.size),
            max_points_per_voxel=max_points,
            max_voxels=max_voxels,
            order="first-seen",
            axis_order="zyx",
        )


def rounded_grid(size_name: str, size: object, range_name: str, ends: object) -> RoundedGrid:
    """Both libraries hold the parameters in float32, and round halves of a cell up."""
    sizes, bounds = on_host(size).astype(np.float32), on_host(ends).astype(np.float32)
    if sizes.ndim == 0:
        sizes = np.full(bounds.size // 2, sizes)
    if bounds.shape != (2 * len(sizes),):
        raise ValueError(f"{range_name} is {ends}, but it must have {2 * len(sizes)} values")
    if not (sizes > 0).all():
        raise ValueError(f"{size_name} is {size}, but each size must be positive")
    low, high = bounds.reshape(2, -1)
    cells = np.floor(((high - low) / sizes).astype(np.float64) + 0.5)
    if not ((cells >= 1) & np.isfinite(cells)).all():
        raise ValueError(f"{range_name} is {ends}, but it must be finite and span a voxel")
    return RoundedGrid(sizes.tolist(), low.tolist(), high.tolist(), [int(n) for n in cells])
