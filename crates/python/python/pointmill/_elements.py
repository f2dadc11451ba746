"""Which element type each kind of argument is converted to."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pointmill._libraries import NumPy, on_host


@dataclass(frozen=True)
class Elements:
    description: str
    kinds: str
    """NumPy's letters for the kinds of element that are taken."""
    usual: str
    special: dict[tuple[str, int], str]
    """The kinds and sizes that become something other than ``usual``."""

    def convert(self, name: str, library: NumPy, array: Any) -> Any:
        element = library.element(array)
        # An empty list has no type of its own.
        if element[0] not in self.kinds and 0 not in array.shape:
            raise TypeError(f"{name} has dtype {array.dtype}, but it must hold {self.description}")
        return library.cast(array, self.dtype_for(element))

    def dtype_for(self, element: tuple[str, int]) -> str:
        return self.special.get(element, self.usual)

    def only(self, dtype: str) -> "Elements":
        """The same kinds of element, all converted to ``dtype``."""
        return Elements(self.description, self.kinds, dtype, {})

    def triples(self, name: str, value: object) -> Any:
        """``value`` as a NumPy array [N, 3]."""
        array = self.convert(name, NumPy(), on_host(value))
        if array.shape[1:] != (3,):
            raise ValueError(f"the shape of {name} is {list(array.shape)}, but it must be [N, 3]")
        return array


REAL = Elements("real numbers", "fiub", "float64", {("f", 2): "float32", ("f", 4): "float32"})
FLOAT32 = Elements("real numbers", "fiub", "float32", {})
INDEX = Elements("integers", "iu", "int64", {("i", 4): "int32"})
INT64 = Elements("integers", "iu", "int64", {})
BITS = Elements("integers", "i", "int64", {("i", size): f"int{8 * size}" for size in (1, 2, 4)})

NARROW = ("uint8", "int8", "uint16", "int16", "float16")


def plain_number(value: Any) -> Any:
    """A Python number from an array without axes, and anything else as it is."""
    return value.item() if getattr(value, "ndim", None) == 0 else value


def dtype_name(dtype: object) -> str:
    """The name of a dtype of any of the libraries."""
    return str(getattr(dtype, "__name__", dtype)).removeprefix("torch.")


def own_dtype(name: str, library: NumPy, array: Any) -> str:
    """The name of an array's dtype, for a result that keeps it."""
    dtype = getattr(array.dtype, "name", None) or str(array.dtype).removeprefix("torch.")
    kind, size = library.element(array)
    if kind not in REAL.kinds or size > 8 or (kind, size) == ("f", 1):
        rule = "it must hold booleans, integers, or floats of 16 to 64 bits"
        raise TypeError(f"{name} has dtype {array.dtype}, but {rule}")
    return dtype


def of_volume(volume: object, stays_on_gpu: bool, axes: int = 3) -> Elements:
    """Narrow samples are read in place, unless a mask needs NaN or weights lie between them."""
    name = str(getattr(volume, "dtype", "")).removeprefix("torch.")
    # Host arrays pass through NumPy, which has no bfloat16.
    is_narrow = name in NARROW or (name == "bfloat16" and stays_on_gpu)
    if is_narrow and getattr(volume, "ndim", 0) == axes and not np.ma.is_masked(volume):
        return FLOAT32.only(name)
    return FLOAT32
