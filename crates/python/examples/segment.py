"""Train a small, compiled network to label floor, wall and ball. Workers voxelize its batches."""

import argparse

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

import pointmill.torch as pm

FLOOR, WALL, BALL = range(3)
CELL_SIZE, NEIGHBORS, WIDTH = 0.2, 8, 32

Batch = tuple[Tensor, Tensor, pm.Voxels[Tensor]]


class Rooms(Dataset[tuple[Tensor, Tensor]]):
    """Generated scans of a floor, a wall and a ball, with one label in ten drawn at random."""

    def __len__(self) -> int:
        return 160

    def __getitem__(self, index: int) -> tuple[Tensor, Tensor]:
        random, size = torch.Generator().manual_seed(index), 2000 + 5 * index
        labels = torch.randint(3, (size,), generator=random)
        points = 2 * torch.rand(size, 3, generator=random)
        points[labels == FLOOR, 2] = 0
        points[labels == WALL, 0] = 0
        rays = nn.functional.normalize(torch.randn(size, 3, generator=random))
        centre = 0.8 + 0.5 * torch.rand(3, generator=random)
        points = torch.where(labels[:, None] == BALL, centre + 0.5 * rays, points)
        labels[::10] = torch.randint(3, labels[::10].shape, generator=random)
        return points, labels


def pack(rooms: list[tuple[Tensor, Tensor]]) -> Batch:
    """This runs in a worker. The voxels travel back as any tensors do."""
    points, labels = (torch.cat(each) for each in zip(*rooms, strict=True))
    batch = torch.repeat_interleave(torch.tensor([len(room) for room, _ in rooms]))
    return points, labels, pm.voxelize(points, CELL_SIZE, batch=batch, point_to_voxel=True)


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encode = nn.Sequential(nn.Linear(6, WIDTH), nn.ReLU())
        self.classify = nn.Sequential(nn.Linear(2 * WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, 3))

    def forward(self, points: Tensor, voxels: pm.Voxels[Tensor]) -> Tensor:
        """Scores [V, 3] for the voxels."""
        centres = pm.reduce(points, voxels, "mean")
        offsets = (points - pm.spread(centres, voxels.point_to_voxel)) / CELL_SIZE
        pooled = pm.reduce(self.encode(torch.cat([points, offsets], 1)), voxels, "max")
        nearest = pm.knn(centres, NEIGHBORS, batch_splits=voxels.batch_splits)
        scores: Tensor = self.classify(torch.cat([pooled, pm.reduce(pooled, nearest, "mean")], 1))
        return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compiler", default="inductor", help="a backend of torch.compile")
    compiler, device = parser.parse_args().compiler, "cuda" if torch.cuda.is_available() else "cpu"
    torch.manual_seed(0)
    network = Network().to(device)
    compiled = torch.compile(network, fullgraph=True, dynamic=True, backend=compiler)
    optimizer = torch.optim.Adam(network.parameters(), lr=0.02)
    for step, batch in enumerate(DataLoader(Rooms(), batch_size=2, num_workers=2, collate_fn=pack)):
        points, labels, voxels = (each.to(device) for each in batch)
        majority = pm.reduce(labels, voxels, "mode")
        scores = compiled(points, voxels)
        loss = nn.functional.cross_entropy(scores, majority)
        if step % 10 == 0 or step == 79:
            right = (scores.argmax(1) == majority).float().mean().item()
            print(f"step {step:2}: loss {loss.item():.3f}, share of right voxels {right:.3f}")
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()


if __name__ == "__main__":
    main()
