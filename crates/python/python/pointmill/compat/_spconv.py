"""In place of ``spconv.pytorch.utils``."""

from collections.abc import Sequence
from typing import Any

import numpy as np

import pointmill
from pointmill._libraries import library_of


class PointToVoxel:
    """spconv's voxel generator. On any device it gives what spconv gives on the CPU.

    The work runs where the points are, whatever ``device`` says, and NumPy and CuPy arrays are
    taken too. Points that are not finite are left out, and ``empty_mean`` pads with each voxel's
    own mean.
    """

    def __init__(
        self,
        vsize_xyz: Sequence[float],
        coors_range_xyz: Sequence[float],
        num_point_features: int,
        max_num_voxels: int,
        max_num_points_per_voxel: int,
        device: object = None,
    ) -> None:
        self.ndim = len(vsize_xyz)
        if len(coors_range_xyz) != 2 * self.ndim:
            raise ValueError(
                f"coors_range_xyz is {coors_range_xyz}, but it must have {2 * self.ndim} values"
            )
        size = np.asarray(vsize_xyz, np.float32)
        if not (size > 0).all():
            raise ValueError(f"vsize_xyz is {vsize_xyz}, but each size must be positive")
        low, high = np.asarray(coors_range_xyz, np.float32).reshape(2, -1)
        cells = np.floor(((high - low) / size).astype(np.float64) + 0.5)
        if not (cells >= 1).all():
            raise ValueError(f"coors_range_xyz is {coors_range_xyz}, but it must span a voxel")
        self.num_point_features = num_point_features
        self.max_num_voxels = max_num_voxels
        self.max_num_points_per_voxel = max_num_points_per_voxel
        self.device = device
        # As in spconv, these three run from the last axis to the first.
        self.vsize: list[float] = size[::-1].tolist()
        self.grid_size: list[int] = [int(count) for count in cells[::-1]]
        self.coors_range: list[float] = [*low[::-1].tolist(), *high[::-1].tolist()]
        self._size = size.tolist()
        # spconv rounds the number of cells, which moves the upper end onto a cell face.
        self._range = low.tolist(), (low + cells * size).tolist()

    def __call__(
        self, pc: Any, clear_voxels: bool = True, empty_mean: bool = False
    ) -> tuple[Any, Any, Any]:
        """Give float32 voxels [V, points, F], int32 zyx cells [V, D] and int32 counts [V]."""
        return self._generate(pc, empty_mean)[:3]

    def generate_voxel_with_id(
        self, pc: Any, clear_voxels: bool = True, empty_mean: bool = False
    ) -> tuple[Any, Any, Any, Any]:
        """Also give the voxel of each point, int64 [N], or -1."""
        voxels, coords, counts, ids = self._generate(pc, empty_mean)
        return voxels, coords, counts, library_of(ids).cast(ids, "int64")

    def _generate(self, pc: Any, empty_mean: bool) -> tuple[Any, Any, Any, Any]:
        if tuple(pc.shape[1:]) != (self.num_point_features,):
            expected = f"[N, {self.num_point_features}]"
            raise ValueError(f"the shape of pc is {list(pc.shape)}, but it must be {expected}")
        library = library_of(pc)
        padded = pointmill.voxelize_padded(
            library.cast(pc, "float32"),
            self._size,
            range=self._range,
            dimensions=self.ndim,
            max_points_per_voxel=self.max_num_points_per_voxel,
            max_voxels=self.max_num_voxels,
            order="first-seen",
            axis_order="zyx",
        )
        voxels, counts = padded.voxels, padded.counts
        if empty_mean:
            means = voxels.sum(1) / library.cast(counts, "float32")[:, None]
            for slot in range(1, self.max_num_points_per_voxel):
                empty = counts <= slot
                voxels[empty, slot] = means[empty]
        return voxels, padded.coords, counts, padded.point_to_voxel
