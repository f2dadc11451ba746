"""NIfTI files as nibabel writes them, and their meshes as viewers place them."""

from pathlib import Path

import nibabel
import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose
from support import pointmill, refusal

# Samples of 2, 3 and 4 mm. The surface around the one that is set is an octahedron.
AFFINE = np.array([[2, 0, 0, 10], [0, 3, 0, 20], [0, 0, 4, 30], [0, 0, 0, 1.0]])
SPOT = np.pad(np.ones((1, 1, 1), np.int16), 1)
BOUNDS = np.array([[11, 21.5, 32], [13, 24.5, 36]])
MESH = ["--level=0.5", "--inside=above"]


@pytest.mark.parametrize("version", [nibabel.Nifti1Image, nibabel.Nifti2Image])
@pytest.mark.parametrize(("unit", "size"), [("mm", 1), ("meter", 1000), ("micron", 0.001)])
def test_both_versions_and_every_unit_give_millimetres(version, unit, size):
    image = version(SPOT, np.diag([1 / size] * 3 + [1]) @ AFFINE)
    image.header.set_xyzt_units(unit)
    nibabel.save(image, "in.nii.gz")
    summary = pointmill("mesh", "in.nii.gz", "-o", "out.ply", *MESH)
    assert (summary["unit"], summary["volume"]) == ("mm", pytest.approx(4, rel=1e-5))
    assert_allclose(trimesh.load("out.ply").bounds, BOUNDS, rtol=1e-6)


def test_a_flag_picks_one_volume_of_a_series():
    nibabel.save(nibabel.Nifti1Image(SPOT[..., None] * np.int16([5, 6, 7]), AFFINE), "in.nii")
    assert "--volume 0" in refusal("info", "in.nii")
    assert [pointmill("info", "in.nii", f"--volume={n}")["max"] for n in range(3)] == [5, 6, 7]
    assert "holds 3" in refusal("mesh", "in.nii", "-o", "out.ply", "--volume=3")


def test_a_mesh_says_how_the_patient_lies():
    nibabel.save(nibabel.Nifti1Image(SPOT, AFFINE), "in.nii")
    for name in ("out.ply", "out.obj", "out.stl", "out.glb"):
        pointmill("mesh", "in.nii", "-o", name, *MESH)
    for name in ("out.ply", "out.obj", "out.stl"):
        assert b"SPACE=RAS" in Path(name).read_bytes()[:80]
    # glTF is in metres; its +x is a figure's left, +y is up and +z the front.
    right, front, head = BOUNDS.T / 1000
    assert_allclose(trimesh.load("out.glb").bounds.T, [-right[::-1], head, front], atol=1e-9)


@pytest.mark.parametrize(("stored", "slope", "label"), [(2**30 + 1, 1, 2**30 + 1), (3, 2, 6)])
def test_a_label_is_compared_exactly_and_after_scaling(stored, slope, label):
    image = nibabel.Nifti1Image(SPOT + np.int32(stored - 1), AFFINE)
    image.header.set_slope_inter(slope, 0)
    nibabel.save(image, "in.nii")
    assert pointmill("mesh", "in.nii", "-o", "out.ply", f"--label={label}")["faces"] == 8
    assert_allclose(trimesh.load("out.ply").bounds, BOUNDS, rtol=1e-6)
