"""Volume and mesh files."""

import numpy as np
import pytest
from support import assert_same, data

import pointmill
from pointmill import read_volume, write_mesh

BALL = np.linalg.norm(np.indices((5, 6, 7)) - 2.2, axis=0).astype(np.float32) - 1.5
CORNERS = np.eye(3) + 0.1


def test_a_saved_volume_becomes_a_saved_mesh(tmp_path, convert):
    affine = np.diag([2.0, 3, 4, 1])
    np.savez(tmp_path / "a.npz", values=BALL, weights=np.ones(BALL.shape, bool), affine=affine[:3])
    volume = read_volume(tmp_path / "a.npz")
    assert_same([volume.values, volume.weights, volume.affine], [BALL, np.ones_like(BALL), affine])
    assert volume.space is None
    mesh = pointmill.marching_cubes(convert(volume.values), affine=volume.affine, normals=True)
    colors = np.arange(3 * len(mesh.vertices)).reshape(-1, 3) % 256
    write_mesh(tmp_path / "b.npz", mesh, colors=colors)
    with np.load(tmp_path / "b.npz") as saved:
        assert_same([*saved.values()], [mesh.vertices, mesh.faces, mesh.normals, np.uint8(colors)])


@pytest.mark.data
def test_a_scan_passes_its_space_on(tmp_path):
    scan = read_volume(data("volumes/anatomical.nii"), volume=0)
    assert (scan.values.shape, scan.space, scan.affine[0, 0]) == ((25, 41, 33), "ras", -2)
    write_mesh(tmp_path / "a.obj", CORNERS, [[0, 1, 2]], space=scan.space)
    assert (tmp_path / "a.obj").read_text().startswith("# SPACE=RAS\nv 1.1 0.1 0.1\n")


def test_what_a_mesh_file_cannot_hold_is_refused_or_warned_of(tmp_path):
    for faces, options, message in [
        ([[0, 1, 2]], {}, "narrow=True"),
        ([[0, 1, 3]], {}, "names vertex 3"),
        ([[0, 1, -1]], {}, "faces is -1"),
        ([[0, 1, 2, 0]], {}, r"\[N, 3\]"),
        ([[0, 1, 2]], {"colors": np.full((3, 3), 256)}, "0 to 255"),
        ([[0, 1, 2]], {"space": "lps"}, '"ras"'),
    ]:
        with pytest.raises(ValueError, match=message):
            write_mesh(tmp_path / "a.stl", CORNERS, faces, **options)
    with pytest.raises(TypeError, match="vertices and faces"):
        write_mesh(tmp_path / "a.stl", CORNERS)
    assert not list(tmp_path.iterdir())
    with pytest.warns(UserWarning, match="cannot hold: colors"):
        write_mesh(
            tmp_path / "a.stl", CORNERS, [[0, 1, 2]], colors=np.eye(3, dtype=int), narrow=True
        )
    assert (tmp_path / "a.stl").stat().st_size == 84 + 50


def test_a_meshs_attributes_are_its_colours_if_they_can_be(tmp_path):
    def write(*values):
        attributes = np.broadcast_to(values, (*BALL.shape, len(values)))
        write_mesh(tmp_path / "a.npz", pointmill.marching_cubes(BALL, attributes=attributes))
        with np.load(tmp_path / "a.npz") as saved:
            return saved["colors"][0].tolist() if "colors" in saved else None

    assert write(0.5, 127.4, 255.2) == [1, 127, 255]
    for values in [(1, 2), (-1, 0, 0), (0.2, 0.5, 1), (np.nan, 0, 0)]:
        with pytest.warns(UserWarning, match="cannot hold: attributes"):
            assert write(*values) is None
    with pytest.raises(ValueError, match="fractions"):
        write_mesh(tmp_path / "a.ply", CORNERS, [[0, 1, 2]], colors=np.eye(3) / 2)


def test_one_label_of_a_map(tmp_path):
    np.save(tmp_path / "labels.npy", np.array([[[0, 2**24 + 1, 2**24]]]))
    assert read_volume(tmp_path / "labels.npy", label=2**24 + 1).values.tolist() == [[[0, 1, 0]]]
