"""Other libraries' functions, with their arguments, dtypes, axis order and winding.

``PointToVoxel`` is spconv's, ``voxelize`` and ``invert_neighbors_list`` are Open3D-ML's,
``rasterize_points`` is PyTorch3D's and ``marching_cubes`` is scikit-image's. None of those packages
is needed. Each docstring says where the result differs on purpose.
"""

from pointmill.compat._open3d import invert_neighbors_list, voxelize
from pointmill.compat._pytorch3d import rasterize_points
from pointmill.compat._skimage import marching_cubes
from pointmill.compat._spconv import PointToVoxel

__all__ = [
    "PointToVoxel",
    "invert_neighbors_list",
    "marching_cubes",
    "rasterize_points",
    "voxelize",
]
