"""What autograd and tracing need of the functions that take any kind of array."""

from typing import Any

from pointmill._libraries import PyTorch, library_of


def detached(array: Any) -> Any:
    """For the originals that pass no gradient on."""
    return array.detach() if isinstance(library_of(array), PyTorch) else array


def converted(array: Any, dtype: str) -> Any:
    """``array`` as ``dtype``, in a way that a trace records."""
    library = library_of(array)
    if isinstance(library, PyTorch):
        return array.to(getattr(library.module, dtype))
    return library.cast(array, dtype)
