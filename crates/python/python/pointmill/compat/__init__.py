"""Other libraries' functions, with their arguments, dtypes, axis order and winding.

- spconv: ``PointToVoxel``, ``Point2VoxelCPU3d``, ``gather_features_by_pc_voxel_id``
- mmcv: ``Voxelization``, ``DynamicScatter``, which are modules of PyTorch and so need it
- Open3D-ML: ``voxelize``, ``invert_neighbors_list``, ``fixed_radius_search``, ``knn_search``,
  ``ragged_to_dense``, ``reduce_subarrays_sum``
- torch_cluster: ``knn``, ``knn_graph``, ``radius``, ``radius_graph``, ``fps``
- PointNet++: ``ball_query``, ``furthest_point_sample``
- PyTorch3D: ``rasterize_points``
- scikit-image: ``marching_cubes``

None of those packages is needed. Each docstring says where the result differs on purpose.
"""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from pointmill.compat._open3d import (
    fixed_radius_search,
    invert_neighbors_list,
    knn_search,
    voxelize,
)
from pointmill.compat._pointnet2 import ball_query, furthest_point_sample
from pointmill.compat._pytorch3d import rasterize_points
from pointmill.compat._ragged import ragged_to_dense, reduce_subarrays_sum
from pointmill.compat._skimage import marching_cubes
from pointmill.compat._spconv import Point2VoxelCPU3d, PointToVoxel, gather_features_by_pc_voxel_id
from pointmill.compat._torch_cluster import fps, knn, knn_graph, radius, radius_graph

__all__ = [
    "Point2VoxelCPU3d",
    "PointToVoxel",
    "ball_query",
    "fixed_radius_search",
    "fps",
    "furthest_point_sample",
    "gather_features_by_pc_voxel_id",
    "invert_neighbors_list",
    "knn",
    "knn_graph",
    "knn_search",
    "marching_cubes",
    "radius",
    "radius_graph",
    "ragged_to_dense",
    "rasterize_points",
    "reduce_subarrays_sum",
    "voxelize",
]

# Without PyTorch, `import *` must not ask for its modules.
if find_spec("torch"):
    __all__ += ["DynamicScatter", "Voxelization"]

if TYPE_CHECKING:
    from pointmill.compat._mmcv import DynamicScatter, Voxelization
else:

    def __getattr__(name: str) -> type:
        if name not in ("DynamicScatter", "Voxelization"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from pointmill.compat import _mmcv

        return getattr(_mmcv, name)
