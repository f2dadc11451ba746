"""Kinds of array, layouts, dtypes, and how long results last."""

import gc
import pickle
import tracemalloc

import numpy as np
import pytest
from support import arrays_of, assert_same, cloud, every_call, host

import pointmill
from pointmill import _engines


@pytest.mark.parametrize("size", [0, 1, 2000])
@pytest.mark.parametrize("choice", [None, "cpu"])
def test_results_are_of_the_kind_and_device_that_went_in(convert, choice, size):
    results, like = every_call(convert, choice, size), convert(np.zeros(1))
    assert_same(results, every_call(size=size))
    for array in arrays_of(results):
        assert type(array) is type(like)
        assert getattr(array, "device", None) == getattr(like, "device", None)


def stepped(array):
    return np.repeat(array, 3, axis=-1)[..., 1::3]


def backwards(array):
    return np.flip(np.flip(array).copy())


def big_endian(array):
    return array.astype(array.dtype.newbyteorder(">"))


def in_packed_records(array):
    records = np.zeros(array.shape, [("flag", "u1"), ("value", array.dtype)])
    records["value"] = array
    return records["value"]


def read_only(array):
    return np.broadcast_to(array, array.shape)


@pytest.mark.parametrize("size", [0, 1, 2000])
@pytest.mark.parametrize(
    "layout", [np.asfortranarray, stepped, backwards, big_endian, in_packed_records, read_only]
)
def test_no_layout_changes_a_result(backend, layout, size):
    results = arrays_of(every_call(layout, backend, size))
    native = [array.astype(array.dtype.newbyteorder("=")) for array in results]
    assert_same(native, every_call(size=size))


def test_views_of_each_kind_of_array(convert):
    def offset_with_gaps(array):
        return convert(np.repeat(array, 3, axis=-1))[..., 1::3]

    def transposed(array):
        return convert(np.ascontiguousarray(array.swapaxes(0, -1))).swapaxes(0, -1)

    for layout in (offset_with_gaps, transposed):
        assert_same(every_call(layout), every_call())


@pytest.mark.parametrize("dtype", ["u1", "i1", ">i2", "u2", "i4", ">u4", "i8", "u8", "f2", "f8"])
def test_any_real_volume_and_cloud(dtype):
    volume = np.random.default_rng(0).integers(0, 100, (6, 7, 8))
    expected = pointmill.marching_cubes(volume.astype(np.float32), 49.5)
    assert_same(pointmill.marching_cubes(volume.astype(dtype), 49.5), expected)
    points = volume.reshape(-1, 3)
    assert_same(pointmill.sample(points.astype(dtype), 16), pointmill.sample(points * 1.0, 16))


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "f2"])
def test_narrow_volumes_of_each_kind_of_array(convert, dtype):
    volume = np.random.default_rng(0).integers(0, 100, (6, 7, 8, 2)).astype(dtype)
    for part in volume, volume[..., 0]:
        expected = pointmill.marching_cubes(part.astype(np.float32), 49.5)
        assert_same(pointmill.marching_cubes(convert(part), 49.5), expected)


def test_a_narrow_volume_is_not_copied():
    volume = np.zeros((100, 100, 100), np.int16)
    volume[50, 50, 50] = 2
    tracemalloc.start()
    mesh = pointmill.marching_cubes(volume, 1)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(mesh.faces) == 8
    assert peak < volume.nbytes


def test_masked_and_bfloat16_volumes(convert):
    import torch

    volume = np.random.default_rng(0).integers(0, 100, (6, 7, 8)).astype(np.int16)
    expected = pointmill.marching_cubes(np.where(volume > 90, np.nan, volume), 49.5)
    assert_same(pointmill.marching_cubes(np.ma.masked_greater(volume, 90), 49.5), expected)
    # These are past the range of float16.
    large = torch.as_tensor(convert(volume)).bfloat16() * 2**20
    expected = pointmill.marching_cubes(host(large.float()), 2**25 + 1)
    assert_same(pointmill.marching_cubes(large, 2**25 + 1), expected)


def test_large_integer_coordinates_are_not_rounded():
    voxels = pointmill.voxelize(np.int32([[2**24], [2**24 + 1]]), 1)
    assert voxels.coords.tolist() == [[2**24], [2**24 + 1]]


@pytest.mark.parametrize("dtype", ["?", "u1", "f2", "i2", "f4", "c8", "f8"])
def test_attributes_keep_their_dtype(convert, dtype):
    attributes = np.array([0, 1, 2]).astype(dtype)
    lists = convert(np.int16([2, 0, 1])), convert(np.int32([0, 3]))
    inverted = pointmill.invert_neighbors(*lists, 3, convert(attributes))
    assert_same(inverted.attributes, attributes[[1, 2, 0]])


def test_bfloat16_and_tensors_in_a_graph():
    import torch

    points = torch.tensor(cloud(), requires_grad=True).bfloat16()
    expected = pointmill.sample(host(points.float()), 0.2)
    assert_same(pointmill.sample(points, torch.tensor([0.2] * 3, dtype=torch.float64)), expected)
    with pytest.warns(UserWarning, match="gives no gradients"):
        inverted = pointmill.invert_neighbors(torch.tensor([[1, 0]]), None, 2, points[:1, :2])
    assert torch.equal(inverted.attributes, points[0, [1, 0]])


def test_parameters_may_be_arrays(convert):
    size, low, high, splits = (convert(np.array(v)) for v in (0.5, [0, 0, 0], [1.0], [0, 9, 2000]))
    expected = pointmill.voxelize(cloud(), 0.5, range=(0, 1), batch_splits=[0, 9, 2000])
    assert_same(pointmill.voxelize(cloud(), size, range=(low, high), batch_splits=splits), expected)
    mesh = pointmill.marching_cubes(cloud(8).reshape(2, 4, 4), dtype=size.dtype, spacing=size)
    assert mesh.vertices.dtype == np.float64


def test_other_arguments_may_be_on_the_host(convert):
    points, radii = cloud(), np.linspace(0, 0.1, 2000)
    fragments, expected = (pointmill.rasterize(p, radii, (9, 9)) for p in (convert(points), points))
    assert_same(pointmill.composite(fragments, points), pointmill.composite(expected, points))
    assert_same(pointmill.rasterize(points, convert(radii), (9, 9)), expected)


def test_results_outlive_later_calls_and_their_engine(convert):
    arrays, expected = arrays_of(every_call(convert)), every_call()
    for size in (1999, 2001):
        every_call(convert, size=size)
    pointmill.release_memory()
    _engines.forget_engines()
    gc.collect()
    every_call(convert, size=1998)
    assert_same(arrays, expected)


def test_each_result_can_be_written_to_alone(convert):
    arrays = arrays_of(every_call(convert))
    for number, array in enumerate(arrays):
        array[...] = number
    assert all((host(array) == number).all() for number, array in enumerate(arrays))


def test_a_result_that_was_written_to_cannot_reach_a_kernel(convert):
    points = convert(cloud())
    for name, called in ("point_indices", "indices"), ("row_splits", "row_splits"):
        voxels = pointmill.voxelize(points, 0.5)
        getattr(voxels, name)[1] = 10**9
        with pytest.raises(ValueError, match=rf"{called}\[1\] is 1000000000, but"):
            pointmill.reduce(points, voxels)
    fragments = pointmill.rasterize(points, 0.1, (4, 4))
    fragments.indices[0, 0, 0] = 2000
    with pytest.raises(ValueError, match=r"indices\[0, 0, 0, 0\] is 2000, but"):
        pointmill.composite(fragments, points)


def test_results_can_be_pickled():
    results = every_call()
    copies = pickle.loads(pickle.dumps(results))
    assert_same(copies, results)
    assert copies[2].dropped == results[2].dropped != pointmill.Dropped()
    assert_same(pointmill.reduce(cloud(), copies[0]), results[1])
    assert_same(pointmill.composite(copies[7], cloud()), results[8])
