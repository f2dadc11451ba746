"""Folders of depth frames."""

import pickle
import re

import numpy as np
import pytest
from PIL import Image
from support import ROOT, assert_same, data

import pointmill
from pointmill import read_frames


@pytest.fixture
def room(tmp_path):
    """Three frames of an orange wall at z = 1, from a camera that backs away."""
    folder = tmp_path / "room"
    folder.mkdir()
    np.savetxt(folder / "camera-intrinsics.txt", [[40, 0, 15.5], [0, 41, 11.5], [0, 0, 1]])
    for step in range(3):
        name, pose = f"{folder}/frame-{step:06}", np.eye(4)
        pose[2, 3] = -step / 4
        np.savetxt(f"{name}.pose.txt", pose)
        Image.fromarray(np.full((24, 32), 1000 + 250 * step, np.uint16)).save(f"{name}.depth.png")
        Image.new("RGB", (32, 24), (255, 128, 0)).save(f"{name}.color.png")
    return folder


def test_the_manuals_page_fuses_a_folder_into_a_coloured_mesh(room, monkeypatch):
    monkeypatch.chdir(room.parent)
    page = (ROOT / "docs/python-fusion.md").read_text()
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    with pytest.warns(UserWarning, match="faces of the mesh are ignored"):
        wall = pointmill.read_points("room.ply")
    assert len(wall.points) > 1000
    np.testing.assert_allclose(wall.points[:, 2], 1, 1e-4)
    colors = [set(wall.attributes[name]) for name in ("red", "green", "blue")]
    assert colors == [{255}, {128}, {0}]


def test_frames_are_a_sequence_that_pickles(room):
    frames = read_frames(room)
    last = frames[-1]
    assert (len(frames), frames.has_color, last.depth_scale) == (3, True, 0.001)
    assert last.path.endswith("frame-000002.depth.png")
    assert_same(last.depth, np.full((24, 32), 1500, np.uint16))
    assert last.intrinsics.tolist() == [[40, 0, 15.5], [0, 41, 11.5], [0, 0, 1]]
    assert last.pose[2:].tolist() == [[0, 0, 1, 0.5], [0, 0, 0, 1]]
    assert last.to("cpu").color[0, 0].tolist() == [255, 128, 0]
    assert [it.depth[0, 0] for it in pickle.loads(pickle.dumps(frames[::-2]))] == [1500, 1000]
    with pytest.raises(IndexError, match="there are 3 frames"):
        frames[3]


@pytest.mark.parametrize("intrinsics", [(9, 8, 7, 6), np.array([[9, 0, 7], [0, 8, 6], [0, 0, 1]])])
def test_the_caller_may_know_better_than_the_folder(room, intrinsics):
    frames = read_frames(room, intrinsics=intrinsics, depth_scale=0.5, color=False)
    assert frames[0].intrinsics.tolist() == [[9, 0, 7], [0, 8, 6], [0, 0, 1]]
    assert (frames.has_color, frames[0].color, frames[0].depth_scale) == (False, None, 0.5)


def test_what_a_folder_lacks_is_named(room):
    (room / "frame-000001.pose.txt").unlink()
    (room / "frame-000002.color.png").unlink()
    with pytest.warns(UserWarning, match="1 of 3 depth images have no pose|1 of 2 frames") as said:
        assert len(read_frames(room)) == 2
    assert len(said) == 2
    with pytest.raises(ValueError, match="intrinsics"):
        read_frames(room, intrinsics=(1, 2))
    (room / "camera-intrinsics.txt").unlink()
    with pytest.raises(ValueError, match=r"try intrinsics=\(\d"):
        read_frames(room)
    with pytest.raises(FileNotFoundError):
        read_frames(room / "missing")


@pytest.mark.data
def test_a_real_frame_is_as_other_readers_have_it():
    frames = read_frames(data("rgbd"))
    frame, name = frames[1], str(data("rgbd/frame-000100"))
    assert len(frames) == 10
    assert_same(frame.depth, np.asarray(Image.open(f"{name}.depth.png")))
    assert np.abs(frame.color - np.asarray(Image.open(f"{name}.color.jpg"), float)).mean() < 1
    np.testing.assert_allclose(frame.pose @ np.loadtxt(f"{name}.pose.txt"), np.eye(4), atol=1e-9)


@pytest.mark.data
def test_the_real_room_has_the_faces_that_a_dense_loop_gave():
    volume = pointmill.Tsdf(0.02)
    for frame in read_frames(data("rgbd"), color=False):
        volume.integrate(frame.depth, frame.intrinsics, frame.pose, depth_scale=frame.depth_scale)
    assert len(volume.mesh().faces) == pytest.approx(126_000, rel=0.01)
