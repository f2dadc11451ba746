"""Taking world points through cameras."""

from typing import Any

from pointmill import _native
from pointmill._batches import count_clouds, packed, with_clouds
from pointmill._elements import REAL
from pointmill._libraries import library_of
from pointmill._route import Route
from pointmill._tracing import operation
from pointmill._types import Kind, Matrices, Splits


@operation
def project(
    points: Kind,
    intrinsics: Matrices,
    image_size: tuple[int, int],
    pose: Matrices | None = None,
    *,
    orthographic: bool = False,
    batch_splits: Splits | None = None,
    batch: Splits | None = None,
    backend: str | None = None,
) -> Kind:
    """Take world points to the frame of :func:`rasterize`, giving float32 [N, 3].

    Each of B cameras sees all the points, which gives a packed batch [B * N, 3]. If the points are
    a batch, each camera sees its own cloud, and the result has their rows: [N, 3] or [B, N, 3].

    Args:
        points: float32 or float64 [N, F] or [B, N, F], with x, y and z first. The work is done in
            that type.
        intrinsics: OpenCV's camera matrix, ``[[fx, 0, cx], [0, fy, cy], [0, 0, 1]]``, or B of them.
        image_size: ``(H, W)``.
        pose: [3, 4] or [4, 4], from the world to the camera: x right, y down, z forward. Or B of
            them.
        orthographic: Do not divide by depth, so ``fx`` and ``fy`` are pixels per unit.
        batch_splits: [B + 1], where each cloud of a packed batch starts.
        batch: [N], the cloud of each point, in rising order, in place of ``batch_splits``.
        backend: Where the work runs. The default is where the data is.
    """
    route = Route(points, backend)
    cameras = intrinsics, image_size, pose, orthographic
    arrays, _ = _native.project(route.engine, *scene(route, points, *cameras, batch_splits, batch))
    rows = route.give(arrays)[0]
    shape: tuple[int, ...] = library_of(points).wrap(points).shape
    projected: Kind = rows.reshape((*shape[:2], 3)) if len(shape) == 3 else rows
    return projected


def scene(
    route: Route,
    points: object,
    intrinsics: object,
    image_size: object,
    pose: object,
    orthographic: bool,
    batch_splits: object,
    batch: object,
) -> tuple[object, Any]:
    """The points and the cameras, as the engine takes them."""
    points, splits = packed(points, batch_splits, batch)
    lenses, poses = _each(intrinsics), _each(pose)
    if lenses is not None and poses is not None and len(lenses) != len(poses):
        rule = f"there must be one, or one for each of the {len(poses)} poses"
        raise ValueError(f"intrinsics has {len(lenses)} matrices, but {rule}")
    stack = lenses if poses is None else poses
    count = count_clouds(splits) if stack is None else len(stack)
    cameras = zip(lenses or [intrinsics] * count, poses or [pose] * count, strict=True)
    splits = splits if batch is None else with_clouds(splits, count)
    return route.take("points", points, REAL), (image_size, list(cameras), orthographic, splits)


def _each(matrices: Any) -> list[Any] | None:
    """The matrices of a stack, and ``None`` for anything else."""
    inner, depth = matrices, 0
    while isinstance(inner, (list, tuple)) and inner:
        inner, depth = inner[0], depth + 1
    if depth + getattr(inner, "ndim", 0) != 3:
        return None
    return list(matrices if depth else matrices.tolist())
