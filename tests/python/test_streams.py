"""Programs that use many CUDA streams, and destroy them."""

import ctypes
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from support import along_x, assert_same, cloud

import pointmill

MOCK = Path(__file__).parents[1] / "mocks" / "libcuda.c"

WITH_MOCK = """
import ctypes
import numpy as np
from pointmill import _engines, _native

driver = ctypes.CDLL("libcuda.so.1")

def new_stream():
    stream = ctypes.c_void_p()
    driver.cuStreamCreate(ctypes.byref(stream), 1)
    return stream

def waits():
    return ctypes.c_uint64.in_dll(driver, "mock_waits").value

def engine(stream):
    return _engines.stream_engine(0, stream.value)

def draw(stream):
    scene = np.zeros((9, 3), "f4"), 0.1, (2, 2), None, 0, 1
    return _native.rasterize(engine(stream), *scene, 1, "disc", None)
"""


@pytest.fixture(scope="module")
def with_mock(tmp_path_factory):
    """Runs a script on a mock driver, which aborts if a destroyed stream is used."""
    folder = tmp_path_factory.mktemp("driver")
    subprocess.run(["cc", "-shared", "-fPIC", MOCK, "-o", folder / "libcuda.so.1"], check=True)
    variables = {**os.environ, "LD_LIBRARY_PATH": str(folder)}
    return lambda script: subprocess.run(
        [sys.executable, "-c", WITH_MOCK + script], env=variables, check=True
    )


@pytest.mark.skipif(sys.platform != "linux", reason="the mock driver is for Linux")
def test_many_streams_keep_their_engines_but_not_without_bound(with_mock):
    with_mock("""
streams = [new_stream() for _ in range(600)]
first = [engine(stream) for stream in streams[:129]]
assert all(engine(stream) is known for stream, known in zip(streams, first))
kept = draw(streams[0])
assert first[0].pooled() > 0
for stream in streams:
    engine(stream)
assert len(_engines._on_streams) == 256
assert first[0].pooled() == 0

_engines._SMALL_POOLS = 1
for stream in streams[:40]:
    draw(stream)
assert len(_engines._on_streams) == 32
""")


@pytest.mark.skipif(sys.platform != "linux", reason="the mock driver is for Linux")
def test_a_destroyed_stream_is_left_alone_and_its_successor_waits_for_it(with_mock):
    with_mock("""
stream = new_stream()
_, record = draw(stream)
before = waits()
draw(stream)
usual = waits() - before
driver.cuStreamDestroy_v2(stream)
before = waits()
assert record.dropped() == [0] * 8
assert waits() > before, "the counts were on the device"
assert new_stream().value == stream.value
for extra in (1, 0):
    before = waits()
    draw(stream)
    assert waits() - before == usual + extra
""")


@pytest.mark.gpu
def test_external_streams_that_are_destroyed_while_they_work():
    driver, results = ctypes.CDLL("libcuda.so.1"), []
    clouds = [torch.tensor(cloud(seed=seed), device="cuda") for seed in range(40)]
    torch.cuda.synchronize()
    for number, points in enumerate(clouds):
        stream = ctypes.c_void_p()
        assert driver.cuStreamCreate(ctypes.byref(stream), 1) == 0
        with torch.cuda.stream(torch.cuda.ExternalStream(stream.value)):
            torch.cuda._sleep(20_000_000 * (number % 2))
            results.append(pointmill.rasterize(points, 0.1, (16, 16), 4, batch_splits=[0, 9, 2000]))
        assert driver.cuStreamDestroy_v2(stream) == 0
    counts = [fragments.dropped for fragments in results]
    torch.cuda.synchronize()
    for seed, fragments in enumerate(results):
        expected = pointmill.rasterize(
            cloud(seed=seed), 0.1, (16, 16), 4, batch_splits=[0, 9, 2000]
        )
        assert counts[seed] == expected.dropped
        assert_same(fragments, expected)


@pytest.mark.gpu
def test_every_stream_of_every_priority():
    for x in range(140):
        with torch.cuda.stream(torch.cuda.Stream(priority=-(x % 2))):
            points = torch.tensor(along_x(x + 0.5, np.nan), device="cuda")
            voxels = pointmill.voxelize(points, 1)
            assert (voxels.coords.tolist(), voxels.dropped.non_finite) == (
                [[x, 0, 0]],
                1,
            )
