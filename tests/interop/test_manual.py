"""The commands and scripts of the manual run as printed, on real files under the names they use."""

import gzip
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nibabel
import numpy as np
import pytest
import trimesh
from scipy.ndimage import gaussian_filter, map_coordinates

ROOT = Path(__file__).parents[2]
PROGRAM = Path(os.environ["POINTMILL"])
FILES = {
    "survey.laz": "lidar/autzen_trim.laz",
    "tiles/a.laz": "lidar/autzen_trim.laz",
    "tiles/b.laz": "formats/las/v12_pf3.laz",
    "statue.ply": "scans/bun000.ply",
    "room.ply": "scans/bun000.ply",
    "scan.pcd": "formats/pcd/binary_rgb_normals.pcd",
    "scan.nii": "volumes/anatomical.nii",
    "stent.npz": "volumes/stent.npz",
    "sweep.bin": "lidar/kitti_000000.bin",
    "sweeps/0.bin": "lidar/kitti_000000.bin",
    "sweeps/1.bin": "lidar/kitti_000000.bin",
    "camera-intrinsics.txt": "rgbd/camera-intrinsics.txt",
    "frame-000000.pose.txt": "rgbd/frame-000000.pose.txt",
}
# `check` has tests of its own, and takes minutes.
COMMAND = r"^ *(?P<command>pointmill (?!check)(?:.*\\\n)*.*)"
SCRIPT = r"^```python\n(?P<script>(?s:.*?))```"
GUIDES = sorted(f"docs/guides/{path.name}" for path in (ROOT / "docs/guides").iterdir())


@pytest.fixture
def folder(tmp_path):
    data = Path(os.environ["POINTMILL_DATA"])
    for name, source in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(data / source, tmp_path / name)
    shutil.copytree(data / "rgbd", tmp_path / "frames")
    (tmp_path / "scan.nii.gz").write_bytes(gzip.compress((tmp_path / "scan.nii").read_bytes()))
    scan = nibabel.load(tmp_path / "scan.nii")
    labels = np.digitize(scan.get_fdata(), [4000, 9000, 12000]).astype(np.uint8)
    nibabel.save(nibabel.Nifti1Image(labels, scan.affine), tmp_path / "labels.nii.gz")
    return tmp_path


def check_the_meshes():
    stent = trimesh.load("stent.stl")
    assert stent.is_watertight
    assert stent.body_count == 1
    # Without smoothing, neighbouring faces meet at 26 degrees on average.
    assert np.degrees(stent.face_adjacency_angles.mean()) < 23

    scan = nibabel.load("scan.nii.gz")

    def sampled_at_vertices(array, name):
        vertices = trimesh.load(name, process=False).vertices
        indices = nibabel.affines.apply_affine(np.linalg.inv(scan.affine), vertices)
        return map_coordinates(array, indices.T, order=1, mode="nearest")

    blurred = sampled_at_vertices(gaussian_filter(scan.get_fdata(), 1.0), "blurred.ply")
    assert len(blurred) > 1000
    np.testing.assert_allclose(blurred, 9000, atol=0.1)
    assert trimesh.load("region.stl").is_watertight


@pytest.mark.parametrize("page", ["README.md", *GUIDES])
def test_a_page_runs_from_top_to_bottom(page, folder):
    # The README's script needs the Python package, whose tests run it.
    pattern = COMMAND if page == "README.md" else f"{COMMAND}|{SCRIPT}"
    steps = list(re.finditer(pattern, (ROOT / page).read_text(), re.MULTILINE))
    assert steps
    environment = os.environ | {"PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"}
    for step in steps:
        if command := step["command"]:
            arguments = ["bash", "-c", command]
        else:
            arguments = [sys.executable, "-c", step["script"]]
        subprocess.run(arguments, check=True, cwd=folder, env=environment)
    if page == "docs/guides/meshing.md":
        check_the_meshes()
