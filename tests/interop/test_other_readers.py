"""What pointmill writes opens in laspy, PDAL, PCL, Open3D and trimesh, and the other way round.

POINTMILL names the program, and `pdal` and PCL's tools are on the PATH.
"""

import json

import laspy
import numpy as np
import open3d as o3d
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal
from support import pointmill, run

COUNT = 60_000  # more than one chunk of LAZ
RANDOM = np.random.default_rng(0)
LOCAL = RANDOM.permutation(np.indices((40, 50, 30)).reshape(3, -1).T) * 0.25 + 0.125
MAP = LOCAL + np.array([600_000, 5_400_000, 100])
COLORS = RANDOM.integers(0, 256, (COUNT, 3), np.uint8)
INTENSITY = RANDOM.integers(0, 65536, COUNT, np.uint16)
ROUGHNESS = RANDOM.random(COUNT, np.float32)
ENCODINGS = [
    ("ply", "binary"),
    ("ply", "ascii"),
    ("pcd", "binary"),
    ("pcd", "ascii"),
    ("pcd", "compressed"),
]


def convert(source, target, *flags):
    summary = pointmill("sample", source, "-o", target, "--cell-size=0.25", *flags)
    assert summary["kept"] == COUNT


def write(target, points, *flags):
    channels = dict(zip(("red", "green", "blue"), COLORS.T, strict=True))
    np.savez("in.npz", points=points, intensity=INTENSITY, roughness=ROUGHNESS, **channels)
    convert("in.npz", target, *flags)


def read_with_pdal(path):
    run("pdal", "translate", path, "pdal.csv", "--writers.text.precision=9")
    with open("pdal.csv") as file:
        names = file.readline().strip().replace('"', "").lower().split(",")
        return dict(zip(names, np.loadtxt(file, delimiter=",").T, strict=True))


def xyz(columns):
    return np.stack([columns[axis] for axis in "xyz"], axis=1)


@pytest.mark.parametrize("name", ["out.las", "out.laz"])
def test_new_las_files_open_in_laspy(name):
    write(name, MAP)
    las = laspy.read(name)
    assert_allclose(las.xyz, MAP, rtol=0, atol=1e-9)
    assert_allclose([las.header.mins, las.header.maxs], [MAP.min(0), MAP.max(0)], rtol=0, atol=1e-9)
    assert_array_equal(las.green >> 8, COLORS[:, 1])
    assert_array_equal(las.intensity, INTENSITY)
    assert_array_equal(las.roughness, ROUGHNESS)


@pytest.mark.parametrize("point_format", [0, 1, 2, 3, 6, 7, 8])
def test_a_thinned_survey_has_its_records_and_its_crs(point_format):
    header = laspy.LasHeader(point_format=point_format)
    header.scales, header.offsets = np.full(3, 0.005), MAP[0]
    header.add_extra_dim(laspy.ExtraBytesParams("roughness", np.float32))
    source = laspy.LasData(header)
    source.xyz, source.intensity, source.roughness = MAP, INTENSITY, ROUGHNESS
    source.write("plain.laz")
    forward = ["--writers.las.forward=all", "--writers.las.extra_dims=all"]
    run("pdal", "translate", "plain.laz", "in.laz", "--writers.las.a_srs=EPSG:32633", *forward)
    pointmill("sample", "in.laz", "-o", "out.laz", "--cell-size=1", "--rule=first")

    before, after = laspy.read("in.laz"), laspy.read("out.laz")
    firsts = np.sort(np.unique(np.floor(MAP), axis=0, return_index=True)[1])
    assert after.points.array.tobytes() == before.points.array[firsts].tobytes()
    summary = json.loads(run("pdal", "info", "--summary", "out.laz"))["summary"]
    assert summary["num_points"] == len(firsts)
    assert "32633" in summary["srs"]["wkt"]


@pytest.mark.parametrize(
    ("extension", "encoding"),
    [("las", "binary"), ("laz", "binary"), ("csv", "binary"), *ENCODINGS[:4]],
)
def test_points_open_in_pdal(extension, encoding):
    write(f"out.{extension}", MAP, f"--encoding={encoding}")
    columns = read_with_pdal(f"out.{extension}")
    assert_allclose(xyz(columns), MAP, rtol=0, atol=1e-8)
    assert_array_equal(columns["intensity"], INTENSITY)
    assert_allclose(columns["roughness"], ROUGHNESS, atol=1e-7)


@pytest.mark.parametrize(("extension", "encoding"), ENCODINGS)
def test_points_go_through_pcl_and_back(extension, encoding):
    write(f"out.{extension}", LOCAL, "--narrow", f"--encoding={encoding}")
    if extension == "ply":
        run("pcl_ply2pcd", "out.ply", "out.pcd")
    # Not through PLY: PCL's writer garbles the integer `rgb` of an ASCII file, even of its own.
    run("pcl_convert_pcd_ascii_binary", "out.pcd", "text.pcd", "0", "17")
    cloud = o3d.t.io.read_point_cloud("text.pcd").point
    assert_array_equal(cloud.positions.numpy(), LOCAL)
    assert_array_equal(cloud.colors.numpy(), COLORS)
    assert_array_equal(cloud.roughness.numpy()[:, 0], ROUGHNESS)
    run("pcl_convert_pcd_ascii_binary", "out.pcd", "pcl.pcd", "2")
    convert("pcl.pcd", "back.npz")
    with np.load("back.npz") as arrays:
        assert_array_equal(arrays["intensity"], INTENSITY)
        assert_array_equal(arrays["red"], COLORS[:, 0])


@pytest.mark.parametrize(("extension", "encoding"), ENCODINGS)
@pytest.mark.parametrize("points", [LOCAL.astype(np.float32), MAP], ids=["f32", "f64"])
def test_points_open_in_open3d(extension, encoding, points):
    write(f"out.{extension}", points, f"--encoding={encoding}")
    cloud = o3d.t.io.read_point_cloud(f"out.{extension}").point
    assert_array_equal(cloud.positions.numpy(), points)
    assert_array_equal(cloud.colors.numpy(), COLORS)


@pytest.mark.parametrize("name", ["out.ply", "out.pcd"])
@pytest.mark.parametrize("points", [LOCAL.astype(np.float32), MAP], ids=["f32", "f64"])
def test_default_encodings_open_in_the_usual_reader_of_open3d(name, points):
    write(name, points)
    cloud = o3d.io.read_point_cloud(name)
    assert_array_equal(cloud.points, points)
    assert_allclose(cloud.colors, COLORS / 255)


@pytest.mark.parametrize("name", ["out.xyz", "out.pts"])
def test_text_opens_in_open3d(name):
    write(name, MAP)
    assert_array_equal(o3d.io.read_point_cloud(name).points, MAP)


@pytest.mark.parametrize("encoding", ["binary", "ascii"])
def test_points_open_in_trimesh(encoding):
    write("out.ply", MAP, f"--encoding={encoding}")
    cloud = trimesh.load("out.ply")
    assert_array_equal(cloud.vertices, MAP)
    assert_array_equal(cloud.colors[:, :3], COLORS)


def test_arrays_open_in_numpy():
    write("out.npy", MAP)
    assert_array_equal(np.load("out.npy")[:, :5], np.column_stack([MAP, INTENSITY, ROUGHNESS]))
    convert("in.npz", "out.npz")
    with np.load("in.npz") as before, np.load("out.npz") as after:
        assert {name: (array.dtype, array.tobytes()) for name, array in before.items()} == {
            name: (array.dtype, array.tobytes()) for name, array in after.items()
        }


@pytest.mark.parametrize(("extension", "encoding"), ENCODINGS)
def test_points_from_open3d_are_read(extension, encoding):
    cloud = o3d.geometry.PointCloud(o3d.utility.Vector3dVector(LOCAL))
    cloud.colors = o3d.utility.Vector3dVector(COLORS / 255)
    options = {"write_ascii": encoding == "ascii", "compressed": encoding == "compressed"}
    o3d.io.write_point_cloud(f"in.{extension}", cloud, **options)
    convert(f"in.{extension}", "out.npz")
    with np.load("out.npz") as arrays:
        assert_array_equal(arrays["points"], LOCAL)
        assert_array_equal(arrays["blue"], COLORS[:, 2])


@pytest.mark.parametrize("extension", ["ply", "stl", "obj", "glb"])
@pytest.mark.parametrize("flags", [[], ["--normals"]])
def test_meshes_open_in_trimesh_and_open3d(extension, flags):
    name, radius = f"out.{extension}", 8.3
    np.save("ball.npy", np.linalg.norm(np.indices((24, 24, 24)) - 11.4, axis=0) - radius)
    summary = pointmill("mesh", "ball.npy", "-o", name, *flags)
    assert summary["volume"] == pytest.approx(4 / 3 * np.pi * radius**3, rel=0.02)

    mesh = trimesh.load(name, force="mesh")
    assert mesh.is_watertight
    assert len(mesh.faces) == summary["faces"]
    assert mesh.volume == pytest.approx(summary["volume"], rel=1e-6)
    other = o3d.io.read_triangle_mesh(name)
    assert len(other.triangles) == summary["faces"]
    assert other.get_surface_area() == pytest.approx(summary["area"], rel=1e-6)
