"""reduce over any lists, and spread."""

import copy
import pickle
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from brute_force import rows_of
from support import TORCH_DEVICES, along_x, assert_same, cloud

import pointmill
from pointmill import _native, reduce, spread

INTEGERS = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8"]


def commonest(column):
    values, counts = np.unique(column, return_counts=True)
    return values[counts.argmax()]


RULES = {
    "mean": np.mean,
    "sum": np.sum,
    "min": np.min,
    "max": np.max,
    "first": lambda column: column[0],
    "mode": commonest,
}


def by_rule(features, rows, reduction):
    reduced = np.zeros((len(rows), *features.shape[1:]), features.dtype)
    for number, row in enumerate(rows):
        if members := [index for index in row if index != -1]:
            reduced[number] = np.apply_along_axis(RULES[reduction], 0, features[members])
    return reduced


def every_kind_of_list(points, backend=None):
    """Lists of the rows of `points`, each with its rows as Python lists."""
    voxels = pointmill.voxelize(points, 0.7, max_points_per_voxel=4, backend=backend)
    nearest = pointmill.knn(points, 5, 1.5 * points[:30], radius=0.5, backend=backend)
    within = pointmill.radius_neighbors(points, 0.4, 1.5 * points[:30], backend=backend)
    readers = pointmill.invert_neighbors(nearest.indices, None, 70, padding=-1, backend=backend)
    ragged = nearest.indices.reshape(-1), [0, 0, 7, 7, 150]
    return [
        (voxels, rows_of(voxels.point_indices, voxels.row_splits)),
        (nearest, nearest.indices.tolist()),
        (within, rows_of(within.indices, within.row_splits)),
        (readers, rows_of(readers.indices, readers.row_splits)),
        ((nearest.indices, None), nearest.indices.tolist()),
        (ragged, rows_of(ragged[0], np.array(ragged[1]))),
    ]


def whole_numbers(*shape):
    """Their sums are exact in any order, and they tie."""
    return np.random.default_rng(0).integers(-3, 4, shape).astype(np.float64)


@pytest.mark.parametrize("reduction", RULES)
@pytest.mark.parametrize("trailing", [(), (2,), (2, 3)])
def test_every_kind_of_list_and_shape(backend, reduction, trailing):
    features = whole_numbers(70, *trailing)
    for lists, rows in every_kind_of_list(cloud(70), backend):
        reduced = reduce(features, lists, reduction, backend=backend)
        assert_same(reduced, by_rule(features, rows, reduction))


@pytest.mark.parametrize("duplicate", [copy.copy, lambda lists: pickle.loads(pickle.dumps(lists))])
def test_copied_lists_give_their_own_kind_of_array(convert, duplicate):
    features = whole_numbers(70, 2)
    for lists, rows in every_kind_of_list(convert(cloud(70))):
        for given in features, convert(features), torch.tensor(features):
            reduced = reduce(given, duplicate(lists))
            assert type(reduced) is type(convert(features))
            assert_same(reduced, by_rule(features, rows, "mean"))


def test_a_pickle_of_version_0_1():
    voxels = pickle.loads((Path(__file__).parent / "stored/voxels-0.1.pickle").read_bytes())
    assert voxels.dropped == pointmill.Dropped(non_finite=1)
    assert (voxels.dropped.non_finite_queries, voxels.dropped.total) == (0, 1)
    assert reduce([2, 7, 6, 9], voxels).tolist() == [4, 7]


def test_only_the_visible_arrays_count(convert):
    voxels = pointmill.voxelize(convert(along_x(0.1, 1.5, 0.2)), 1)
    others = replace(voxels, point_indices=convert(np.int32([1, 2, 0])))
    assert reduce([2, 7, 6], others).tolist() == [6.5, 2]
    voxels.point_indices[0] = -1
    assert reduce([2, 7, 6], voxels).tolist() == [6, 7]


@pytest.mark.parametrize("device", TORCH_DEVICES)
def test_an_index_that_was_written_behind_autograds_back_is_an_error(device):
    points = torch.tensor(cloud(), device=device)
    voxels = pointmill.voxelize(points, 0.5)
    voxels.point_indices.data[0] = 10**9
    with pytest.raises(ValueError, match=re.escape("indices[0] is 1000000000, but")):
        reduce(points, voxels)


def test_the_work_runs_where_it_is_told_to(backend, monkeypatch):
    engines, native = [], _native.reduce
    monkeypatch.setattr(
        _native, "reduce", lambda *given: engines.append(given[0]) or native(*given)
    )
    # With a device number this is another engine than the default, also on the CPU.
    own = pointmill.devices(backend)[0].backend
    for lists, _ in every_kind_of_list(cloud(70), own)[:4]:
        engines.clear()
        reduce(cloud(70), lists, backend=own)
        reduce(cloud(70), lists)
        assert engines == [pointmill._engines.named_engine(name) for name in (own, "cpu")]


@pytest.mark.parametrize("dtype", ["?", *INTEGERS, "f2", "f4", "f8"])
def test_default_and_kept_dtypes(convert, dtype):
    features, rows = np.array([3, 0, 5, 5]).astype(dtype), [[1, 2, 0], [0, 2, 3], [-1, -1, -1]]
    lists, usual = (convert(np.array(rows)), None), "f4" if dtype in ("f2", "f4") else "f8"
    for reduction in ("min", "max", "first", "mode"):
        expected = by_rule(features, rows, reduction)
        assert_same(reduce(convert(features), lists, reduction, keep_dtype=True), expected)
        expected = expected if reduction == "mode" else expected.astype(usual)
        assert_same(reduce(convert(features), lists, reduction), expected)


def test_large_integers_are_exact_with_keep_dtype(backend):
    stamps, lists = np.array([1532402927647951001, 1532402927647951002], ">i8"), ([[0, 1]], None)
    for reduction, expected in zip(("first", "min", "max"), stamps[[0, 0, 1]], strict=True):
        assert reduce(stamps, lists, reduction, keep_dtype=True, backend=backend).item() == expected


@pytest.mark.parametrize("device", TORCH_DEVICES)
@pytest.mark.parametrize(("dtype", "step"), [(torch.bfloat16, 2**-7), (torch.float16, 2**-10)])
def test_16_bit_floats_are_rounded_back_once(device, backend, dtype, step):
    # Rounded to float32 first, the sum would be a tie and go down to 1.
    features = torch.tensor([[256], [128 * step], [2**-24]], dtype=dtype)
    lists = torch.tensor([[0, 1, 2]], device=device), None
    for given, where in (features, None), (features.to(device), None), (features, backend):
        kept = reduce(given, lists, "sum", keep_dtype=True, backend=where)
        assert (kept.dtype, kept.device.type, kept.item()) == (dtype, device, 256 * (1 + step))
        assert reduce(given, lists, "mode", backend=where).item() == 2**-24
        assert reduce(given, lists, "sum", backend=where).dtype == torch.float32


def test_the_mode_orders_zeros_and_nans(backend):
    features = np.float32([[0.0, np.nan, 1], [-0.0, -np.nan, np.nan], [1, 1, np.inf]])
    mode = reduce(features, ([[0, 1, 2]], None), "mode", backend=backend)
    assert_same(mode, np.float32([[-0.0, np.nan, 1]]))


@pytest.mark.parametrize("reduction", RULES)
def test_nothing_to_reduce(convert, reduction):
    for features, indices in (
        ((0, 2), (3, 0)),
        ((4, 2, 3), (0, 5)),
        ((4, 0), (3, 2)),
        ((0,), (2, 1)),
    ):
        lists = convert(np.full(indices, -1)), None
        reduced = reduce(convert(np.ones(features)), lists, reduction)
        assert_same(reduced, np.zeros((indices[0], *features[1:])))


@pytest.mark.parametrize("dtype", ["?", *INTEGERS, "f2", "f4", "f8"])
def test_spread_keeps_the_dtype(convert, dtype):
    rows = np.array([[0, 2], [3, 0]]).astype(dtype)
    fill = -np.inf if "f" in dtype else True if dtype == "?" else np.iinfo(dtype).max
    expected = np.array([rows[1], np.full(2, fill, dtype), rows[0]])
    assert_same(spread(convert(rows), convert(np.array([1, -1, 0])), fill), expected)


@pytest.mark.parametrize("trailing", [(), (3,), (2, 3), (0,)])
@pytest.mark.parametrize("shape", [(), (0,), (9,), (4, 5), (2, 0, 3)])
def test_spread_of_any_shapes(backend, trailing, shape):
    rows = whole_numbers(6, *trailing)
    owners = np.random.default_rng(0).integers(-1, 6, shape).T
    expected = np.concatenate([rows, np.full((1, *trailing), -7)])[owners]
    assert_same(spread(rows, owners, np.int8(-7), backend=backend), expected)


@pytest.mark.parametrize("device", TORCH_DEVICES)
def test_spread_of_bfloat16(device):
    result = spread(torch.tensor([2.0**40], dtype=torch.bfloat16, device=device), [-1, 0], 0.5)
    assert (result.dtype, result.tolist()) == (torch.bfloat16, [0.5, 2**40])


def test_each_point_gets_its_voxels_mean_back(convert):
    points = convert(along_x(0.25, 1.5, np.nan, 0.75))
    voxels = pointmill.voxelize(points, 1, point_to_voxel=True)
    means = spread(reduce(points[:, 0], voxels), voxels.point_to_voxel)
    assert means.tolist() == [0.5, 1.5, 0, 0.5]


P, PAIR = along_x(0.5, 1.5), ([0, 1], [0, 2])

BAD_VALUES = {
    "the shape of features is [3, 1], but it must be [2, F], one row for each point": lambda: (
        reduce(np.ones((3, 1)), pointmill.voxelize(P, 1))
    ),
    "the shape of features is [3], but": lambda: reduce(
        [1] * 3, copy.copy(pointmill.voxelize(P, 1))
    ),
    "the shape of features is [], but": lambda: reduce(1, PAIR),
    "indices[1] is 2, but": lambda: reduce(P, ([0, 2], [0, 2])),
    "indices[1, 0] is -2, but": lambda: reduce(P, ([[0], [-2]], None)),
    "indices[0] is 4294967296, but": lambda: reduce(P, ([2**32], [0, 1])),
    "row_splits[1] is 3, but": lambda: reduce(P, ([0, 1], [0, 3])),
    "the shape of indices is [2], but": lambda: reduce(P, ([0, 1], None)),
    'reduction is "median", but': lambda: reduce(P, PAIR, "median"),
    "backend is 'gpu', but": lambda: reduce(P, PAIR, backend="gpu"),
    "owners[1] is 2, but": lambda: spread(P, [0, 2]),
    "owners[0] is -2, but": lambda: spread(P, [-2]),
    "the shape of rows is [], but": lambda: spread(1, [0]),
    "fill is -1, but for rows of uint8": lambda: spread(np.uint8([1]), [0], -1),
    "fill is 0.5, but for rows of int64": lambda: spread([1], [0], 0.5),
    "fill is nan, but": lambda: spread([1], [0], np.nan),
}

BAD_TYPES = {
    "voxels is a ndarray, but": lambda: reduce(P, np.array([[0], [1]])),
    "indices has dtype float64, but": lambda: reduce(P, ([0.5], [0, 1])),
    "features has dtype complex64, but": lambda: reduce(P.astype("c8"), PAIR),
    "features has dtype <U1, but": lambda: reduce(["a", "b"], PAIR, "mode"),
    "features has dtype int64, but a mean": lambda: reduce([1, 2], PAIR, keep_dtype=True),
    "features has dtype bool, but a sum": lambda: reduce(P > 1, PAIR, "sum", keep_dtype=True),
    "features has dtype bfloat16, but": lambda: reduce(torch.ones(2).bfloat16(), PAIR, "mode"),
    "owners has dtype float64, but": lambda: spread(P, [0.5]),
    "rows has dtype object, but": lambda: spread([None], [0]),
    "fill is [0, 1], but": lambda: spread(P, [0], [0, 1]),
}


@pytest.mark.parametrize("message", [*BAD_VALUES, *BAD_TYPES])
def test_bad_input_is_named(message):
    error = ValueError if message in BAD_VALUES else TypeError
    with pytest.raises(error, match=re.escape(message)):
        (BAD_VALUES | BAD_TYPES)[message]()
