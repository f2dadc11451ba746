"""In place of ``pytorch3d.renderer.points``."""

from collections.abc import Sequence
from itertools import accumulate
from numbers import Integral, Real
from typing import Any


def rasterize_points(
    pointclouds: Any,
    image_size: int | Sequence[int] = 256,
    radius: Any = 0.01,
    points_per_pixel: int = 8,
    bin_size: int | None = None,
    max_points_per_bin: int | None = None,
) -> tuple[Any, Any, Any]:
    """PyTorch3D's ``rasterize_points``: ``idx``, ``zbuf`` and ``dists``, each [B, H, W, K].

    On any device it gives what PyTorch3D gives on the CPU, and its gradients are repeatable.
    ``pointclouds`` needs only the methods ``points_packed`` and ``num_points_per_cloud``.
    ``radius`` is one value or [B, P], padded to the largest cloud. No bin can overflow, so
    ``bin_size`` and ``max_points_per_bin`` are ignored.
    """
    # The rest of this package works without PyTorch.
    import torch

    from pointmill.torch import rasterize

    points, lengths = pointclouds.points_packed(), pointclouds.num_points_per_cloud().tolist()
    if not isinstance(radius, Real):
        padded = torch.atleast_2d(torch.as_tensor(radius, device=points.device))
        expected = [len(lengths), max(lengths, default=0)]
        if list(padded.shape) != expected:
            raise ValueError(
                f"the shape of radius is {list(padded.shape)}, but it must be {expected}"
            )
        radius = torch.cat([row[:length] for row, length in zip(padded, lengths, strict=True)])
    size: Any = (image_size, image_size) if isinstance(image_size, Integral) else image_size
    splits = [0, *accumulate(lengths)]
    fragments = rasterize(points, radius, size, points_per_pixel, batch_splits=splits)
    return fragments.indices, fragments.depth, fragments.distance2
