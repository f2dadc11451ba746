"""Drawing points as discs."""

import math
from dataclasses import InitVar, dataclass, field
from typing import TYPE_CHECKING, Any, Generic

import numpy as np

from pointmill import _native
from pointmill._batches import as_rows, count_clouds, packed
from pointmill._elements import FLOAT32, plain_number
from pointmill._libraries import library_of
from pointmill._results import Result
from pointmill._route import Route
from pointmill._tracing import needs_gradient, operation
from pointmill._types import Array, Footprint, Kind, PerAxis, Splits


@dataclass(frozen=True, eq=False)
class Fragments(Result, Generic[Array]):
    """Each pixel's K nearest covering points, nearest first. Unused slots hold -1.

    Attributes:
        indices: int32 [B, H, W, K]: the points, as rows of the packed batch.
        depth: float32 [B, H, W, K]: their z.
        distance2: float32 [B, H, W, K]: their squared distance from the pixel's centre.
        radius: One number or float32 [N]: what they were drawn with. A pickle of version 0.1 has
            ``None``.
        footprint: ``"disc"`` or ``"pixel"``: how they were drawn.
    """

    indices: Array
    depth: Array
    distance2: Array
    if TYPE_CHECKING:
        radius: Array | float | None = None
        footprint: Footprint = "disc"
    else:
        # `dataclasses.fields` leaves these out, for programs that take each field for an array.
        radius: InitVar[Array | float | None] = None
        footprint: InitVar[Footprint] = "disc"

        def __post_init__(self, radius: Array | float | None, footprint: Footprint) -> None:
            object.__setattr__(self, "radius", radius)
            object.__setattr__(self, "footprint", footprint)

    # N where it is known, so that `composite` can refuse the features of other points.
    _points: int | None = field(default=None, repr=False, kw_only=True)

    @property
    def _has_graph(self) -> bool:
        return needs_gradient(self.distance2) or needs_gradient(self.radius)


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


@operation
def rasterize(
    points: Kind,
    radius: PerAxis,
    image_size: tuple[int, int],
    k: int = 1,
    *,
    footprint: Footprint = "disc",
    batch_splits: Splits | None = None,
    batch: Splits | None = None,
    near: float = 0.0,
    far: float = math.inf,
    backend: str | None = None,
) -> Fragments[Kind]:
    """Find the ``k`` nearest points whose discs cover each pixel's centre.

    Args:
        points: [N, F] with x, y and depth first, or a batch [B, N, F], rounded to float32. As in
            PyTorch3D, +x is left, +y is up, and the image's shorter side runs from -1 to 1.
        radius: One value, or one for each point, in the units of x and y. A pixel is
            ``2 / min(H, W)``.
        image_size: ``(H, W)``, each 1 to 16,384.
        k: 1 to 256. Equal depths go to the lowest index.
        footprint: ``"pixel"`` puts each point in one pixel with weight 1, whatever the radius.
        batch_splits: [B + 1], where each cloud of a packed batch starts. Each gets an image.
        batch: [N], the cloud of each point, in rising order, in place of ``batch_splits``.
        near: Points of less depth are left out.
        far: Points of greater depth are left out.
        backend: Where the work runs. The default is where the data is.
    """
    radius = _packed_radius(points, radius)
    points, splits = packed(points, batch_splits, batch)
    route = Route(points, backend, never_waits=True)
    planes, into = None, None
    if route.is_captured:
        shape = count_clouds(splits), *image_size, k
        planes, into = route.room(("int32", shape), ("float32", shape), ("float32", shape))
    scene = route.take("points", points, FLOAT32), take_radius(route, radius), image_size, splits
    arrays, record = _native.rasterize(route.engine, *scene, near, far, k, footprint, into)
    indices, depth, distance2 = planes or route.give(arrays)
    kept = _own_copy(route, scene[1], indices)
    return Fragments(
        indices, depth, distance2, kept, footprint, _points=len(points), _dropped=record
    )


@operation
def bin_points(
    points: Kind,
    radius: PerAxis,
    image_size: tuple[int, int],
    bin_size: int,
    *,
    max_points_per_bin: int | None = None,
    batch_splits: Splits | None = None,
    batch: Splits | None = None,
    near: float = 0.0,
    far: float = math.inf,
    backend: str | None = None,
) -> Bins[Kind]:
    """List the points whose bounding squares touch each bin of ``bin_size`` pixels a side.

    ``max_points_per_bin`` asks for :attr:`Bins.padded`; if it is too small, the error says what is
    needed. The other arguments are those of :func:`rasterize`.
    """
    radius = _packed_radius(points, radius)
    points, splits = packed(points, batch_splits, batch)
    route = Route(points, backend)
    scene = route.take("points", points, FLOAT32), take_radius(route, radius), image_size, splits
    arrays, record = _native.bin_points(
        route.engine, *scene, near, far, bin_size, max_points_per_bin
    )
    return Bins(*route.give(arrays), _dropped=record)


def take_radius(route: Route, radius: Any) -> object:
    if isinstance(radius, (float, int)) or getattr(radius, "ndim", None) == 0:
        return float(plain_number(radius))
    return route.take("radius", radius, FLOAT32)


def _packed_radius(points: Any, radius: Any) -> Any:
    if isinstance(radius, (float, int)):
        return radius
    radii = library_of(radius).wrap(radius)
    is_stacked = radii.ndim == 2 and radii.shape == np.shape(points)[:-1]
    return as_rows(radii) if is_stacked else radius


def _own_copy(route: Route, radius: Any, beside: Any) -> Any:
    """A radius that the engine took, as it is now and as the kind of array that ``beside`` is."""
    if isinstance(radius, float):
        return radius
    if isinstance(radius, tuple):
        return route.library.copy(radius[0])
    return route.library.from_numpy(radius.copy(), route.library.device(beside))
