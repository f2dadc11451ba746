"""Projecting, with gradients for the points and the cameras."""

from typing import Any

import torch
from torch import Tensor

import pointmill
from pointmill import _native
from pointmill._elements import FLOAT32
from pointmill._project import scene
from pointmill._route import Route
from pointmill._types import Matrices, Splits
from pointmill.torch._fakes import float32, like
from pointmill.torch._operator import Gradient, Operator, no_second_derivative, plain
from pointmill.torch._tensors import as_tensor, expect_tensors, fitted, summed

_SCENE = (
    "Tensor points, Tensor intrinsics, SymInt[] image_size, Tensor? pose, bool orthographic, "
    "Tensor? batch_splits, Tensor? batch, str? backend"
)


def project(
    points: Tensor,
    intrinsics: Matrices,
    image_size: tuple[int, int],
    pose: Matrices | None = None,
    *,
    orthographic: bool = False,
    batch_splits: Splits | None = None,
    batch: Splits | None = None,
    backend: str | None = None,
) -> Tensor:
    """As :func:`pointmill.project`, depending on ``points``, ``pose`` and ``intrinsics``.

    Of a pose, the upper three rows get gradients, and of intrinsics ``fx``, ``fy``, ``cx`` and
    ``cy``. Cameras are read on the host, so one that is on a GPU makes the call wait.
    """
    expect_tensors(points=points)
    placed = None if pose is None else as_tensor("pose", pose)
    cameras = as_tensor("intrinsics", intrinsics), image_size, placed, orthographic
    projected: Tensor = _PROJECT(points, *cameras, batch_splits, batch, backend)["projected"]
    return projected


def _fake(call: Any) -> list[Tensor]:
    points = call.points
    stacks = [each for each in (call.pose, call.intrinsics) if each is not None and each.ndim == 3]
    if stacks and points.ndim == 2 and call.batch_splits is None and call.batch is None:
        return [float32(points, stacks[0].shape[0] * points.shape[0], 3)]
    return [float32(points, *points.shape[:-1], 3)]


def _unproject(
    gradient: Tensor, wants_cameras: bool, backend: str | None, **seen: Any
) -> list[Tensor | None]:
    points, intrinsics, pose = seen["points"], seen["intrinsics"], seen["pose"]
    route = Route(points, backend)
    rows = route.take("gradient", gradient.flatten(end_dim=-2), FLOAT32)
    arrays, _ = _native.project_backward(route.engine, *scene(route, **seen), rows, wants_cameras)
    of_points, of_poses, of_lenses = route.give(arrays)
    if not wants_cameras:
        return [fitted(of_points, points), None, None]
    matrices = torch.zeros(len(of_lenses), 3, 3, dtype=of_lenses.dtype, device="cpu")
    matrices[:, [0, 1, 0, 1], [0, 1, 2, 2]] = of_lenses.cpu()
    of_pose = None if pose is None else _of_cameras(of_poses, pose)
    return [fitted(of_points, points), _of_cameras(matrices, intrinsics), of_pose]


def _of_cameras(gradients: Tensor, matrices: Tensor) -> Tensor:
    upper = gradients if matrices.ndim == 3 else summed(gradients)
    return fitted(torch.nn.functional.pad(upper, (0, 0, 0, matrices.shape[-2] - 3)), matrices)


def _keep(call: Any) -> tuple[Any, ...]:
    cameras = call.intrinsics, call.image_size, call.pose, call.orthographic
    return call.points, *cameras, call.batch_splits, call.batch, call.backend


_PROJECT = Operator(
    "project",
    _SCENE,
    "projected",
    plain(pointmill.project),
    _fake,
    Gradient(
        ("projected",),
        _keep,
        lambda needs, gradient, *kept: _BACKWARD(gradient, needs != {"points"}, *kept),
    ),
)
_BACKWARD: Operator = Operator(
    "project_backward",
    f"Tensor gradient, bool wants_cameras, {_SCENE}",
    "points intrinsics? pose?",
    _unproject,
    lambda call: [
        like(call.points),
        like(call.intrinsics, call.wants_cameras),
        like(call.pose, call.wants_cameras),
    ],
    no_second_derivative("project", "points", "intrinsics", "pose"),
)
