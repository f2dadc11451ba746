"""How the arrays of one call reach an engine, and how its results come back."""

from typing import Any

from pointmill._elements import Elements
from pointmill._engines import capturing_engine, named_engine, stream_engine
from pointmill._libraries import NumPy, PyTorch, library_of


class Route:
    """Decided by a call's first array and its ``backend``."""

    __slots__ = ("cuda_index", "device", "engine", "is_captured", "library", "stream")

    def __init__(self, first: object, backend: str | None, *, never_waits: bool = False) -> None:
        # Whether a CUDA graph is recording the call.
        self.is_captured = False
        self.library = library = library_of(first)
        # Set if the arrays stay on that device; otherwise they pass through host memory.
        self.cuda_index = index = library.cuda_index(first)
        if index is not None and (backend is None or backend in ("auto", "cuda", f"cuda:{index}")):
            self.device = None
            self.stream, owner = library.current_stream(index)
            # No graph records the default stream.
            if self.stream and library.is_capturing(owner):
                if not (never_waits and isinstance(library, PyTorch)):
                    raise RuntimeError(
                        "a CUDA graph is being captured, but it can hold only the forward passes "
                        "of voxelize_padded, rasterize and composite, on PyTorch's tensors"
                    )
                self.is_captured, self.engine = True, capturing_engine(index, self.stream)
            else:
                self.engine = stream_engine(index, self.stream)
        else:
            self.cuda_index = None
            self.device = library.device(first)
            self.engine = named_engine("cpu" if backend is None else backend)

    def expect_own_stream(self, name: str) -> None:
        index = self.cuda_index
        if index is not None and self.library.current_stream(index)[0] != self.stream:
            raise ValueError(f"{name} was made on another CUDA stream, but it must be used on that")

    def reaches(self, library: NumPy, array: Any) -> bool:
        """Whether the engine reads ``array`` on its CUDA device."""
        index = library.cuda_index(array)
        return (
            index is not None and index == self.cuda_index and type(library) is type(self.library)
        )

    def take(self, name: str, value: object, elements: Elements) -> object:
        """``value`` in the form that the engine takes."""
        library = library_of(value)
        array = elements.convert(name, library, library.wrap(value))
        if self.reaches(library, array):
            return array, library.to_dlpack(array)
        # An array of another device or library follows another stream, so it is copied.
        return library.to_numpy(array)

    def take_any(self, name: str, value: object, elements: Elements) -> object:
        """As ``take``, for an argument that may be ``None``."""
        return None if value is None else self.take(name, value, elements)

    def room(self, *layouts: tuple[str, tuple[int, ...]]) -> tuple[list[Any], tuple[object, ...]]:
        """Tensors of these dtypes and shapes in a graph's memory, and their form for the engine."""
        torch, device = self.library.module, f"cuda:{self.cuda_index}"
        tensors = [
            torch.empty(shape, dtype=getattr(torch, dtype), device=device)
            for dtype, shape in layouts
        ]
        return tensors, tuple((tensor, self.library.to_dlpack(tensor)) for tensor in tensors)

    def give(self, arrays: list[Any]) -> list[Any]:
        """The engine's results as arrays of the caller's kind."""
        if self.cuda_index is not None:
            adopt = self.library.from_dlpack
            return [None if array is None else adopt(array) for array in arrays]
        copy = self.library.from_numpy
        return [None if array is None else copy(array, self.device) for array in arrays]
