"""Move and colour 600 points by gradient descent until they draw a target image."""

import torch
from torch import Tensor

from pointmill.torch import composite, rasterize

SIZE = 48, 48
RADIUS = 0.14
STEPS = 120


def target() -> Tensor:
    """[1, H, W, 3]: a ring whose colour changes around it."""
    y, x = torch.meshgrid(*(torch.linspace(1, -1, side) for side in SIZE), indexing="ij")
    ring = torch.exp(-(((torch.hypot(x, y) - 0.6) / 0.18) ** 2))
    return (ring[..., None] * torch.stack([0.5 + 0.5 * x, 0.5 + 0.5 * y, 0.5 - 0.5 * x], -1))[None]


def main() -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    random = torch.Generator().manual_seed(0)
    start = torch.rand(600, 3, generator=random) * torch.tensor([2, 2, 1]) - torch.tensor([1, 1, 0])
    points = start.to(device).requires_grad_()
    colours = torch.full((600, 3), 0.5, device=device, requires_grad=True)
    wanted, optimizer = target().to(device), torch.optim.Adam([points, colours], lr=0.015)
    for step in range(STEPS + 1):
        image = composite(rasterize(points, RADIUS, SIZE, k=8), colours)
        loss = (image - wanted).square().mean()
        if step % 20 == 0:
            print(f"step {step:3}: mean squared error {loss.item():.6f}")
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()


if __name__ == "__main__":
    main()
