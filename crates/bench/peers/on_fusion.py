"""The peer of fusion. It has a rule of its own, so the two meshes are close and not equal."""

from typing import Any

import numpy as np

from contest import Array, Disagreement, Peer
from ours import Exported

BLOCK_SIDE = 8
"""Quicker on the room than Open3D's default of 16."""
BLOCK_COUNT = 10_000
"""Just enough for the room at 10 mm, so that Open3D's table never grows."""
RULE = {"depth_scale": 1000.0, "depth_max": 100.0, "trunc_voxel_multiplier": 5.0}


def distances(vertices: Array, others: Array) -> Array:
    from scipy.spatial import KDTree

    return np.asarray(KDTree(others).query(vertices, workers=-1)[0])


def expect_close(theirs: Array, ours: Array, spacing: float) -> None:
    """Open3D updates whole blocks near readings and no others, so a few vertices differ."""
    for name, gaps in [
        ("our vertices from Open3D's", distances(ours, theirs)),
        ("Open3D's vertices from ours", distances(theirs, ours)),
    ]:
        median, most = 1e3 * np.percentile(gaps, [50, 95])
        share = np.mean(gaps <= spacing)
        found = f"median {median:.4f} mm, 95% within {most:.2f} mm, {share:.1%} within a spacing"
        print(f"{len(gaps):,} of {name}: {found}")
        if share < 0.9 or median > 1e3 * spacing / 100:
            raise Disagreement(f"{name}: {found}")


def open3d_fuse_and_mesh(workload: Exported) -> Peer:
    """It takes every core that the process may use. Its mesh always has normals."""
    import open3d

    Tensor, inputs, spacing = open3d.core.Tensor, workload.inputs, workload.task["spacing"]
    fx, fy, cx, cy = inputs["intrinsics"]
    # It takes the floor of a projection, where we round it.
    camera = Tensor(np.array([[fx, 0, cx + 0.5], [0, fy, cy + 0.5], [0, 0, 1]]))
    frames = []
    for number, pose in enumerate(inputs["poses"]):
        raw = inputs[f"depth-{number}"]
        depth = open3d.t.geometry.Image(Tensor(np.where(raw == 65_535, np.uint16(0), raw)))
        frames.append((depth, camera, Tensor(np.vstack([pose, [0, 0, 0, 1]]))))

    def run() -> Any:
        arrays = ("tsdf", "weight"), (open3d.core.float32,) * 2, (1, 1)
        grid = open3d.t.geometry.VoxelBlockGrid(*arrays, spacing, BLOCK_SIDE, BLOCK_COUNT)
        for frame in frames:
            grid.integrate(grid.compute_unique_block_coordinates(*frame, **RULE), *frame, **RULE)
        return grid.extract_triangle_mesh(weight_threshold=0.0)

    def check(mesh: Any) -> None:
        expect_close(mesh.vertex.positions.numpy(), workload.results["vertices"], spacing)

    return Peer("Open3D VoxelBlockGrid", open3d.__version__, run, check)
