"""Time the `step-*` workloads from PyTorch on a CUDA GPU: a forward pass and its backward pass."""

import argparse
import json
import statistics
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor

import pointmill
from pointmill._types import Reduction
from pointmill.torch import composite, rasterize, reduce

SIZE, POINTS = (1024, 1024), 1_000_000


def step_ms(forward: Callable[[], Tensor], *inputs: Tensor) -> dict[str, float]:
    """With autograd's own thread for the device, and without it."""
    usual = median_ms(forward, inputs)
    with torch.autograd.set_multithreading_enabled(False):
        return {"default": usual, "one-thread": median_ms(forward, inputs)}


def median_ms(forward: Callable[[], Tensor], inputs: tuple[Tensor, ...]) -> float:
    """The time from the call until the device is idle, with the engine warm."""
    gradient, times = torch.rand_like(forward()), []
    for _ in range(330):
        torch.cuda.synchronize()
        start = time.perf_counter()
        torch.autograd.grad(forward(), inputs, gradient)
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return round(1000 * statistics.median(times[30:]), 3)


def pooling_ms(scan: str, reduction: Reduction) -> dict[str, float]:
    points = pointmill.read_points(scan).points
    points -= points.min(0)
    both = np.concatenate([points, points + points.max(0) * (1, 0, 0)])
    voxels = pointmill.voxelize(torch.tensor(both, dtype=torch.float32, device="cuda"), 0.1)
    features = torch.rand(len(both), 64, device="cuda", requires_grad=True)
    return step_ms(partial(reduce, features, voxels, reduction), features)


def rendering_ms() -> dict[str, float]:
    points = torch.rand(POINTS, 3) * torch.tensor([2, 2, 1]) + torch.tensor([-1, -1, 1])
    points = points.cuda().requires_grad_()
    colours = torch.rand(POINTS, 3, device="cuda", requires_grad=True)
    radius = 2 * 2 / min(SIZE)
    return step_ms(lambda: composite(rasterize(points, radius, SIZE, 8), colours), points, colours)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scan", help="lone-star.copc.laz")
    scan, one = parser.parse_args().scan, torch.ones(1, device="cuda", requires_grad=True)
    figures = {
        "device": torch.cuda.get_device_name(),
        "empty-step": step_ms(one.neg, one),
        "step-reduce-mean": pooling_ms(scan, "mean"),
        "step-reduce-max": pooling_ms(scan, "max"),
        "step-render-1m": rendering_ms(),
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
