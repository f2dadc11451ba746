"""What a cloud remembers of its files, through edits, merges and pickles."""

import copy
import pickle
import struct

import numpy as np
import pytest
from support import along_x, assert_same, data

import pointmill
from pointmill import Cloud, read_points, write_points

pytestmark = pytest.mark.filterwarnings("error")

COPIES = [lambda cloud: cloud, copy.copy, lambda cloud: pickle.loads(pickle.dumps(cloud))]


@pytest.mark.parametrize("duplicate", COPIES)
def test_a_coordinate_system_can_be_given_kept_and_removed(tmp_path, duplicate):
    write_points(tmp_path / "a.laz", duplicate(Cloud(along_x(1, 2), crs="EPSG:32633")))
    cloud = duplicate(read_points(tmp_path / "a.laz").select([1]))
    write_points(tmp_path / "b.las", cloud)
    assert "UTM zone 33N" in read_points(tmp_path / "b.las").crs
    with pytest.warns(UserWarning, match="cannot hold: CRS"):
        write_points(tmp_path / "b.ply", cloud)
    cloud.crs = None
    write_points(tmp_path / "b.las", cloud)
    assert read_points(tmp_path / "b.las").crs is None


def test_a_pickle_of_the_first_release_loads(tmp_path):
    class Earlier:
        def __reduce__(self):
            state = {"points": along_x(1), "attributes": {"heat": np.ones(1)}, "_source": None}
            return object.__new__, (Cloud,), state

    # The class was in another module then.
    stored = pickle.dumps(Earlier(), 0).replace(Cloud.__module__.encode(), b"pointmill._files")
    assert b"cpointmill._files\nCloud\n" in stored
    cloud = pickle.loads(stored)
    assert cloud.crs is None
    write_points(tmp_path / "a.ply", cloud.select([0]))
    assert read_points(tmp_path / "a.ply").attributes["heat"].tolist() == [1]


def test_a_pickle_holds_attributes_that_no_file_can(tmp_path):
    write_points(tmp_path / "a.las", along_x(1, 2))
    cloud = read_points(tmp_path / "a.las")
    cloud.attributes |= {"matrix": np.eye(2), "phase": np.array([1j, 2]), "short": np.ones(1)}
    assert_same([*copy.deepcopy(cloud).attributes.values()], [*cloud.attributes.values()])


@pytest.mark.data
@pytest.mark.parametrize("duplicate", COPIES)
@pytest.mark.parametrize("name", ["v12_pf3.las", "v14_pf3_extrabytes.las", "v14_pf7.las"])
def test_an_edit_changes_only_its_own_bytes(tmp_path, name, duplicate):
    cloud = read_points(data(f"formats/las/{name}"))
    write_points(tmp_path / "before.las", cloud)
    cloud.attributes["user_data"][0] ^= 1
    write_points(tmp_path / "after.las", duplicate(cloud))
    before, after = (np.fromfile(tmp_path / f"{n}.las", np.uint8) for n in ("before", "after"))
    assert np.count_nonzero(before != after) == 1


@pytest.mark.data
def test_one_high_class_gets_a_point_format_that_holds_it(tmp_path):
    cloud = read_points(data("formats/las/v12_pf3.las"))
    cloud.attributes["classification"][0] = 40
    write_points(tmp_path / "a.las", cloud)
    assert struct.unpack_from("B", (tmp_path / "a.las").read_bytes(), 104) == (7,)
    for name in ("classification", "red", "gps_time"):
        assert_same(read_points(tmp_path / "a.las").attributes[name], cloud.attributes[name])


def test_several_files_are_merged_and_filtered(tmp_path):
    (tmp_path / "a.csv").write_text("x,y,z,class,heat\n1,0,0,2,7\n2,0,0,6,8\n")
    (tmp_path / "b.csv").write_text("x,y,z,class\n3,0,0,2\n4,0,0,2\n")
    listed = [tmp_path / "a.csv", str(tmp_path / "b.csv")]
    for paths in (tmp_path, listed, sorted(tmp_path.iterdir())):
        with pytest.warns(UserWarning, match="some points have no value: heat") as caught:
            cloud = read_points(paths, where="class=2", clip=np.array([0, 0, 3, 0]))
        assert caught[0].filename == __file__
        assert cloud.points[:, 0].tolist() == [1, 3]
        assert_same(cloud.attributes["heat"], np.array([7, np.nan]))
    with pytest.raises(ValueError, match="NAME OP VALUE"):
        read_points(tmp_path, where=["class=2", "heat"])
    with pytest.raises(ValueError, match="no point file"):
        read_points([])


@pytest.mark.parametrize("dtype", ["float32", "int16"])
def test_masked_values_are_not_finite(tmp_path, dtype):
    points = np.ma.masked_equal(np.array([[1, 1, 1], [9, 2, 2], [3, 3, 3]], dtype), 9)
    voxels = pointmill.voxelize(points, 1)
    assert (voxels.point_indices.tolist(), voxels.dropped.non_finite) == ([0, 2], 1)
    assert type(voxels.coords) is np.ndarray
    write_points(tmp_path / "a.ply", points.data, {"heat": points[:, 0]})
    assert_same(read_points(tmp_path / "a.ply").attributes["heat"], np.float32([1, np.nan, 3]))
    assert Cloud(points.data).select(points[:, 0] > 2).points.tolist() == [[3, 3, 3]]
    with pytest.raises(ValueError, match="masked values"):
        pointmill.invert_neighbors(points.astype(int), None, 10)
