"""E57 files as libE57Format writes them."""

import laspy
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from pye57 import libe57
from support import pointmill, warnings_of

CHANNELS = ("colorRed", "colorGreen", "colorBlue")


def structure(file, **members):
    node = libe57.StructureNode(file)
    for name, member in members.items():
        node.set(name, libe57.FloatNode(file, member) if isinstance(member, float) else member)
    return node


def add_scan(file, scans, columns, quaternion=(1, 0, 0, 0)):
    """One point at (1, 0, 0), seen from (0, 0, 7). A pair is an integer and its greatest value."""
    columns = {"cartesianX": 1.0, "cartesianY": 0.0, "cartesianZ": 0.0, **columns}
    types = {
        name: libe57.IntegerNode(file, 0, 0, value[1]) if isinstance(value, tuple) else 0.0
        for name, value in columns.items()
    }
    points = libe57.CompressedVectorNode(
        file, structure(file, **types), libe57.VectorNode(file, True)
    )
    pose = structure(
        file,
        rotation=structure(file, **dict(zip("wxyz", map(float, quaternion), strict=True))),
        translation=structure(file, x=0.0, y=0.0, z=7.0),
    )
    scans.append(structure(file, guid=libe57.StringNode(file, "scan"), pose=pose, points=points))
    firsts = {name: np.array(value, float, ndmin=1) for name, value in columns.items()}
    buffers = libe57.VectorSourceDestBuffer()
    for name, first in firsts.items():
        buffers.append(libe57.SourceDestBuffer(file, name, first, 1, True, True))
    writer = points.writer(buffers)
    writer.write(1)
    writer.close()


def write(*scans, crs=""):
    file = libe57.ImageFile("in.e57", "w")
    file.extensionsAdd("", libe57.E57_V1_0_URI)
    file.extensionsAdd("nor", "http://www.libe57.org/E57_NOR_surface_normals.txt")
    texts = {
        "formatName": "ASTM E57 3D Imaging Data File",
        "guid": "file",
        "coordinateMetadata": crs,
    }
    for name, text in texts.items():
        file.root().set(name, libe57.StringNode(file, text))
    for name, number in [("versionMajor", 1), ("versionMinor", 0)]:
        file.root().set(name, libe57.IntegerNode(file, number))
    file.root().set("data3D", all_scans := libe57.VectorNode(file, True))
    for scan in scans:
        add_scan(file, all_scans, *scan)
    file.close()


def test_normals_turn_with_their_scan():
    write(({"nor:normalX": 0.0, "nor:normalY": 1.0, "nor:normalZ": 0.0}, (0.5, 0.5, 0.5, 0.5)))
    assert pointmill("convert", "in.e57", "-o", "out.npz")["warnings"] == []
    out = np.load("out.npz")
    assert_allclose(out["points"], [[0, 1, 7]])
    assert_allclose([out["nx"], out["ny"], out["nz"]], [[0], [0], [1]])


def test_a_quaternion_of_zeros_does_not_collapse_its_scan():
    write(({}, (0, 0, 0, 0)))
    summary = pointmill("info", "in.e57")
    assert summary["max"] == [1, 0, 7]
    assert "no rotation" in warnings_of(summary)


def test_white_is_white_whatever_the_limits_of_a_scan():
    write(*[(dict.fromkeys(CHANNELS, (most, most)),) for most in (255, 4095, 65535)])
    pointmill("convert", "in.e57", "-o", "out.las")
    assert_array_equal(laspy.read("out.las").green >> 8, [255] * 3)


def test_the_coordinate_system_reaches_a_las_file():
    write(({},), crs="EPSG:25832")
    pointmill("convert", "in.e57", "-o", "out.las")
    assert "UTM zone 32N" in laspy.read("out.las").vlrs[0].string
