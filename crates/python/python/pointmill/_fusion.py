"""Fusing depth frames into a volume."""

import math
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Generic

from pointmill import _native
from pointmill._files import Path
from pointmill._images import take_color, take_depth
from pointmill._libraries import on_host
from pointmill._marching_cubes import Mesh
from pointmill._results import Value
from pointmill._route import Route
from pointmill._types import Array, Matrix, PerAxis

_SETTINGS = "spacing", "truncation", "origin", "max_weight", "color"


@dataclass(frozen=True, eq=False)
class TsdfBlocks(Value, Generic[Array]):
    """The n blocks of a :class:`Tsdf` that have an observed sample, sorted by z, then y, then x.

    Each is indexed [z, y, x], as :func:`marching_cubes_blocks` takes it.

    Attributes:
        coords: int32 [n, 3]: x, y and z. The block at ``c`` has the samples from ``8 * c`` on.
        values: float32 [n, 8, 8, 8]: the distance in front of the surface, in truncations.
        weights: float32 [n, 8, 8, 8]: how many frames updated each sample, up to ``max_weight``.
        colors: float32 [n, 8, 8, 8, 3], if the volume has colour: from 0 to 255.
        color_weights: float32 [n, 8, 8, 8], with ``colors``: how many frames coloured each sample.
    """

    coords: Array
    values: Array
    weights: Array
    colors: Array | None
    color_weights: Array | None


@dataclass(frozen=True)
class Integrated:
    """What one frame did to a :class:`Tsdf`.

    Attributes:
        updated: The samples that it updated.
        missing: Its pixels without a reading: 0, negative, not finite, or the integer 65,535.
        clipped: Its pixels nearer than ``near`` or further than ``far``.
    """

    updated: int
    missing: int
    clipped: int


class Tsdf:
    """A truncated signed distance field, which grows wherever depth frames see a surface.

    The first frame after it is made, loaded or unpickled decides where it stays, unless ``backend``
    does, and what kind of array its results are. Until then they are NumPy's. On CUDA it must then
    be used on that frame's stream. It pickles and copies, and threads take turns with it.

    Args:
        spacing: The distance between samples, in world units. Every number is rounded to float32.
        truncation: How far in front of a reading and behind it samples are observed. The default
            is 5 spacings.
        origin: The position of sample (0, 0, 0).
        max_weight: A cap on the weights, so that the volume keeps following a scene that changes.
        color: Also keep a colour for each sample, which takes three times the memory.
        backend: Where the volume is kept and the work runs.
    """

    _volume: _native.Tsdf
    _settings: tuple[float, float, tuple[float, float, float], float | None, bool]
    _backend: str | None
    _route: Route
    # Whether a frame has decided the route.
    _is_settled: bool

    def __init__(
        self,
        spacing: float,
        truncation: float | None = None,
        *,
        origin: PerAxis = (0, 0, 0),
        max_weight: float | None = None,
        color: bool = False,
        backend: str | None = None,
    ) -> None:
        corner = [origin] * 3 if isinstance(origin, (int, float)) else origin
        settings = spacing, truncation, corner, max_weight, color
        self._adopt(_native.Tsdf(Route(None, backend).engine, settings, None), backend)

    @classmethod
    def load(cls, path: Path, *, backend: str | None = None) -> "Tsdf":
        """Read what :meth:`save` or ``pointmill fuse`` wrote. It goes on to the same bytes."""
        loaded = cls.__new__(cls)
        loaded._adopt(_native.Tsdf.load(Route(None, backend).engine, path), backend)
        return loaded

    def save(self, path: Path) -> None:
        """Write an ``.npz`` file for any backend. A failure leaves an earlier file as it was."""
        with self._turn():
            self._volume.save(path)

    def integrate(
        self,
        depth: object,
        intrinsics: Matrix,
        pose: Matrix,
        color: object = None,
        *,
        depth_scale: float | None = None,
        near: float = 0.0,
        far: float = math.inf,
    ) -> Integrated:
        """Average a frame into the volume. One that fails leaves the volume as it was.

        Args:
            depth: [H, W], along the camera's z: floats, or integers from 0 to 65,535.
            intrinsics: OpenCV's camera matrix, ``[[fx, 0, cx], [0, fy, cy], [0, 0, 1]]``.
            pose: [3, 4] or [4, 4], from the world to the camera, as for :func:`project`.
            color: [H, W, 3], integers from 0 to 255, for a volume that has colour.
            depth_scale: The world units in one unit of ``depth``. Integers need it.
            near: Ignore the pixels that are nearer than this, in world units.
            far: Ignore those that are further.
        """
        with self._turn():
            route = self._route if self._is_settled else Route(depth, self._backend)
            volume = self._volume
            if route.engine is not self._route.engine:
                volume = _native.Tsdf(route.engine, self._settings, tuple(volume.blocks()[0]))
            images = take_depth(route, depth), take_color(route, color)
            counts = volume.integrate(*images, intrinsics, pose, depth_scale, near, far)
            self._volume, self._route, self._is_settled = volume, route, True
        return Integrated(*counts)

    def mesh(
        self,
        min_weight: float = 0.0,
        *,
        normals: bool = False,
        active_cells: bool = False,
        clean_up: bool = False,
        triangles: bool = False,
    ) -> Mesh[Any]:
        """Mesh the surface in world units, with any colours as ``attributes`` from 0 to 255.

        A cell gives faces only if all its corners weigh more than ``min_weight``, so 1 leaves out
        what just one frame saw. The other arguments are those of :func:`marching_cubes`.
        """
        wanted = normals, active_cells, clean_up
        arguments = 0.0, "below", min_weight, (None,) * 4, "float32", wanted
        with self._turn():
            arrays, record = self._volume.mesh(arguments, triangles)
            return Mesh(*self._route.give(arrays), _dropped=record)

    def blocks(self) -> TsdfBlocks[Any]:
        """Copy the blocks that have an observed sample."""
        with self._turn():
            return TsdfBlocks(*self._route.give(self._volume.blocks()[0]))

    @property
    def block_count(self) -> int:
        """How many blocks have an observed sample."""
        with self._turn():
            return self._volume.block_count()

    @property
    def spacing(self) -> float:
        """The distance between samples."""
        return self._settings[0]

    @property
    def truncation(self) -> float:
        """How far in front of a reading and behind it samples are observed."""
        return self._settings[1]

    @property
    def origin(self) -> tuple[float, float, float]:
        """The position of sample (0, 0, 0)."""
        return self._settings[2]

    @property
    def max_weight(self) -> float | None:
        """The cap on the weights, if there is one."""
        return self._settings[3]

    @property
    def has_color(self) -> bool:
        """Whether it keeps a colour for each sample."""
        return self._settings[4]

    def __repr__(self) -> str:
        pairs = *zip(_SETTINGS, self._settings, strict=True), ("backend", self._backend)
        return f"Tsdf({', '.join(f'{name}={value!r}' for name, value in pairs)})"

    def __getstate__(self) -> dict[str, Any]:
        blocks = {name: on_host(array) for name, array in self.blocks()._arrays().items()}
        settings = dict(zip(_SETTINGS, self._settings, strict=True))
        return {**settings, **blocks, "backend": self._backend}

    def __setstate__(self, state: dict[str, Any]) -> None:
        settings = tuple(state[name] for name in _SETTINGS)
        blocks = tuple(map(state.get, TsdfBlocks.__dataclass_fields__))
        engine = Route(None, state["backend"]).engine
        self._adopt(_native.Tsdf(engine, settings, blocks), state["backend"])

    def _adopt(self, volume: _native.Tsdf, backend: str | None) -> None:
        self._volume, self._settings, self._backend = volume, volume.settings(), backend
        self._route, self._is_settled = Route(None, backend), False
        self._lock, self._process = threading.Lock(), os.getpid()

    @contextmanager
    def _turn(self) -> Iterator[None]:
        # A forked child would wait for ever for a thread that only its parent has.
        if not self._lock.acquire(blocking=os.getpid() == self._process):
            raise RuntimeError("another thread has the volume, or had it when this process forked")
        try:
            self._route.expect_own_stream("the volume")
            yield
        finally:
            self._lock.release()
