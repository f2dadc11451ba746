"""What the result classes share: they are plain values, with nothing hidden behind their arrays."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, TypeVar

from pointmill import _pytrees
from pointmill._libraries import is_array, library_of

if TYPE_CHECKING:
    import torch

Same = TypeVar("Same", bound="Value")


@dataclass(frozen=True)
class Dropped:
    """How many points, entries or cells a call left out, by cause.

    Attributes:
        non_finite: Points with a NaN or infinite coordinate.
        out_of_range: Points outside the grid's range.
        over_voxel_cap: Points in voxels that ``max_voxels`` cut.
        over_point_cap: Points in kept voxels that ``max_points_per_voxel`` cut.
        clipped: Points nearer than ``near`` or further than ``far``.
        padding: Neighbour entries equal to the padding value.
        non_finite_queries: Separate queries with a NaN or infinite coordinate.
        unobserved: Cells of a volume that gave no faces only because a corner is unobserved.
    """

    non_finite: int = 0
    out_of_range: int = 0
    over_voxel_cap: int = 0
    over_point_cap: int = 0
    clipped: int = 0
    padding: int = 0
    non_finite_queries: int = 0
    unobserved: int = 0

    @property
    def total(self) -> int:
        """The sum over all causes."""
        return sum(vars(self).values())


CAUSES = tuple(Dropped.__dataclass_fields__)
_pytrees.PICKLED.append(Dropped)


@dataclass(frozen=True, eq=False)
class Value:
    """Arrays that belong together. They pickle, copy and are a PyTorch pytree."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        _pytrees.NODES.append(cls)

    def to(self: Same, device: "torch.device | str | int", *, non_blocking: bool = False) -> Same:
        """The same values as PyTorch tensors on ``device``, whatever kind of array they are."""
        import torch

        place = torch.device(device)
        return self._map(lambda array: torch.as_tensor(array).to(place, non_blocking=non_blocking))

    def pin_memory(self: Same) -> Same:
        """The same values as pinned tensors, as ``DataLoader(pin_memory=True)`` asks for."""
        return self.to("cpu")._map(lambda tensor: tensor.pin_memory())

    def _arrays(self) -> dict[str, Any]:
        values = ((name, getattr(self, name)) for name in self.__dataclass_fields__)
        return {name: value for name, value in values if name[0] != "_" and is_array(value)}

    def _map(self: Same, change: Callable[[Any], Any]) -> Same:
        return replace(self, **{name: change(array) for name, array in self._arrays().items()})

    def _leaves(self) -> dict[str, Any]:
        """The children of its pytree node. The other public fields are constants of the tree."""
        return self._arrays()


@dataclass(frozen=True, eq=False)
class Result(Value):
    """A value that also says what its call left out."""

    # The counts themselves, an array of them, or what fetches them from the device. None is 0.
    _dropped: Any = field(default=None, repr=False, kw_only=True)

    @property
    def dropped(self) -> Dropped:
        """What the call left out. On a GPU, reading this waits for the call."""
        return Dropped(*counts_of(self._dropped))

    def _leaves(self) -> dict[str, Any]:
        # As a constant, the counts would make each result's tree unlike every other's.
        arrays, counts = self._arrays(), self._dropped
        if not is_array(counts):
            like = next(iter(arrays.values()), None)
            counts = library_of(like).on_host(counts_of(counts), "int64")
        return {**arrays, "_dropped": counts}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_dropped": self.dropped}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Version 0.1 had another name for the counts.
        renamed = {"_dropped" if name == "_origin" else name: each for name, each in state.items()}
        vars(self).update(renamed)


def counts_of(dropped: Any) -> list[int]:
    """A number for each of ``CAUSES``, from any form of ``Result._dropped``."""
    if dropped is None:
        return [0] * len(CAUSES)
    if isinstance(dropped, Dropped):
        return [getattr(dropped, cause) for cause in CAUSES]
    counts: list[int] = dropped.tolist() if is_array(dropped) else dropped.dropped()
    return counts


def expect(name: str, value: object, kind: type) -> None:
    if not isinstance(value, kind):
        raise TypeError(f"{name} is a {type(value).__name__}, but it must be {kind.__name__}")


def expect_row_for_each_point(features: Any, result: object) -> None:
    """Refuses the features of other points, if ``result`` knows how many it was made of."""
    points = getattr(result, "_points", None)
    if points not in (None, *features.shape[:1]):
        rule = f"it must be [{points}, F], one row for each point"
        raise ValueError(f"the shape of features is {list(features.shape)}, but {rule}")
