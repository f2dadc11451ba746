"""In place of ``spconv.pytorch.utils`` and ``spconv.utils``."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import pointmill
from pointmill._libraries import PyTorch, library_of, on_host
from pointmill._types import PerAxis
from pointmill.compat._grid import RoundedGrid, rounded_grid
from pointmill.compat._tensors import converted, detached


class PointToVoxel:
    """spconv's voxel generator. On any device it gives what spconv gives on the CPU.

    The work runs where the points are, whatever ``device`` says, and NumPy and CuPy arrays are
    taken too. Points that are not finite are left out, and ``empty_mean`` pads with each voxel's
    own mean.
    """

    def __init__(
        self,
        vsize_xyz: PerAxis,
        coors_range_xyz: PerAxis,
        num_point_features: int,
        max_num_voxels: int,
        max_num_points_per_voxel: int,
        device: object = None,
    ) -> None:
        grid = rounded_grid("vsize_xyz", vsize_xyz, "coors_range_xyz", coors_range_xyz)
        self.ndim = len(grid.size)
        self.num_point_features = num_point_features
        self.max_num_voxels = max_num_voxels
        self.max_num_points_per_voxel = max_num_points_per_voxel
        self.device = device
        # As in spconv, these three run from the last axis to the first.
        self.vsize = grid.size[::-1]
        self.grid_size = grid.cells[::-1]
        self.coors_range = grid.low[::-1] + grid.high[::-1]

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
        return voxels, coords, counts, converted(ids, "int64")

    def _generate(self, pc: Any, empty_mean: bool) -> tuple[Any, Any, Any, Any]:
        if tuple(pc.shape[1:]) != (self.num_point_features,):
            expected = f"[N, {self.num_point_features}]"
            raise ValueError(f"the shape of pc is {list(pc.shape)}, but it must be {expected}")
        low, high = self.coors_range[: self.ndim], self.coors_range[self.ndim :]
        grid = RoundedGrid(self.vsize[::-1], low[::-1], high[::-1], self.grid_size[::-1])
        caps = self.max_num_points_per_voxel, self.max_num_voxels
        padded = grid.padded(pointmill.voxelize_padded, detached(pc), *caps)
        voxels, counts = converted(padded.voxels, "float32"), padded.counts
        if empty_mean:
            library = library_of(voxels)
            means = voxels.sum(1) / converted(counts, "float32")[:, None]
            used = library.arange(self.max_num_points_per_voxel, counts) < counts[:, None]
            voxels = library.module.where(used[:, :, None], voxels, means[:, None])
        return voxels, padded.coords, counts, padded.point_to_voxel


class HostTensor(np.ndarray[Any, np.dtype[Any]]):
    """A NumPy array with the methods by which programs read a ``cumm.tensorview.Tensor``."""

    def numpy(self) -> NDArray[Any]:
        """A copy."""
        return np.array(self)

    def numpy_view(self) -> NDArray[Any]:
        return np.asarray(self)

    def dim(self, axis: int) -> int:
        return int(self.shape[axis])


class Point2VoxelCPU3d:
    """spconv's generator for data loaders. It differs as :class:`PointToVoxel` does.

    It takes a ``cumm.tensorview.Tensor`` or a NumPy array. Its results are NumPy arrays that also
    have ``numpy()``, ``numpy_view()`` and ``dim()``, and that a later call does not overwrite. It
    holds no table of the grid, and can be pickled.
    """

    def __init__(
        self,
        vsize_xyz: PerAxis,
        coors_range_xyz: PerAxis,
        num_point_features: int,
        max_num_voxels: int,
        max_num_points_per_voxel: int,
    ) -> None:
        self._generator = PointToVoxel(
            vsize_xyz, coors_range_xyz, num_point_features, max_num_voxels, max_num_points_per_voxel
        )
        if self._generator.ndim != 3:
            raise ValueError(f"vsize_xyz is {vsize_xyz}, but it must have 3 values")

    @property
    def grid_size(self) -> list[int]:
        """The cells along z, y and x."""
        return self._generator.grid_size

    def point_to_voxel(self, points: Any, clear_voxels: bool = True) -> tuple[HostTensor, ...]:
        """Give float32 voxels [V, points, F], int32 zyx cells [V, 3] and int32 counts [V]."""
        return self._generate(points, empty_mean=False)

    def point_to_voxel_empty_mean(
        self, points: Any, clear_voxels: bool = True
    ) -> tuple[HostTensor, ...]:
        """The same, with each voxel's mean in place of its padding."""
        return self._generate(points, empty_mean=True)

    def _generate(self, points: Any, empty_mean: bool) -> tuple[HostTensor, ...]:
        rows = on_host(points.numpy_view() if hasattr(points, "numpy_view") else points)
        # An empty tensor of cumm forgets its shape.
        if rows.shape == (0,):
            rows = rows.reshape(0, self._generator.num_point_features)
        return tuple(part.view(HostTensor) for part in self._generator(rows, empty_mean=empty_mean))


def gather_features_by_pc_voxel_id(
    seg_res_features: Any, pc_voxel_id: Any, invalid_value: float = 0
) -> Any:
    """spconv's way back from voxels [V, ...] to points [N, ...], with a gradient for tensors.

    A point whose id is -1 gets ``invalid_value``. Any other id outside the voxels is an error.
    """
    if not isinstance(library_of(seg_res_features), PyTorch):
        return pointmill.spread(seg_res_features, pc_voxel_id, invalid_value)
    # The rest of this package works without PyTorch.
    from pointmill.torch import spread

    return spread(seg_res_features, pc_voxel_id.to(seg_res_features.device), invalid_value)
