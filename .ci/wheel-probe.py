"""Uses an installed wheel as a newcomer would, with nothing but NumPy beside it."""

import importlib.metadata
import tempfile
from pathlib import Path

import numpy as np

import pointmill

readme = (Path(__file__).parents[1] / "README.md").read_text(encoding="utf-8")
metadata = importlib.metadata.metadata("pointmill")
assert metadata["Description-Content-Type"].startswith("text/markdown")
assert metadata["Description"].split() == readme.split()

points = np.random.default_rng(0).random((100_000, 3))
cells = np.unique(np.floor(points / 0.125), axis=0)
assert sorted(pointmill.voxelize(points, 0.125).coords.tolist()) == cells.tolist()
thinned = points[pointmill.sample(points, 0.125).indices]
assert len(thinned) == len(cells)

with tempfile.TemporaryDirectory() as folder:
    path = Path(folder) / "thinned.ply"
    pointmill.write_points(path, thinned)
    assert np.array_equal(pointmill.read_points(path).points, thinned)

# This looks for both GPU drivers, which may be absent.
print(f"pointmill {pointmill.__version__} works, with", pointmill.devices())
