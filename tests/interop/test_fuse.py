"""Frames that other programs wrote are fused, and other programs see the mesh's colours."""

import os
import shutil
from pathlib import Path

import numpy as np
import open3d as o3d
import pytest
import trimesh
from numpy.testing import assert_allclose
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation
from support import pointmill

ROOM = Path(os.environ["POINTMILL_DATA"]) / "rgbd"
FRAMES = ["frame-000000", "frame-000300"]


@pytest.fixture
def room():
    """The vertices and colours of two real frames."""
    Path("room").mkdir()
    for start in ["camera", *FRAMES]:
        for path in ROOM.glob(f"{start}*"):
            shutil.copy(path, "room")
    pointmill("fuse", "room", "-o", "volume.npz", "--spacing=0.05")
    pointmill("mesh", "volume.npz", "-o", "room.npz")
    with np.load("room.npz") as mesh:
        return mesh["vertices"], mesh["colors"]


def test_colours_open_in_trimesh_and_open3d(room):
    srgb = room[1] / 255
    linear = np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)
    for name, expected in [("out.ply", srgb), ("out.obj", srgb), ("out.glb", linear)]:
        pointmill("mesh", "volume.npz", "-o", name, "--normals")
        mesh = trimesh.load(name, force="mesh", process=False)
        assert_allclose(mesh.visual.vertex_colors[:, :3] / 255, expected, atol=1 / 255)
        # It orders the vertices of some formats anew.
        other = np.asarray(o3d.io.read_triangle_mesh(name).vertex_colors)
        assert_allclose(other.mean(axis=0), expected.mean(axis=0), atol=0.005)


def test_the_same_frames_in_the_tum_layout_give_the_same_room(room):
    Path("tum").mkdir()
    lists = {"depth": "", "rgb": "", "groundtruth": ""}
    for time, name in enumerate(FRAMES, 1_305_031_102):
        depth = np.asarray(o3d.io.read_image(f"room/{name}.depth.png"))
        o3d.io.write_image(f"tum/{time}-depth.png", o3d.geometry.Image(depth * 5))
        o3d.io.write_image(f"tum/{time}-rgb.png", o3d.io.read_image(f"room/{name}.color.jpg"))
        pose = np.loadtxt(f"room/{name}.pose.txt")
        numbers = [*pose[:3, 3], *Rotation.from_matrix(pose[:3, :3]).as_quat()]
        lists["depth"] += f"{time}.160407 {time}-depth.png\n"
        lists["rgb"] += f"{time}.175304 {time}-rgb.png\n"
        lists["groundtruth"] += f"{time}.1558 {' '.join(f'{x:.4f}' for x in numbers)}\n"
    for kind, lines in lists.items():
        Path(f"tum/{kind}.txt").write_text(lines)
    pointmill("fuse", "tum", "-o", "tum.ply", "--spacing=0.05", "--intrinsics=585,585,320,240")

    mesh, (vertices, colors) = trimesh.load("tum.ply", process=False), room
    distances, nearest = KDTree(vertices).query(mesh.vertices)
    assert len(mesh.vertices) == pytest.approx(len(vertices), rel=0.02)
    assert np.median(distances) < 0.001
    assert np.abs(mesh.visual.vertex_colors[:, :3].astype(int) - colors[nearest]).mean() < 2
