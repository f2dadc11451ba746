"""Fusing depth frames."""

import copy
import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from support import ROOT, assert_same, host

from pointmill import Integrated, Tsdf, marching_cubes_blocks

WALL = np.full((8, 8), 1000, np.uint16)
CAMERA = [[8, 0, 3.5], [0, 8, 3.5], [0, 0, 1]]
AHEAD = np.eye(4)


def wall(depth=WALL, color=None, **options):
    volume = Tsdf(0.1, 0.2, origin=0.05, color=color is not None, **options)
    volume.integrate(depth, CAMERA, AHEAD, color, depth_scale=0.001)
    return volume


def fuse(volume, steps, convert=np.asarray):
    """Coloured frames of a bumpy wall with holes, from a camera that slides and turns."""
    for step in steps:
        random, (c, s) = np.random.default_rng(step), (np.cos(step / 9), np.sin(step / 9))
        depth = random.uniform(1, 1.1, (8, 8)) * (random.random((8, 8)) > 0.1)
        pose = np.array([[c, 0, s, step / 10], [0, 1, 0, 0], [-s, 0, c, 0]])
        color = random.integers(0, 256, (8, 8, 3), np.uint8)
        volume.integrate(convert(depth), convert(np.array(CAMERA)), convert(pose), convert(color))
    return volume


def empty(backend=None):
    return Tsdf(0.04, origin=(0.01, 0.02, 0.03), max_weight=3, color=True, backend=backend)


def test_one_frame_of_a_wall(convert, backend):
    orange = np.broadcast_to(np.uint8([255, 128, 0]), (8, 8, 3))
    volume = wall(convert(WALL), convert(orange), backend=backend)
    blocks, mesh = volume.blocks(), volume.mesh(normals=True)
    assert type(blocks.values) is type(mesh.vertices) is type(convert(WALL))
    block = host(blocks.coords).tolist().index([0, 0, 1])
    assert host(blocks.values)[block, :4, 0, 0] == pytest.approx([0.75, 0.25, -0.25, -0.75], 1e-5)
    assert host(blocks.weights)[block, :5, 0, 0].tolist() == [1, 1, 1, 1, 0]
    assert len(mesh.faces) == 2 * 9 * 9
    np.testing.assert_allclose(host(mesh.vertices)[:, 2], 1, 1e-6)
    assert (host(mesh.normals)[:, 2] < -0.99).all()
    assert (host(mesh.attributes) == [255, 128, 0]).all()
    assert (volume.block_count, len(volume.mesh(1).faces)) == (len(blocks.coords), 0)


def test_a_frame_counts_its_samples_and_its_unused_pixels():
    depth = np.ma.masked_array(np.ones((8, 8)), np.arange(64).reshape(8, 8) == 63)
    depth[0, :6] = 0, -1, np.nan, np.inf, 0.1, 9
    volume = Tsdf(0.1)
    done = volume.integrate(depth, CAMERA, AHEAD, near=0.5, far=2)
    assert done == Integrated(volume.blocks().weights.sum(), missing=5, clipped=2)


@pytest.mark.parametrize("dtype", [np.int32, np.int64, np.uint32])
def test_depth_of_any_integer_type_reads_alike(convert, dtype):
    depth = WALL.copy()
    depth[2] = 65535
    assert_same(wall(convert(depth.astype(dtype))).blocks(), wall(depth).blocks())


def test_depth_in_the_wrong_unit_gives_no_face():
    assert wall(np.ones((8, 8), np.float32)).mesh().faces.shape == (0, 3)
    assert empty().mesh().attributes.shape == (0, 3)


def test_every_backend_and_kind_of_array_gives_the_same_bytes(convert, backend):
    expected = fuse(empty(), range(5))
    for volume in (fuse(empty(backend), range(5), convert), fuse(empty(), range(5), convert)):
        assert_same(volume.blocks(), expected.blocks())
        assert_same(volume.mesh(1, normals=True), expected.mesh(1, normals=True))


def test_the_mesh_is_that_of_the_blocks():
    volume = fuse(empty(), range(3))
    blocks, placement = volume.blocks(), {"spacing": volume.spacing, "origin": volume.origin}
    extras = {"weights": blocks.weights, "attributes": blocks.colors}
    mesh = marching_cubes_blocks(blocks.values, blocks.coords, **extras, **placement)
    assert len(mesh.faces) > 1000
    assert_same([mesh.vertices, mesh.faces], [volume.mesh().vertices, volume.mesh().faces])


def test_a_stored_volume_goes_on_to_the_same_bytes(convert, backend, tmp_path):
    half, expected = fuse(empty(), range(3), convert), fuse(empty(), range(5)).blocks()
    half.save(tmp_path / "half.npz")
    loaded = Tsdf.load(tmp_path / "half.npz", backend=backend)
    for volume in (loaded, pickle.loads(pickle.dumps(half)), copy.copy(half), half):
        assert_same(fuse(volume, range(3, 5), convert).blocks(), expected)
        assert type(volume.blocks().values) is type(convert(WALL))
    assert repr(loaded) == repr(empty(backend))
    assert (loaded.truncation, loaded.max_weight, loaded.has_color) == (pytest.approx(0.2), 3, True)
    assert pickle.loads(pickle.dumps(Tsdf(1))).blocks().values.shape == (0, 8, 8, 8)


def test_a_volume_that_the_program_wrote_loads():
    volume = Tsdf.load(ROOT / "interface/stored/0.2/fused.npz")
    assert (volume.block_count, len(volume.mesh().faces)) == (1, 18)


def test_later_frames_may_be_any_kind_of_array(convert):
    volume = fuse(fuse(empty(), [0], convert), [1], torch.tensor)
    assert_same(fuse(volume, [2]).blocks(), fuse(empty(), range(3)).blocks())
    assert type(volume.mesh().faces) is type(convert(WALL))


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"pose": np.diag([1, 1, 0, 1])}, ValueError, "pose"),
        ({"pose": np.eye(3)}, TypeError, "pose is"),
        ({"intrinsics": np.ones((3, 3))}, ValueError, "intrinsics is"),
        ({"depth_scale": None}, ValueError, "depth_scale is not set"),
        ({"depth": WALL.astype(int) * 70}, ValueError, "depth spans 70000"),
        ({"depth": WALL[None]}, ValueError, "depth"),
        ({"color": np.zeros((4, 8, 3), np.uint8)}, ValueError, r"\[8, 8, 3\]"),
        ({"color": np.ones((8, 8, 3))}, TypeError, "color has dtype float64"),
        ({"near": 2, "far": 1}, ValueError, "near is 2"),
        ({"depth_scale": 100}, (ValueError, MemoryError), "depth_scale"),
    ],
)
def test_a_bad_frame_is_named_and_changes_nothing(backend, change, error, message):
    volume = fuse(empty(backend), [0])
    before = volume.blocks()
    frame = {"depth": WALL, "intrinsics": CAMERA, "pose": AHEAD, "depth_scale": 0.001}
    with pytest.raises(error, match=message):
        volume.integrate(**{**frame, **change})
    assert_same(volume.blocks(), before)


def test_bad_volumes_are_named(tmp_path):
    for name, value in [("spacing", 0), ("truncation", -1), ("max_weight", 0), ("backend", "tpu")]:
        with pytest.raises(ValueError, match=f"{name} is"):
            Tsdf(**{"spacing": 1, name: value})
    with pytest.raises(ValueError, match="color"):
        fuse(Tsdf(0.1), [0])
    with pytest.raises(FileNotFoundError):
        Tsdf.load(tmp_path / "other.npz")
    np.savez(tmp_path / "other.npz", values=WALL)
    with pytest.raises(ValueError, match="not a fused volume"):
        Tsdf.load(tmp_path / "other.npz")


def test_threads_take_turns():
    volume = Tsdf(0.1)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: volume.integrate(WALL / 1000, CAMERA, AHEAD), range(20)))
    assert np.unique(volume.blocks().weights).tolist() == [0, 20]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_forked_child_goes_on_with_its_own_copy():
    volume, expected = fuse(empty(), [0]), fuse(empty(), [0, 1]).mesh()
    go_on = lambda: assert_same(fuse(volume, [1]).mesh(), expected)  # noqa: E731
    child = multiprocessing.get_context("fork").Process(target=go_on, daemon=True)
    child.start()
    child.join(60)
    assert (child.exitcode, volume.blocks().weights.max()) == (0, 1)


@pytest.mark.gpu
def test_a_volume_stays_on_the_stream_of_its_first_frame():
    with torch.cuda.stream(torch.cuda.Stream()):
        volume = fuse(empty(), [0], lambda array: torch.tensor(array, device="cuda"))
        assert volume.mesh().vertices.is_cuda
    with pytest.raises(ValueError, match="another CUDA stream"):
        volume.mesh()
