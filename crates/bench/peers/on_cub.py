"""The plain rivals: the short programs on CUB in `plain/`, compiled for this machine's GPU.

They validate nothing, and their results and scratch memory are allocated off the clock.
"""

import ctypes
import os
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from contest import Peer
from ours import Exported, output_of

SOURCES = Path(__file__).resolve().parent / "plain"
SCRATCH_BYTES_AN_ITEM = 40
SPARE_SCRATCH_BYTES = 2**24


@cache
def compiled(operation: str) -> ctypes.CDLL:
    nvcc = os.environ.get("NVCC", "nvcc")
    flags = ["-O3", "-std=c++17", "-arch=native", "-shared", "-Xcompiler=-fPIC"]
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder) / f"{operation}.so"
        output_of(nvcc, *flags, SOURCES / f"{operation}.cu", "-o", library)
        return ctypes.CDLL(str(library))


def bound(operation: str, items: int, *arguments: Any) -> Callable[[], None]:
    """One call of the rival on `arguments`, which are tensors and whole numbers."""
    import torch

    size = SCRATCH_BYTES_AN_ITEM * items + SPARE_SCRATCH_BYTES
    scratch = torch.empty(size, dtype=torch.uint8, device="cuda")
    tensors_and_numbers: list[Any] = [scratch, ctypes.c_size_t(size), *arguments]
    converted = [
        ctypes.c_void_p(each.data_ptr()) if torch.is_tensor(each) else each
        for each in tensors_and_numbers
    ]
    function = getattr(compiled(operation), operation)

    # The default argument keeps the memory behind the pointers alive.
    def call(_owners: object = tensors_and_numbers) -> None:
        if status := function(*converted):
            raise RuntimeError(f"the plain {operation} failed with CUDA error {status}")

    return call


def version_of(operation: str) -> str:
    number = compiled(operation).cub_version()
    return f"CUB {number // 100_000}.{number // 100 % 1000}.{number % 100}"


def voxelize(workload: Exported) -> Peer:
    import torch

    points = torch.from_numpy(workload.inputs["points"]).cuda()
    count, side = len(points), workload.task["cells"]
    coords = points.new_empty([count, 3], dtype=torch.int32)
    indices = points.new_empty([count], dtype=torch.int32)
    splits = points.new_empty([count + 1], dtype=torch.int64)
    voxels = torch.zeros(1, dtype=torch.int32).pin_memory()
    run = bound("voxelize", count, points, count, side, coords, indices, splits, voxels)

    def check(_: None) -> None:
        found = int(voxels)
        lists = {"point_indices": indices, "row_splits": splits[: found + 1]}
        workload.expect_tensors({"coords": coords[:found], **lists})

    return Peer("plain CUB sort + run lengths", version_of("voxelize"), run, check, is_plain=True)


def invert(workload: Exported, gathers: bool = False) -> Peer:
    import torch

    names = "indices", "row_splits", "attributes"
    lists = [torch.from_numpy(workload.inputs[name]).cuda() for name in names]
    inverted = [torch.empty_like(array) for array in lists]
    count, rows = len(lists[0]), workload.task["rows"]
    run = bound("invert", count, *lists, count, rows, int(gathers), *inverted)

    def check(_: None) -> None:
        workload.expect_tensors(dict(zip(names, inverted, strict=True)))

    name = "plain CUB sort + gather" if gathers else "plain CUB sort"
    return Peer(name, version_of("invert"), run, check, is_plain=True)


def invert_by_gathering(workload: Exported) -> Peer:
    return invert(workload, gathers=True)
