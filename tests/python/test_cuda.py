"""What only CUDA arrays promise: streams, contexts, and no copies."""

import ctypes
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from support import along_x, assert_same, cloud, every_call

import pointmill

pytestmark = pytest.mark.gpu

SLOW_CYCLES = 200_000_000


def on_gpu(array):
    return torch.tensor(array, device="cuda")


def test_torch_input_written_on_a_side_stream_just_before_the_call():
    with torch.cuda.stream(torch.cuda.Stream()):
        points = on_gpu(along_x(0.5))
        for x in (1, 2, 3):
            torch.cuda._sleep(SLOW_CYCLES)
            points[:, 0].fill_(x + 0.5)
            assert pointmill.voxelize(points, 1).coords.tolist() == [[x, 0, 0]]


def test_cupy_input_written_on_a_side_stream_just_before_the_call():
    import cupy

    spin = cupy.ElementwiseKernel(
        "float32 value, int64 cycles",
        "float32 x",
        "for (long long start = clock64(); clock64() - start < cycles;) {} x = value;",
    )
    with cupy.cuda.Stream(non_blocking=True):
        points = cupy.asarray(along_x(0.5))
        for x in (1, 2, 3):
            spin(np.float32(x + 0.5), SLOW_CYCLES, points[:, 0])
            assert pointmill.voxelize(points, 1).coords.tolist() == [[x, 0, 0]]


def test_results_are_ordered_on_the_callers_stream_without_a_wait():
    camera = np.eye(3), (8, 8)
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        points = on_gpu(cloud(100_000))
        pointmill.project(points.mul_(1), *camera).clone()
        torch.cuda._sleep(5 * SLOW_CYCLES)
        projected = pointmill.project(points.mul_(2), *camera).clone()
        assert not stream.query()
        assert_same(projected, pointmill.project(2 * cloud(100_000), *camera))


def test_fragments_are_blended_on_the_current_stream():
    points = on_gpu(np.float32([[0, 0, 1]]))
    fragments, side = pointmill.rasterize(points, 0.1, (1, 1)), torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for x in (1, 2, 3):
            torch.cuda._sleep(SLOW_CYCLES)
            assert pointmill.composite(fragments, points.fill_(x)).flatten().tolist() == [x] * 3


def test_lists_are_reduced_on_the_current_stream():
    points = on_gpu(along_x(0.5, 1.5))
    voxels, side = pointmill.voxelize(points, 1), torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for x in (1, 2, 3):
            torch.cuda._sleep(SLOW_CYCLES)
            assert pointmill.reduce(points.fill_(x), voxels).tolist() == [[x] * 3] * 2


def test_an_index_is_searched_on_its_own_stream_only():
    with torch.cuda.stream(torch.cuda.Stream()):
        index, queries = pointmill.NeighborIndex(on_gpu(along_x(0, 1, 2))), on_gpu(along_x(0))
        for x in (1, 2, 0):
            torch.cuda._sleep(SLOW_CYCLES)
            queries[:, 0].fill_(x)
            assert index.knn(1, queries).indices.tolist() == [[x]]
    with pytest.raises(ValueError, match="the index was made on another CUDA stream"):
        index.knn(1)


def test_an_index_outlives_the_engines_that_are_remembered():
    import cupy

    index = pointmill.NeighborIndex(cupy.asarray(cloud()))
    for _ in range(40):
        with cupy.cuda.Stream(non_blocking=True):
            pointmill.knn(cupy.asarray(along_x(0.5)), 1)
    assert_same(index.knn(4), pointmill.knn(cloud(), 4))


def test_a_search_and_its_reduction_copy_nothing_in_or_out():
    points = on_gpu(cloud(200_000))[::2, 1:]
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    nearest = pointmill.knn(points, 8, points[::3])
    means = pointmill.spread(pointmill.reduce(points, nearest), [0, -1])
    assert torch.cuda.max_memory_allocated() == before
    assert means.is_cuda


def test_nothing_is_copied_in_or_out():
    points = on_gpu(cloud(1_000_000))[::2, 1:]
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    padded = pointmill.voxelize_padded(points, 0.02, max_points_per_voxel=4)
    assert torch.cuda.max_memory_allocated() == before
    assert padded.voxels.is_cuda


def test_results_outlive_their_cupy_streams():
    import cupy

    results = []
    for x in range(40):
        with cupy.cuda.Stream(non_blocking=True) as stream:
            results.append(pointmill.voxelize(cupy.asarray(along_x(x + 0.5, np.nan)), 1))
            stream.synchronize()
    assert [int(voxels.coords[0, 0]) for voxels in results] == list(range(40))
    assert all(voxels.dropped.non_finite == 1 for voxels in results)


def test_cupy_arrays_with_negative_strides():
    import cupy

    def backwards(array):
        return cupy.asarray(array[::-1].copy())[::-1]

    assert_same(every_call(backwards), every_call())


def test_broadcast_tensors_and_inference_mode():
    with torch.inference_mode():
        assert_same(every_call(on_gpu), every_call())
    assert (
        pointmill.sample(on_gpu(along_x(0.5)).expand(999, 3), 1, counts=True).counts.item() == 999
    )


def test_the_callers_context_is_left_as_it_was():
    driver = ctypes.CDLL("libcuda.so.1")

    def current():
        context = ctypes.c_void_p()
        assert driver.cuCtxGetCurrent(ctypes.byref(context)) == 0
        return context.value

    def work_without_a_context():
        assert driver.cuCtxSetCurrent(None) == 0
        assert_same(every_call(backend="cuda"), every_call())
        pointmill.release_memory()
        return current()

    on_gpu(along_x(0.5))
    primary = current()
    every_call(on_gpu)
    assert current() == primary is not None
    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(work_without_a_context).result() is None


def test_cuda_that_pytorch_started_is_refused_in_a_child():
    script = (
        "import os, torch, pointmill\n"
        "torch.zeros(1, device='cuda')\n"
        "os.wait() if os.fork() else pointmill.sample([[0.5]], 1, backend='cuda')\n"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert "cuda cannot be used after a fork" in run.stderr
