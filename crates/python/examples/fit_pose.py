"""Find the pose of a camera from one picture of a known cloud on white."""

import torch
from torch import Tensor

from pointmill.torch import composite, project, rasterize

SIZE = 48, 48
INTRINSICS = [[70.0, 0.0, 23.5], [0.0, 70.0, 23.5], [0.0, 0.0, 1.0]]
RADIUS = 0.12
STEPS = 150


def knot(count: int = 300) -> tuple[Tensor, Tensor]:
    """The points of a trefoil, and their colours."""
    t = torch.linspace(0, 2 * torch.pi, count)
    curve = [t.sin() + 2 * (2 * t).sin(), t.cos() - 2 * (2 * t).cos(), -1.5 * (3 * t).sin()]
    colours = [0.4 + 0.4 * (t + shift).sin() for shift in (0, 2, 4)]
    return torch.stack(curve, 1) / 3, torch.stack(colours, 1)


def pose_of(turn: Tensor, shift: Tensor) -> Tensor:
    """[3, 4], from the world to the camera, for a rotation vector and a translation."""
    skew = torch.linalg.cross(torch.eye(3, device=turn.device), turn.expand(3, 3))
    return torch.cat([torch.linalg.matrix_exp(skew), shift[:, None]], 1)


def picture(points: Tensor, colours: Tensor, pose: Tensor) -> Tensor:
    fragments = rasterize(project(points, INTRINSICS, SIZE, pose), RADIUS, SIZE, k=16)
    # With "over", the rims of the discs fade into the white, so gradients point the right way.
    return composite(fragments, colours, "over", background=1.0)


def main() -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    points, colours = (each.to(device) for each in knot())
    # Cameras are read on the host, so their parameters stay there.
    true_pose = pose_of(torch.tensor([0.2, -0.25, 0.15]), torch.tensor([0.12, -0.1, 4.3]))
    wanted = picture(points, colours, true_pose)

    turn, shift = torch.zeros(3, requires_grad=True), torch.tensor([0, 0, 4.0], requires_grad=True)
    optimizer = torch.optim.Adam([turn, shift], lr=0.02)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, STEPS)
    for step in range(STEPS + 1):
        pose = pose_of(turn, shift)
        loss = (picture(points, colours, pose) - wanted).square().mean()
        if step % 25 == 0:
            error = (pose - true_pose).abs().max().item()
            print(f"step {step:3}: loss {loss.item():.6f}, greatest error of the pose {error:.5f}")
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()


if __name__ == "__main__":
    main()
