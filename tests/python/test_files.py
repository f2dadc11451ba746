import numpy as np
import pytest
from support import assert_same, cloud, data

import pointmill
from pointmill import read_points, write_points

SURVEY = np.array([[600000.125, 5400000.375, 12.5], [600001.5, 5400002.25, 13.0]])


@pytest.mark.parametrize("extension", ["laz", "LAS", "ply", "pcd", "csv", "npz"])
def test_points_and_attributes_come_back(tmp_path, extension):
    path = tmp_path / f"survey.{extension}"
    write_points(path, SURVEY, {"intensity": np.array([7, 9], ">u2"), "seen": [True, False]})
    read = read_points(path)
    assert_same(read.points, SURVEY)
    assert [read.attributes[name].tolist() for name in ("intensity", "seen")] == [[7, 9], [1, 0]]


def test_every_kind_of_array_is_written(tmp_path, convert):
    points = cloud()
    write_points(tmp_path / "a.ply", convert(points)[:, :3], {"heat": convert(points)[:, 3]})
    read = read_points(tmp_path / "a.ply")
    assert_same([read.points, read.attributes["heat"]], [points[:, :3], points[:, 3]])


def test_a_cloud_can_be_selected_and_edited(tmp_path):
    write_points(tmp_path / "a.las", SURVEY, {"heat": [1.5, 2.5], "noise": [3, 4]}, scale=0.125)
    survey = read_points(tmp_path / "a.las")
    assert [len(survey.select(rows).points) for rows in ([], [True, False], slice(2))] == [0, 1, 2]
    last = survey.select([-1])
    last.points[:, 2] += 1
    last.attributes["classification"][:] = 2
    del last.attributes["noise"]
    write_points(tmp_path / "b.las", last, {"rank": [8]})
    read = read_points(tmp_path / "b.las")
    assert_same(read.points, SURVEY[1:] + np.array([0, 0, 1]))
    assert [read.attributes[name][0] for name in ("heat", "classification", "rank")] == [2.5, 2, 8]
    assert "noise" not in read.attributes
    scales = np.frombuffer((tmp_path / "b.las").read_bytes(), "<f8", 3, offset=131)
    assert scales.tolist() == [0.125] * 3


def test_text_as_a_spreadsheet_saves_it(tmp_path):
    (tmp_path / "a.txt").write_text("oak|1,5|2|3\nash|4|5|6,25\n")
    read = read_points(tmp_path / "a.txt", columns="tree,x,y,z", delimiter="|", decimal="comma")
    assert read.points.tolist() == [[1.5, 2, 3], [4, 5, 6.25]]
    assert read.attributes["tree"].tolist() == ["oak", "ash"]
    with pytest.warns(UserWarning, match="cannot hold: tree"):
        write_points(tmp_path / "a.ply", read, encoding="ascii")
    assert b"format ascii" in (tmp_path / "a.ply").read_bytes()


def test_errors_say_what_to_do(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"missing\.ply"):
        read_points(tmp_path / "missing.ply")
    (tmp_path / "a.xyz").write_text("1 2 3\n4 5 6\n7 eight 9\n")
    with pytest.raises(ValueError, match="line 3"):
        read_points(tmp_path / "a.xyz")
    with pytest.raises(ValueError, match="narrow=True"):
        write_points(tmp_path / "a.bin", SURVEY)
    with pytest.raises(ValueError, match=r"it must be \[N, 3\]"):
        write_points(tmp_path / "a.ply", cloud())
    with pytest.raises(ValueError, match="1 values for 2 points"):
        write_points(tmp_path / "a.ply", SURVEY, {"heat": [1]})
    assert [path.name for path in tmp_path.iterdir()] == ["a.xyz"]


@pytest.mark.data
def test_thinning_a_survey_keeps_its_records_and_its_coordinate_system(tmp_path):
    survey = read_points(data("lidar/autzen_trim.laz"))
    kept = survey.select(pointmill.sample(survey.points, 10).indices)
    write_points(tmp_path / "thin.laz", kept)
    read = read_points(tmp_path / "thin.laz")
    assert_same([read.points, *read.attributes.values()], [kept.points, *kept.attributes.values()])
    assert 1000 < len(read.points) < len(survey.points)
    assert b"LASF_Projection" in (tmp_path / "thin.laz").read_bytes()


@pytest.mark.parametrize(
    ("dtype", "encoding", "stored"),
    [("float32", None, b"binary"), ("float64", None, b"ascii"), ("float64", "binary", b"binary")],
)
def test_a_pcd_file_is_encoded_as_the_program_would(tmp_path, dtype, encoding, stored):
    write_points(tmp_path / "a.pcd", np.ones((2, 3), dtype), encoding=encoding)
    assert b"DATA " + stored in (tmp_path / "a.pcd").read_bytes()
