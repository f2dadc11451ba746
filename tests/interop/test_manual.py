"""The commands and scripts of the manual run as printed, on real files under the names they use."""

import gzip
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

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
    "sweep.bin": "lidar/kitti_000000.bin",
    "sweeps/0.bin": "lidar/kitti_000000.bin",
    "sweeps/1.bin": "lidar/kitti_000000.bin",
    "camera-intrinsics.txt": "rgbd/camera-intrinsics.txt",
    "frame-000000.pose.txt": "rgbd/frame-000000.pose.txt",
}
FUSE = "cargo run --release -p pointmill-cli --example fuse --"
# `check` has tests of its own, and takes minutes.
COMMAND = rf"^ *(?P<command>(?:pointmill (?!check)|{FUSE})(?:.*\\\n)*.*)"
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
    return tmp_path


@pytest.mark.parametrize("page", ["README.md", *GUIDES])
def test_a_page_runs_from_top_to_bottom(page, folder):
    # The README's script needs the Python package, whose tests run it.
    pattern = COMMAND if page == "README.md" else f"{COMMAND}|{SCRIPT}"
    steps = list(re.finditer(pattern, (ROOT / page).read_text(), re.MULTILINE))
    assert steps
    environment = os.environ | {"PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"}
    for step in steps:
        if command := step["command"]:
            arguments = ["bash", "-c", command.replace(FUSE, str(PROGRAM.parent / "examples/fuse"))]
        else:
            arguments = [sys.executable, "-c", step["script"]]
        subprocess.run(arguments, check=True, cwd=folder, env=environment)
