"""In place of ``mmcv.ops``. These are modules of PyTorch, so they are imported on first use."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from pointmill.compat._grid import rounded_grid
from pointmill.torch import reduce, voxelize, voxelize_padded


class Voxelization(nn.Module):
    """mmcv's voxel layer. On any device it gives what mmcv gives on the CPU.

    It is deterministic whatever ``deterministic`` says. Points that are not finite are left out,
    and the voxels have a gradient, where mmcv's raise an error in the backward pass.

    Args:
        voxel_size: Along x, y and z.
        point_cloud_range: The least x, y and z, then the greatest.
        max_num_points: The points kept in each voxel, or -1 to get only each point's cell.
        max_voxels: One cap, or one for training and one for evaluation. -1 also selects cells.
    """

    def __init__(
        self,
        voxel_size: Any,
        point_cloud_range: Any,
        max_num_points: int,
        max_voxels: int | Sequence[int] = 20000,
        deterministic: bool = True,
    ) -> None:
        super().__init__()
        self._grid = grid = rounded_grid(
            "voxel_size", voxel_size, "point_cloud_range", point_cloud_range
        )
        if len(grid.size) != 3:
            rule = "it must have 6 values"
            raise ValueError(f"point_cloud_range is {point_cloud_range}, but {rule}")
        caps = tuple(max_voxels) if isinstance(max_voxels, Sequence) else (max_voxels, max_voxels)
        if len(caps) != 2:
            raise ValueError(f"max_voxels is {max_voxels}, but it must be one number or two")
        self.voxel_size = voxel_size
        self.point_cloud_range = point_cloud_range
        self.max_num_points = max_num_points
        self.max_voxels = caps
        self.deterministic = deterministic
        size, low, high = torch.tensor([grid.size, grid.low, grid.high], dtype=torch.float32)
        # As in mmcv, this rounds half a cell to even, though the voxels' own grid rounds it up.
        self.grid_size = ((high - low) / size).round().long()
        self.pcd_shape = [1, self.grid_size[1], self.grid_size[0]]

    def forward(self, input: Tensor) -> Any:
        """For points [N, F]: voxels [V, points, F], int32 zyx cells [V, 3] and int32 counts [V].

        With a cap of -1: int32 zyx cells [N, 3], whose rows are -1 for the points left out.
        """
        if input.ndim != 2 or input.shape[1] < 3:
            rule = "it must be [N, F] with x, y and z first"
            raise ValueError(f"the shape of input is {list(input.shape)}, but {rule}")
        max_voxels = self.max_voxels[0 if self.training else 1]
        if self.max_num_points == -1 or max_voxels == -1:
            return self._cells(input.detach()[:, :3])
        padded = self._grid.padded(voxelize_padded, input, self.max_num_points, max_voxels)
        return padded.voxels.to(input.dtype), padded.coords, padded.counts

    def extra_repr(self) -> str:
        names = "voxel_size", "point_cloud_range", "max_num_points", "max_voxels", "deterministic"
        return _settings(self, names)

    def _cells(self, points: Tensor) -> Tensor:
        points = points.to(torch.promote_types(points.dtype, torch.float32))
        low, size, counts = points.new_tensor([self._grid.low, self._grid.size, self._grid.cells])
        cells = ((points - low) / size).floor()
        inside = ((cells >= 0) & (cells < counts)).all(1, keepdim=True)
        return torch.where(inside, cells, -1).flip(1).int()


class DynamicScatter(nn.Module):
    """mmcv's pooling of the points that share a cell: their mean, or else their maximum.

    It also runs on the CPU, and its means and gradients repeat. A NaN feature gives a NaN maximum,
    where mmcv passes over it. As there, the first two arguments are only kept as attributes.
    """

    def __init__(self, voxel_size: Any, point_cloud_range: Any, average_points: bool) -> None:
        super().__init__()
        self.voxel_size = voxel_size
        self.point_cloud_range = point_cloud_range
        self.average_points = average_points

    def forward(self, points: Tensor, coors: Tensor) -> tuple[Tensor, Tensor]:
        """Pool features [N, C] by integer cells [N, 3], or [N, 4] with the cloud's number first.

        It gives features [V, C] and their cells, sorted by the first column, then the second and
        so on. A point with a negative entry is left out. The clouds may come in any order.
        """
        return self.forward_single(points, coors)

    def forward_single(self, points: Tensor, coors: Tensor) -> tuple[Tensor, Tensor]:
        """The same as ``forward``: a batch needs no loop over its clouds."""
        if coors.is_floating_point():
            raise TypeError(f"coors has dtype {coors.dtype}, but it must hold integers")
        if coors.ndim != 2 or coors.shape[:1] != points.shape[:1]:
            rule = f"it must have a row for each of the {len(points)} points"
            raise ValueError(f"the shape of coors is {list(coors.shape)}, but {rule}")
        # Key order has the last column slowest, and float64 holds every cell exactly.
        cells = torch.where(coors < 0, torch.nan, coors.double()).flip(1)
        voxels = voxelize(cells, 1.0, dimensions=int(coors.shape[1]), axis_order="zyx")
        pooled = reduce(points, voxels, "mean" if self.average_points else "max", keep_dtype=True)
        return pooled, voxels.coords.to(coors.dtype)

    def extra_repr(self) -> str:
        return _settings(self, ("voxel_size", "point_cloud_range", "average_points"))


def _settings(module: nn.Module, names: Sequence[str]) -> str:
    return ", ".join(f"{name}={getattr(module, name)}" for name in names)
