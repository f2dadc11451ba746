"""Time the `voxelize-sweep` workload as PyTorch and CuPy users call it, on a CUDA GPU."""

import argparse
import json
import statistics
import time
from collections.abc import Callable
from functools import partial

import cupy
import numpy as np
import torch

import pointmill
from pointmill.compat import PointToVoxel

SIZE, LOW, HIGH = (0.05, 0.05, 0.1), (0.0, -40.0, -3.0), (70.4, 40.0, 1.0)


def median_ms(call: Callable[[], object], wait: Callable[[], object]) -> float:
    """From the call until the device is idle, with the engine warm."""
    times = []
    for _ in range(1100):
        start = time.perf_counter()
        result = call()
        wait()
        times.append(time.perf_counter() - start)
        del result
    return round(1000 * statistics.median(times[100:]), 4)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sweep", help="a KITTI .bin file")
    sweep = np.fromfile(parser.parse_args().sweep, np.float32).reshape(-1, 4)
    voxelize = partial(
        pointmill.voxelize_padded,
        cell_size=SIZE,
        range=(LOW, HIGH),
        max_points_per_voxel=5,
        max_voxels=40_000,
        order="first-seen",
    )
    as_spconv = PointToVoxel(SIZE, LOW + HIGH, 4, 40_000, 5).generate_voxel_with_id
    tensor, array = torch.from_numpy(sweep).cuda(), cupy.asarray(sweep)
    if not np.array_equal(voxelize(tensor).voxels.cpu(), voxelize(sweep).voxels):
        raise SystemExit("the GPU and the CPU disagree")
    wait = torch.cuda.current_stream().synchronize
    figures = {
        "device": torch.cuda.get_device_name(),
        "torch_ms": median_ms(partial(voxelize, tensor), wait),
        "torch_compat_ms": median_ms(partial(as_spconv, tensor), wait),
        "cupy_ms": median_ms(partial(voxelize, array), cupy.cuda.get_current_stream().synchronize),
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
