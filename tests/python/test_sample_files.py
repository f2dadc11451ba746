import numpy as np
import pytest
from support import assert_same, cloud

import pointmill
from pointmill import sample_files

POINTS = cloud(3000, dtype=np.float64)
POINTS[7, 0] = np.nan
CLASSES = (np.arange(len(POINTS)) % 3).astype(np.uint8)


@pytest.fixture
def tiles(tmp_path):
    for name, rows in [("a.ply", slice(1000)), ("b.npz", slice(1000, None))]:
        attributes = {"heat": POINTS[rows, 3], "classification": CLASSES[rows]}
        pointmill.write_points(tmp_path / name, POINTS[rows, :3], attributes)
    return tmp_path


@pytest.mark.parametrize(
    ("rule", "by", "column"),
    [("center", "z", 2), ("random", "z", 2), ("lowest", "y", 1), ("highest", "heat", 3)],
)
def test_files_keep_the_points_of_one_call(tiles, backend, rule, by, column):
    grid = {"cell_size": 0.25, "range": (-1, 0.5), "seed": 5, "rule": rule, "dimensions": 3}
    ground = POINTS[CLASSES != 0]
    expected = pointmill.sample(ground, column=column, **grid)
    got = sample_files(tiles, by=by, where="classification!=0", backend=backend, **grid)
    kept = ground[np.sort(expected.indices)]
    assert_same([got.cloud.points, got.cloud.attributes["heat"]], [kept[:, :3], kept[:, 3]])
    assert (got.points_read, got.unmatched, got.outside_clip) == (3000, 1000, 0)
    assert got.dropped == expected.dropped


def test_centroids_are_those_of_reduce(tiles):
    voxels = pointmill.voxelize(POINTS, 0.5, dimensions=3, order="first-seen")
    got = sample_files(tiles, 0.5, reduce="mean")
    means, firsts = pointmill.reduce(POINTS, voxels), voxels.point_indices[voxels.row_splits[:-1]]
    assert got.averaged == ["heat"]
    assert_same(
        [got.cloud.points, *got.cloud.attributes.values()],
        [means[:, :3], means[:, 3], CLASSES[firsts]],
    )
    labelled = sample_files(tiles, 0.5, reduce="mean", labels="heat")
    assert_same(labelled.cloud.attributes["heat"], POINTS[firsts, 3])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rule": "lowest", "by": "height"}, "they have: x, y, z, heat"),
        ({"by": "heat"}, "goes with the rule"),
        ({"rule": "first", "reduce": "mean"}, "takes the place"),
        ({"reduce": "sum"}, 'one of "mean"'),
        ({"clip": (0, 0, 1)}, "3 numbers"),
        ({"dimensions": 4}, "4"),
    ],
)
def test_bad_options_are_named(tiles, options, message):
    with pytest.raises(ValueError, match=message):
        sample_files(tiles, 1, **options)
