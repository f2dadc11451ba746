"""Drawing points as discs."""

import math
from dataclasses import dataclass
from typing import Any, Generic, cast

from pointmill import _native
from pointmill._elements import FLOAT32, REAL
from pointmill._results import Result, expect
from pointmill._route import Route
from pointmill._types import Array, Blend, Kind, Matrix, PerAxis, Splits


@dataclass(frozen=True, eq=False)
class Fragments(Result, Generic[Array]):
    """Each pixel's K nearest covering points, nearest first. Unused slots hold -1.

    Attributes:
        indices: int32 [B, H, W, K]: the points, as rows of the packed batch.
        depth: float32 [B, H, W, K]: their z.
        distance2: float32 [B, H, W, K]: their squared distance from the pixel's centre.
        radius: One number or [N]: that of the discs.
    """

    indices: Array
    depth: Array
    distance2: Array
    radius: Any = None


@dataclass(frozen=True, eq=False)
class Bins(Result, Generic[Array]):
    """The points that touch each bin. Bins count up with x and y, from the bottom right.

    Attributes:
        point_indices: int32 [M]: the points, by bin, ascending within each.
        row_splits: int64 [B * bins_y * bins_x + 1]: where each bin starts in ``point_indices``.
        padded: int32 [B, bins_y, bins_x, max_points_per_bin], on request: the lists, filled up with
            -1.
    """

    point_indices: Array
    row_splits: Array
    padded: Array | None


def project(
    points: Kind,
    intrinsics: Matrix,
    image_size: tuple[int, int],
    pose: Matrix | None = None,
    *,
    orthographic: bool = False,
    backend: str | None = None,
) -> Kind:
    """Take world points to the frame of :func:`rasterize`, giving float32 [N, 3].

    Args:
        points: float32 or float64 [N, F], with x, y and z first. The work is done in that type.
        intrinsics: OpenCV's camera matrix, ``[[fx, 0, cx], [0, fy, cy], [0, 0, 1]]``.
        image_size: ``(H, W)``.
        pose: [3, 4] or [4, 4], from the world to the camera: x right, y down, z forward.
        orthographic: Do not divide by depth, so ``fx`` and ``fy`` are pixels per unit.
        backend: Where the work runs. The default is where the data is.
    """
    route = Route(points, backend)
    camera = image_size, intrinsics, pose, orthographic
    arrays, _ = _native.project(route.engine, route.take("points", points, REAL), *camera)
    projected: Kind = route.give(arrays)[0]
    return projected


def rasterize(
    points: Kind,
    radius: PerAxis,
    image_size: tuple[int, int],
    k: int = 1,
    *,
    batch_splits: Splits | None = None,
    near: float = 0.0,
    far: float = math.inf,
    backend: str | None = None,
) -> Fragments[Kind]:
    """Find the ``k`` nearest points whose discs cover each pixel's centre.

    Args:
        points: [N, F] with x, y and depth first, rounded to float32. As in PyTorch3D, +x is left,
            +y is up, and the image's shorter side runs from -1 to 1.
        radius: One value or [N], in the units of x and y. A pixel is ``2 / min(H, W)``.
        image_size: ``(H, W)``, each 1 to 16,384.
        k: 1 to 256. Equal depths go to the lowest index.
        batch_splits: [B + 1], where each cloud of a packed batch starts. Each gets an image.
        near: Points of less depth are left out.
        far: Points of greater depth are left out.
        backend: Where the work runs. The default is where the data is.
    """
    route = Route(points, backend)
    scene = _discs(route, points, radius)
    arrays, record = _native.rasterize(route.engine, *scene, image_size, batch_splits, near, far, k)
    indices, depth, distance2 = route.give(arrays)
    return Fragments(indices, depth, distance2, radius, _dropped=record)


def bin_points(
    points: Kind,
    radius: PerAxis,
    image_size: tuple[int, int],
    bin_size: int,
    *,
    max_points_per_bin: int | None = None,
    batch_splits: Splits | None = None,
    near: float = 0.0,
    far: float = math.inf,
    backend: str | None = None,
) -> Bins[Kind]:
    """List the points whose bounding squares touch each bin of ``bin_size`` pixels a side.

    ``max_points_per_bin`` asks for :attr:`Bins.padded`; if it is too small, the error says what is
    needed. The other arguments are those of :func:`rasterize`.
    """
    route = Route(points, backend)
    scene = _discs(route, points, radius)
    arrays, record = _native.bin_points(
        route.engine, *scene, image_size, batch_splits, near, far, bin_size, max_points_per_bin
    )
    return Bins(*route.give(arrays), _dropped=record)


def composite(
    fragments: Fragments[Array],
    features: object,
    blend: Blend = "alpha",
    *,
    background: PerAxis = 0.0,
) -> Array:
    """Blend ``features`` [N, C] into float32 images [B, H, W, C], where ``fragments`` was made.

    Each point weighs ``1 - distance2 / radius**2``. ``"alpha"`` lays nearer points over further
    ones, ``"normalized"`` takes the weighted mean, and ``"nearest"`` the first point's features.
    Pixels with no point get ``background``, one value or C.
    """
    expect("fragments", fragments, Fragments)
    indices, record = fragments.indices, fragments._dropped
    if not isinstance(record, _native.Record):
        raise ValueError("fragments was pickled or copied, but only the original can be used here")
    route, slots = Route(indices, None), cast(Any, indices)
    # The kernels address memory with these, and the caller may have written to them.
    if 0 not in slots.shape and not -1 <= slots.min() <= slots.max() < len(cast(Any, features)):
        raise ValueError("fragments.indices was changed in place, but it must stay as it was")
    taken = route.take("features", features, FLOAT32)
    arrays, _ = _native.composite(route.engine, record, taken, blend, background)
    images: Array = route.give(arrays)[0]
    return images


def _discs(route: Route, points: object, radius: Any) -> tuple[object, object]:
    taken = route.take("points", points, FLOAT32)
    if isinstance(radius, (float, int)) or getattr(radius, "ndim", None) == 0:
        return taken, float(radius.item() if hasattr(radius, "item") else radius)
    return taken, route.take("radius", radius, FLOAT32)
