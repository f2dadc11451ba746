"""Depth and colour images in the types that an engine takes."""

from typing import Any

import numpy as np

from pointmill._elements import FLOAT32, INT64, dtype_name
from pointmill._libraries import library_of
from pointmill._route import Route


def take_depth(route: Route, depth: object) -> object:
    """Floats become float32, and integers uint16, as readers of PNG give those in several types."""
    # 0 stands for no reading.
    image: Any = depth.filled(0) if isinstance(depth, np.ma.MaskedArray) else depth
    library = library_of(image)
    if library.element(library.wrap(image))[0] in "iu":
        return _take_whole(route, "depth", image, "uint16")
    return route.take("depth", image, FLOAT32)


def take_color(route: Route, color: object) -> object:
    return None if color is None else _take_whole(route, "color", color, "uint8")


def _take_whole(route: Route, name: str, value: object, dtype: str) -> object:
    library = library_of(value)
    image, most = library.wrap(value), np.iinfo(dtype).max
    if dtype_name(image.dtype) != dtype:
        image = INT64.convert(name, library, image)
        if ((image < 0) | (image > most)).any():
            span = f"{int(image.min())} to {int(image.max())}"
            raise ValueError(f"{name} spans {span}, but whole numbers in it must be 0 to {most}")
    return route.take(name, image, INT64.only(dtype))
