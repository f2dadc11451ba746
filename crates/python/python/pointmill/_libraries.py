"""The few things that we ask of NumPy, PyTorch and CuPy, behind one interface.

Neither PyTorch nor CuPy is imported here: a caller who has one of their arrays has done that.
"""

import re
import sys
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from pointmill import _pytrees

LEAST_PYTORCH = 2, 6
LEAST_CUPY = 13, 0


class NumPy:
    """Also stands for whatever ``numpy.asarray`` takes."""

    module: Any = np
    """For the functions that the three spell alike."""

    def wrap(self, value: Any) -> Any:
        return np.asarray(value)

    def element(self, array: Any) -> tuple[str, int]:
        """NumPy's letter for the kind of element, and its bytes."""
        return array.dtype.kind, array.dtype.itemsize

    def cast(self, array: Any, dtype: str) -> Any:
        """The values as ``dtype`` in a layout that an engine takes, without a copy if they are."""
        if array.dtype == dtype and array.flags.aligned and array.size:
            return array
        return array.astype(dtype)

    def reinterpret(self, array: Any, dtype: str) -> Any:
        return array.view(dtype)

    def contiguous(self, array: Any) -> Any:
        return self.module.ascontiguousarray(array)

    def copy(self, array: Any) -> Any:
        return array.copy()

    def on_host(self, numbers: object, dtype: str) -> Any:
        return np.array(numbers, dtype)

    def on_device_of(self, array: Any) -> AbstractContextManager[object]:
        """Inside it, the library's own functions can work on ``array``."""
        return nullcontext()

    def arange(self, count: int, like: Any) -> Any:
        """int64, on the device of ``like``."""
        return np.arange(count, dtype=np.int64)

    def device(self, array: Any) -> Any:
        return None

    def cuda_index(self, array: Any) -> int | None:
        return None

    def to_numpy(self, array: Any) -> Any:
        return array

    def from_numpy(self, array: Any, device: Any) -> Any:
        return array

    def current_stream(self, index: int) -> tuple[int, object]:
        """The address of the current stream of a CUDA device, and any object that it has."""
        raise NotImplementedError

    def is_capturing(self, stream: object) -> bool:
        """Whether a CUDA graph is recording the current stream, whose object is ``stream``."""
        raise NotImplementedError

    def to_dlpack(self, array: Any) -> object:
        raise NotImplementedError

    def from_dlpack(self, capsule: object) -> Any:
        raise NotImplementedError


class MaskedNumPy(NumPy):
    """A masked number is NaN, which every operation leaves out and every file takes as missing."""

    def wrap(self, value: Any) -> Any:
        return value if np.ma.is_masked(value) else np.asarray(value)

    def cast(self, array: Any, dtype: str) -> Any:
        if not np.ma.is_masked(array):
            return super().cast(array, dtype)
        if not dtype.startswith("float"):
            raise ValueError("an array has masked values, but here each must be given; fill them")
        return array.astype(dtype).filled(np.nan)

    def to_numpy(self, array: Any) -> Any:
        if not np.ma.is_masked(array) or array.dtype.kind not in "fiub":
            return np.ma.filled(array, "" if array.dtype.kind in "UT" else None)
        if array.dtype.kind in "iu" and np.abs(array.compressed()).max(initial=0) > 2**53:
            raise ValueError("a masked array has integers that float64 would round; fill it")
        return self.cast(array, np.promote_types(array.dtype, "float32").name)


class PyTorch(NumPy):
    def __init__(self) -> None:
        self.module = self.torch = torch = sys.modules["torch"]
        expect_version("PyTorch", torch.__version__, LEAST_PYTORCH)
        _pytrees.register()
        self.has_cuda = torch.version.cuda is not None
        # The public wrappers of these two add microseconds to every call.
        self.raw_stream = getattr(torch._C, "_cuda_getCurrentRawStream", None)
        self.export = torch.utils.dlpack.to_dlpack
        self.adopt = getattr(torch._C, "_from_dlpack", torch.from_dlpack)

    def wrap(self, value: Any) -> Any:
        return value

    def element(self, array: Any) -> tuple[str, int]:
        dtype = array.dtype
        if dtype.is_floating_point:
            return "f", array.element_size()
        if dtype is self.torch.bool:
            return "b", 1
        return "c" if dtype.is_complex else "i" if dtype.is_signed else "u", array.element_size()

    def cast(self, array: Any, dtype: str) -> Any:
        wanted = getattr(self.torch, dtype)
        if array.dtype is wanted and not array.is_neg():
            return array
        return array.detach().resolve_neg().to(wanted)

    def reinterpret(self, array: Any, dtype: str) -> Any:
        return array.detach().resolve_conj().resolve_neg().view(getattr(self.torch, dtype))

    def contiguous(self, array: Any) -> Any:
        return array.contiguous()

    def copy(self, array: Any) -> Any:
        return array.detach().clone()

    def on_host(self, numbers: object, dtype: str) -> Any:
        return self.torch.tensor(numbers, dtype=getattr(self.torch, dtype), device="cpu")

    def arange(self, count: int, like: Any) -> Any:
        return self.torch.arange(count, device=like.device)

    def device(self, array: Any) -> Any:
        return None if array.is_cpu else array.device

    def cuda_index(self, array: Any) -> int | None:
        return array.get_device() if array.is_cuda and self.has_cuda else None

    def to_numpy(self, array: Any) -> Any:
        return array.numpy(force=True)

    def from_numpy(self, array: Any, device: Any) -> Any:
        tensor = self.torch.from_numpy(array)
        return tensor if device is None else tensor.to(device)

    def current_stream(self, index: int) -> tuple[int, object]:
        if self.raw_stream is None:
            return self.torch.cuda.current_stream(index).cuda_stream, None
        return self.raw_stream(index), None

    def is_capturing(self, stream: object) -> bool:
        return bool(self.torch.cuda.is_current_stream_capturing())

    def to_dlpack(self, array: Any) -> object:
        return self.export(array)

    def from_dlpack(self, capsule: object) -> Any:
        return self.adopt(capsule)


class CuPy(NumPy):
    def __init__(self) -> None:
        self.module = self.cupy = sys.modules["cupy"]
        expect_version("CuPy", self.cupy.__version__, LEAST_CUPY)

    def wrap(self, value: Any) -> Any:
        return value

    def cast(self, array: Any, dtype: str) -> Any:
        if array.dtype == dtype and min(array.strides, default=0) >= 0:
            return array
        with array.device:
            return array.astype(dtype, order="C")

    def copy(self, array: Any) -> Any:
        with array.device:
            return array.copy()

    def on_device_of(self, array: Any) -> Any:
        return array.device

    def arange(self, count: int, like: Any) -> Any:
        with like.device:
            return self.cupy.arange(count, dtype="int64")

    def device(self, array: Any) -> Any:
        return array.device.id

    def cuda_index(self, array: Any) -> int | None:
        return None if self.cupy.cuda.runtime.is_hip else array.device.id

    def to_numpy(self, array: Any) -> Any:
        return array.get()

    def from_numpy(self, array: Any, device: Any) -> Any:
        with self.cupy.cuda.Device(device):
            return self.cupy.asarray(array)

    def current_stream(self, index: int) -> tuple[int, object]:
        stream = self.cupy.cuda.get_current_stream(index)
        return stream.ptr, stream

    def is_capturing(self, stream: Any) -> bool:
        return bool(stream.is_capturing())

    def to_dlpack(self, array: Any) -> object:
        return array.__dlpack__(stream=-1)

    def from_dlpack(self, capsule: object) -> Any:
        return self.cupy.from_dlpack(capsule)


_by_type: dict[type, NumPy] = {}


def library_of(array: object) -> NumPy:
    return _by_type.get(type(array)) or _by_type.setdefault(type(array), _recognize(array))


def expect_version(library: str, version: str, least: tuple[int, int]) -> None:
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < least:
        needed = f"pointmill needs {least[0]}.{least[1]} or later"
        raise RuntimeError(f"{library} is version {version}, but {needed}")


def is_array(value: object) -> bool:
    return hasattr(value, "shape")


def on_host(value: object) -> Any:
    library = library_of(value)
    array = library.to_numpy(library.wrap(value))
    # NumPy takes an empty list for floats, which cannot index.
    return array.astype(np.intp) if isinstance(value, list) and not value else array


def _recognize(array: object) -> NumPy:
    for name, base, library in (
        ("torch", "Tensor", PyTorch),
        ("cupy", "ndarray", CuPy),
        ("numpy.ma", "MaskedArray", MaskedNumPy),
    ):
        if isinstance(array, getattr(sys.modules.get(name), base, ())):
            return library()
    return NumPy()
