"""Turn a ball into a rounded box, by gradient descent on a volume through marching cubes."""

import torch
from torch import Tensor
from torch.nn.functional import interpolate, normalize

from pointmill.torch import knn, marching_cubes

SIDE, COARSE_SIDE = 32, 9
STEPS = 80


def scan(count: int = 3000) -> Tensor:
    """Points on the surface that is to be found."""
    rays = torch.randn(count, 3, generator=torch.Generator().manual_seed(0))
    return normalize(rays, p=4) * torch.tensor([0.75, 0.5, 0.35])


def chamfer(one: Tensor, other: Tensor) -> Tensor:
    return knn(one, 1, other).distance2.mean() + knn(other, 1, one).distance2.mean()


def main() -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    wanted, axis = scan().to(device), torch.linspace(-1, 1, SIDE, device=device)
    ball = torch.stack(torch.meshgrid(axis, axis, axis, indexing="ij")).norm(dim=0) - 0.5
    # Only samples beside the surface get gradients. A coarse correction carries them further.
    correction = torch.zeros(1, 1, *[COARSE_SIDE] * 3, device=device, requires_grad=True)
    optimizer = torch.optim.Adam([correction], lr=0.01)
    for step in range(STEPS + 1):
        fine = interpolate(correction, ball.shape, mode="trilinear", align_corners=True)[0, 0]
        mesh = marching_cubes(ball + fine, spacing=2 / (SIDE - 1), origin=-1)
        loss = chamfer(mesh.vertices, wanted)
        if step % 20 == 0:
            print(f"step {step:2}: {len(mesh.faces)} faces, chamfer distance {loss.item():.6f}")
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()


if __name__ == "__main__":
    main()
