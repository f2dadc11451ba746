"""A PointPillars input pipeline: workers crop the sweeps, and one call voxelizes each batch."""

from itertools import accumulate

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

import pointmill

RANGE = (0.0, -39.68, -3.0), (69.12, 39.68, 1.0)
PILLAR = 0.16, 0.16, 4.0
ROWS, COLUMNS = 496, 432


class Sweeps(Dataset[Tensor]):
    """Generated 32-beam sweeps over flat ground: rows of x, y, z and reflectance."""

    def __len__(self) -> int:
        return 8

    def __getitem__(self, index: int) -> Tensor:
        random = np.random.default_rng(index)
        beam, angle = random.integers(32, size=60_000), random.uniform(-np.pi, np.pi, 60_000)
        reach, height = 3 + beam**2 / 16, random.normal(-1.7, 0.02, 60_000)
        sweep = np.stack([reach * np.cos(angle), reach * np.sin(angle), height, beam / 32], axis=1)
        # This runs in a worker, on the CPU: one point for each 5 cm inside the range.
        kept = pointmill.sample(sweep, 0.05, "random", seed=index, range=RANGE).indices
        return torch.from_numpy(sweep[kept]).float()


def pack(sweeps: list[Tensor]) -> tuple[Tensor, list[int]]:
    return torch.cat(sweeps), [0, *accumulate(map(len, sweeps))]


def birds_eye_view(points: Tensor, batch_splits: list[int]) -> Tensor:
    """[B, ROWS, COLUMNS, 4]: the mean point of each pillar, where a network would learn one."""
    pillars = pointmill.voxelize_padded(
        points,
        PILLAR,
        range=RANGE,
        batch_splits=batch_splits,
        max_points_per_voxel=32,
        max_voxels=16_000,
        order="first-seen",
        axis_order="zyx",
    )
    print(f"{len(points)} points in {len(pillars.coords)} pillars, {pillars.dropped.total} dropped")
    cloud = torch.repeat_interleave(pillars.batch_splits.diff())
    _, row, column = pillars.coords.unbind(1)
    view = points.new_zeros(len(batch_splits) - 1, ROWS, COLUMNS, 4)
    view[cloud, row, column] = pillars.voxels.sum(1) / pillars.counts[:, None]
    return view


def main() -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    for points, batch_splits in DataLoader(Sweeps(), batch_size=4, num_workers=2, collate_fn=pack):
        view = birds_eye_view(points.to(device), batch_splits)
        print(f"a batch of shape {list(view.shape)} on {view.device}")


if __name__ == "__main__":
    main()
