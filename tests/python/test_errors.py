import re

import numpy as np
import pytest
from support import along_x

import pointmill
from pointmill import invert_neighbors, marching_cubes, project, rasterize, sample, voxelize

P, V = along_x(0.5, 1.5), np.zeros((2, 2, 2))

BAD_VALUES = {
    "cell_size[0] is 0.0, but": lambda: voxelize(P, 0),
    "cell_size is [1.0, 1.0], but": lambda: voxelize(P, (1, 1)),
    "the shape of points is [3], but": lambda: voxelize(P[0], 1),
    "max_voxels is -1, but": lambda: voxelize(P, 1, max_voxels=-1),
    'order is "last", but it must be one of "key"': lambda: voxelize(P, 1, order="last"),
    "batch_splits[1] is 5, but": lambda: sample(P, 1, batch_splits=[0, 5]),
    "seed is -1, but": lambda: sample(P, 1, "random", seed=-1),
    "backend is 'gpu', but": lambda: sample(P, 1, backend="gpu"),
    "backend is 'cuda:x', but": lambda: sample(P, 1, backend="cuda:x"),
    "2147483648 points are more": lambda: sample(np.broadcast_to(P[0], (2**31, 3)), 1),
    "indices[1] is 4, but": lambda: invert_neighbors([0, 4], [0, 2], 4),
    "row_splits[1] is 4294967298, but": lambda: invert_neighbors([0, 1], [0, 2**32 + 2], 2),
    "k is 0, but": lambda: rasterize(P, 0.1, (4, 4), 0),
    "radius[1] is -1.0, but": lambda: rasterize(P, [1, -1], (4, 4)),
    "image width is -4, but": lambda: rasterize(P, 0.1, (4, -4)),
    "the fullest bin needs 2": lambda: pointmill.bin_points(P, 9, (4, 4), 4, max_points_per_bin=1),
    "intrinsics is": lambda: project(P, np.ones((3, 3)), (4, 4)),
    "pose is": lambda: project(P, np.eye(3), (4, 4), np.ones((4, 4))),
    "level is NaN, but": lambda: marching_cubes(V, np.nan),
    "the shape of weights is [2, 2], but": lambda: marching_cubes(V, weights=V[0]),
}

BAD_TYPES = {
    "either cell_size, or cell_counts with a range": lambda: voxelize(P),
    "cell_size is 'big', but": lambda: voxelize(P, "big"),
    "range is [0, 0, 0, 4, 4, 4], but it must be a pair": lambda: voxelize(
        P, 1, range=[0] * 3 + [4] * 3
    ),
    "points has dtype complex64, but": lambda: sample(P.astype("c8"), 1),
    "points has dtype object, but": lambda: sample(None, 1),
    "batch_splits is [0.0, 2.0], but": lambda: sample(P, 1, batch_splits=[0.0, 2.0]),
    "indices has dtype float64, but": lambda: invert_neighbors([0.5], [0, 1], 1),
    "attributes has dtype object, but": lambda: invert_neighbors([0], [0, 1], 1, [None]),
    "attributes has dtype complex128, but": lambda: invert_neighbors([0], [0, 1], 1, [1j]),
    "image_size is 4, but": lambda: rasterize(P, 0.1, 4),
    "voxels is a Samples, but it must be Voxels": lambda: pointmill.reduce(P, sample(P, 1)),
}


@pytest.mark.parametrize("message", [*BAD_VALUES, *BAD_TYPES])
def test_bad_input_is_named(message):
    with pytest.raises(
        ValueError if message in BAD_VALUES else TypeError, match=re.escape(message)
    ):
        (BAD_VALUES | BAD_TYPES)[message]()


def test_bad_contents_leave_the_engine_usable(convert):
    with pytest.raises(ValueError, match=re.escape("indices[0, 1] is 1000000000, but")):
        invert_neighbors(convert(np.array([[0, 10**9]])), None, 2)
    assert sample(convert(P), 1).indices.tolist() == [0, 1]


def test_a_result_that_cannot_fit_is_a_memory_error():
    with pytest.raises(MemoryError, match="more bytes were needed"):
        rasterize(P, 0.1, (16_384, 16_384), 256, batch_splits=[0] * 4096 + [2])


def test_a_copy_that_cannot_fit_is_a_memory_error_and_writes_nothing(tmp_path):
    points = np.broadcast_to(np.zeros(3, np.float32), (2**44, 3))
    with pytest.raises(MemoryError, match=f"{12 * 2**44} more bytes were needed"):
        pointmill.write_points(tmp_path / "vast.ply", points)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["cpu", "cuda", "opencl"])
def test_a_missing_device_is_a_plain_error(name):
    with pytest.raises(RuntimeError, match=f"(?i){name}"):
        sample(P, 1, backend=f"{name}:99")


def test_every_listed_device_can_be_named(backend):
    listed = pointmill.devices(backend)
    assert set(listed) <= set(pointmill.devices())
    assert sample(P, 1, backend=listed[0].backend).indices.tolist() == [0, 1]
