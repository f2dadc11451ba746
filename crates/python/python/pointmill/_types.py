"""The types that the signatures share."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeAlias, TypeVar

from numpy.typing import NDArray

if TYPE_CHECKING:
    from torch import Tensor


class AnyArray(Protocol):
    """An array of NumPy, PyTorch or CuPy."""

    def tolist(self) -> Any: ...


Array = TypeVar("Array")
# Results are the kind of array that went in, but not of its dtype.
Kind = TypeVar("Kind", Any, NDArray[Any], "Tensor")

PerAxis: TypeAlias = float | Sequence[float] | AnyArray
Counts: TypeAlias = int | Sequence[int] | AnyArray
Range: TypeAlias = Sequence[PerAxis] | AnyArray
Splits: TypeAlias = Sequence[int] | AnyArray
Matrix: TypeAlias = Sequence[Sequence[float]] | AnyArray
Matrices: TypeAlias = Matrix | Sequence[Matrix]

Order: TypeAlias = Literal["key", "first-seen"]
AxisOrder: TypeAlias = Literal["xyz", "zyx"]
Reduction: TypeAlias = Literal["mean", "sum", "min", "max", "first", "mode"]
Rule: TypeAlias = Literal["center", "corner", "first", "lowest", "highest", "random"]
Blend: TypeAlias = Literal["alpha", "over", "normalized", "nearest"]
Footprint: TypeAlias = Literal["disc", "pixel"]
Inside: TypeAlias = Literal["below", "above"]
