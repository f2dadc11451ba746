import os
import signal

import dask
import dask.array as da
import numpy as np
import pytest
from support import assert_same, cloud

import pointmill
import pointmill.dask


def assert_as_one_call(lazy, points, *arguments, **options):
    indices, kept, dropped = dask.compute(*lazy)
    expected = pointmill.sample(points, *arguments, **options)
    assert_same([indices, kept], [expected.indices.astype(np.int64), points[expected.indices]])
    assert dropped == expected.dropped


def tied_cloud(size=20_000):
    points = cloud(size).round(1)
    points[::97, 1] = np.nan
    return points


@pytest.mark.parametrize("rule", ["center", "corner", "first", "lowest", "highest", "random"])
@pytest.mark.parametrize(
    "grid", [{"origin": 0.03}, {"range": (-0.8, 0.75), "dimensions": 2}], ids=["origin", "range"]
)
def test_it_equals_one_call(rule, grid):
    points, options = tied_cloud(), {"seed": 5, "column": 3, **grid}
    chunked = da.from_array(points, chunks=((7000, 0, 1, 9000, 3999), 3))
    lazy = pointmill.dask.sample(chunked, 0.25, rule, **options)
    assert_as_one_call(lazy, points, 0.25, rule, **options)


@pytest.mark.parametrize(("size", "tiles"), [(0, 3), (2, 5), (500, 1)])
def test_few_points_and_few_tiles(size, tiles):
    lazy = pointmill.dask.sample(da.from_array(cloud(size), chunks=100), 0.5, tiles=tiles)
    assert_as_one_call(lazy, cloud(size), 0.5)


def test_tiles_share_a_skewed_cloud_evenly():
    points = cloud(40_000) ** 5
    points = points[np.argsort(points[:, 2])]
    lazy = pointmill.dask.sample(da.from_array(points, chunks=(5000, 4)), 0.001)
    sizes = [len(tile) for tile in dask.compute(*lazy.indices.to_delayed())]
    assert len(sizes) == 8
    assert max(sizes) < 1.5 * np.mean(sizes)


@pytest.mark.parametrize("last", [np.float32, np.float64])
def test_files_are_one_cloud(tmp_path, last):
    parts = [cloud(3000, 3), cloud(0, 3), cloud(2000, 3, seed=1, dtype=last)]
    paths = [tmp_path / name for name in ("a.ply", "b.ply", "c.npy")]
    for path, part in zip(paths, parts, strict=True):
        pointmill.write_points(path, part)
    assert_as_one_call(pointmill.dask.sample(paths, 0.2), np.concatenate(parts), 0.2)


def test_bad_options_fail_before_anything_runs():
    with pytest.raises(ValueError, match="cell_size"):
        pointmill.dask.sample(da.zeros((9, 3)), -1)
    with pytest.raises(ValueError, match="paths is empty"):
        pointmill.dask.sample([], 1)


def test_a_cluster_survives_the_loss_of_a_worker(tmp_path):
    from distributed import Client, LocalCluster, WorkerPlugin

    marker = tmp_path / "killed"

    class DieWhileMerging(WorkerPlugin):
        """Kills the first worker that starts on a tile, with the survivors that it holds."""

        def transition(self, key, start, finish, **_):
            if finish == "executing" and "_merge" in str(key):
                try:
                    marker.touch(exist_ok=False)
                except FileExistsError:
                    return
                os.kill(os.getpid(), signal.SIGKILL)

    points = tied_cloud(120_000)
    paths = [tmp_path / f"{number}.npy" for number in range(12)]
    for path, part in zip(paths, np.split(points[:, :3], 12), strict=True):
        np.save(path, part)
    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=3, **settings) as cluster, Client(cluster) as client:
        client.register_plugin(DieWhileMerging())
        assert_as_one_call(pointmill.dask.sample(paths, 0.15), points[:, :3], 0.15)
    assert marker.exists()
