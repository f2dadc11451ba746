"""A batch as splits, as a cloud number for each point, or as [B, N, F]."""

import re
from functools import partial

import numpy as np
import pytest
from support import along_x, assert_same, cloud, host

import pointmill

CALLS = {
    "voxelize": partial(pointmill.voxelize, cell_size=0.5, point_to_voxel=True),
    "voxelize_padded": partial(pointmill.voxelize_padded, cell_size=0.5, max_points_per_voxel=2),
    "sample": partial(pointmill.sample, cell_size=0.5, coords=True),
    "knn": partial(pointmill.knn, k=3),
    "radius_neighbors": partial(pointmill.radius_neighbors, radius=0.5),
    "sample_farthest": partial(pointmill.sample_farthest, count=4),
    "rasterize": partial(pointmill.rasterize, radius=0.3, image_size=(5, 6), k=2),
    "bin_points": partial(pointmill.bin_points, radius=0.3, image_size=(5, 6), bin_size=2),
    "NeighborIndex": lambda points, **batch: pointmill.NeighborIndex(points, **batch).knn(2),
}


def numbers(splits):
    return np.repeat(np.arange(len(splits) - 1), np.diff(splits))


@pytest.mark.parametrize("name", CALLS)
def test_each_form_of_a_batch_gives_what_splits_give(convert, name):
    call, points, uneven = CALLS[name], cloud(60), [0, 0, 25, 25, 60]
    expected = call(points, batch_splits=uneven)
    for batch in convert(numbers(uneven).astype(np.int32)), numbers(uneven).tolist():
        assert_same(call(convert(points), batch=batch), expected)
    stacked = call(convert(points.reshape(3, 20, 4)))
    assert_same(stacked, call(points, batch_splits=[0, 20, 40, 60]))
    assert_same(call(convert(points[:0]), batch=[]), call(points[:0]))


def test_queries_take_each_form_and_their_last_clouds_may_be_empty(convert):
    points, queries = cloud(60), cloud(6, seed=1)
    for own, theirs in ([0, 30, 60, 60], [0, 2, 4, 6]), ([0, 20, 40, 60], [0, 6, 6, 6]):
        expected = pointmill.knn(points, 2, queries, batch_splits=own, query_splits=theirs)
        vectors = {"batch": convert(numbers(own)), "query_batch": convert(numbers(theirs))}
        assert_same(pointmill.knn(convert(points), 2, queries, **vectors), expected)
    index = pointmill.NeighborIndex(convert(points.reshape(3, 20, 4)))
    assert_same(index.knn(2, queries, query_batch=[0] * 6), expected)
    expected = index.radius_neighbors(1, queries, query_splits=[0, 2, 4, 6])
    assert_same(index.radius_neighbors(1, convert(queries.reshape(3, 2, 4))), expected)


@pytest.mark.parametrize("name", ["voxelize", "voxelize_padded", "sample"])
def test_coords_begin_with_the_cloud_on_request(convert, name):
    points = convert(along_x(0.1, 0.2, 1.1, 2.1, np.nan))
    coords = CALLS[name](points, batch=[0, 0, 2, 2, 3], batch_column=True).coords
    assert_same(coords, np.int32([[0, 0, 1, 1], [2, 2, 1, 1], [2, 4, 1, 1]]))
    assert host(CALLS[name](points[:0], batch_column=True).coords).shape == (0, 4)


@pytest.mark.parametrize(
    ("batch", "message"),
    [
        ([0, 2, 1], "batch[2] is 1, but it must not be less than the number before it, 2"),
        ([-1, 0, 0], "batch[0] is -1, but"),
        ([0, 0, 2**40], "batch[2] is 1099511627776, but"),
        ([0, 1], "the shape of batch is [2], but it must be [3]"),
    ],
)
def test_a_bad_batch_vector_is_named(convert, batch, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        pointmill.voxelize(along_x(0, 1, 2), 1, batch=convert(np.array(batch)))


def test_a_batch_is_given_in_one_way():
    points = along_x(0, 1)
    with pytest.raises(TypeError, match="batch_splits and batch are both given"):
        pointmill.voxelize(points, 1, batch=[0, 0], batch_splits=[0, 2])
    with pytest.raises(TypeError, match="batch is given, but points is a batch already"):
        pointmill.voxelize(points[None], 1, batch=[0, 0])
    with pytest.raises(TypeError, match="batch has dtype float64"):
        pointmill.voxelize(points, 1, batch=[0.0, 1.0])
    with pytest.raises(ValueError, match="query_batch is given, but there are no queries"):
        pointmill.knn(points, 1, query_batch=[0, 0])
