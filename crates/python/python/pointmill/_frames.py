"""Reading folders of depth frames."""

import operator
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, overload

import numpy as np
from numpy.typing import NDArray

from pointmill import _native
from pointmill._files import Path, warn_of
from pointmill._libraries import on_host
from pointmill._results import Value
from pointmill._types import Array, Matrix


@dataclass(frozen=True, eq=False)
class Frame(Value, Generic[Array]):
    """A depth image with all that :meth:`Tsdf.integrate` needs.

    Attributes:
        depth: uint16 [H, W]. 0 and 65,535 stand for no reading.
        intrinsics: float64 [3, 3]: OpenCV's camera matrix.
        pose: float64 [4, 4], from the world to the camera: the inverse of what the files hold.
        color: uint8 [H, W, 3], if the frame has colour: red, green and blue.
        depth_scale: The world units in one unit of ``depth``.
        path: The depth image's file.
    """

    depth: Array
    intrinsics: Array
    pose: Array
    color: Array | None
    depth_scale: float
    path: str


class Frames(Sequence[Frame[NDArray[Any]]]):
    """What :func:`read_frames` gives. A frame's images are read each time that it is asked for.

    Slices read nothing. It pickles, so it can be the dataset of a ``DataLoader``.
    """

    _arguments: tuple[Any, ...]
    _folder: _native.DepthFolder
    _chosen: range

    @property
    def has_color(self) -> bool:
        """Whether any frame of the folder comes with colour."""
        frames, _, without_color = self._folder.counts()
        return without_color < frames

    def __len__(self) -> int:
        return len(self._chosen)

    @overload
    def __getitem__(self, index: int) -> Frame[NDArray[Any]]: ...
    @overload
    def __getitem__(self, index: slice) -> "Frames": ...
    def __getitem__(self, index: int | slice) -> "Frame[NDArray[Any]] | Frames":
        if isinstance(index, slice):
            return _frames(self._arguments, self._chosen[index], self._folder)
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"index is {index}, but there are {len(self)} frames")
        depth, (fx, fy, cx, cy), rows, color, scale, path = self._folder.read(self._chosen[index])
        intrinsics = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
        pose = np.array([*rows, [0, 0, 0, 1]])
        return Frame(depth, intrinsics, pose, color, scale, os.fspath(path))

    def __reduce__(self) -> tuple[Any, ...]:
        return _frames, (self._arguments, self._chosen)


def _frames(
    arguments: tuple[Any, ...],
    chosen: range | None = None,
    folder: _native.DepthFolder | None = None,
) -> Frames:
    """Pickles call this too, and so open the folder again."""
    frames = Frames()
    frames._arguments, frames._folder = arguments, folder or _native.DepthFolder(*arguments)
    frames._chosen = range(frames._folder.counts()[0]) if chosen is None else chosen
    return frames


def read_frames(
    folder: Path,
    *,
    intrinsics: Matrix | Sequence[float] | None = None,
    depth_scale: float | None = None,
    color: bool = True,
) -> Frames:
    """Open a folder of depth frames in the layout of 7-Scenes or TUM RGB-D, in order of recording.

    A warning counts the depth images that are left out for want of a pose.

    Args:
        folder: The folder.
        intrinsics: ``(fx, fy, cx, cy)`` or the camera matrix, in place of a
            ``camera-intrinsics.txt``.
        depth_scale: The world units in one unit of depth. The default is 0.001 for 7-Scenes and
            0.0002 for TUM RGB-D.
        color: Also read the colour images.
    """
    numbers = None if intrinsics is None else on_host(intrinsics).astype(float).ravel().tolist()
    frames = _frames((os.path.abspath(folder), numbers, depth_scale, color))
    count, without_pose, without_color = frames._folder.counts()
    name, images = os.fspath(folder), count + without_pose
    if without_pose:
        warn_of([f"{name}: {without_pose} of {images} depth images have no pose, and are left out"])
    if 0 < without_color < count:
        warn_of([f"{name}: {without_color} of {count} frames have no colour"])
    return frames
