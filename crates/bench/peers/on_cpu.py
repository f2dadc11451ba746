"""The peers on the CPU. Those that can use threads get as many as pointmill has."""

from importlib.metadata import version
from typing import Any

import numpy as np

import on_fusion
import on_neighbors
from contest import Array, Disagreement, Peer, expect_equal
from ours import THREADS, Exported


def spconv_voxelize(workload: Exported) -> Peer:
    from cumm import tensorview
    from spconv.utils import Point2VoxelCPU3d

    points, ours = workload.inputs["points"], workload.results
    voxelizer = Point2VoxelCPU3d(
        vsize_xyz=[0.05, 0.05, 0.1],
        coors_range_xyz=[0, -40, -3, 70.4, 40, 1],
        num_point_features=points.shape[1],
        max_num_voxels=workload.task["max_voxels"],
        max_num_points_per_voxel=workload.task["padded"],
    )

    def run() -> Any:
        return voxelizer.point_to_voxel(tensorview.from_numpy(points))

    def check(results: Any) -> None:
        voxels, zyx, counts = (result.numpy() for result in results)
        expect_equal("voxels", voxels, ours["voxels"])
        expect_equal("coords", zyx[:, ::-1], ours["coords"])
        expect_equal("counts", counts, ours["counts"])

    return Peer("spconv", version("spconv"), run, check)


def cell_keys(cells: Array, side: int) -> Array:
    x, y, z = cells.astype(np.int32).T
    return np.asarray(x + side * (y + side * z))


def numpy_sample(workload: Exported) -> Peer:
    points, side = workload.inputs["points"], workload.task["cells"]
    size, empty, block = np.float32(1 / side), np.iinfo(np.int64).max, 1 << 15

    def run() -> Array:
        table = np.full(side**3, empty)
        # In blocks, so that the temporaries stay in the cache.
        for start in range(0, len(points), block):
            scaled = points[start : start + block] / size
            cells = np.floor(scaled)
            x, y, z = np.square((scaled - cells - np.float32(0.5)) * size).T
            scores = (x + y + z).view(np.int32).astype(np.int64)
            bids = scores << 32 | np.arange(start, start + len(scores))
            np.minimum.at(table, cell_keys(cells, side), bids)
        return np.asarray(table[table != empty], np.int32)

    def check(indices: Array) -> None:
        expect_equal("indices", indices, workload.results["indices"])

    return Peer("NumPy dense table", np.__version__, run, check)


def small_gicp_sample(workload: Exported) -> Peer:
    import small_gicp

    points, side = workload.inputs["points"], workload.task["cells"]
    cloud = small_gicp.PointCloud(points.astype(np.float64))

    def run() -> Any:
        return small_gicp.voxelgrid_sampling(cloud, 1 / side, num_threads=THREADS)

    def check(means: Any) -> None:
        # It gives means, and with threads it gives a few cells twice, so only the cells compare.
        theirs = np.unique(cell_keys(means.points()[:, :3] * side, side))
        expect_equal("cells", theirs, cell_keys(points[workload.results["indices"]] * side, side))

    return Peer("small_gicp", version("small_gicp"), run, check)


def scipy_invert(workload: Exported) -> Peer:
    from scipy.sparse import csr_array

    inputs, ours, rows = workload.inputs, workload.results, workload.task["rows"]
    parts = inputs["attributes"].ravel(), inputs["indices"], inputs["row_splits"].astype(np.int32)

    def check(transposed: Any) -> None:
        expect_equal("row_splits", transposed.indptr, ours["row_splits"])
        expect_equal("indices", transposed.indices, ours["indices"])
        expect_equal("attributes", transposed.data, ours["attributes"].ravel())

    return Peer("SciPy tocsc", version("scipy"), csr_array(parts, (rows, rows)).tocsc, check)


def vtk_mesh(workload: Exported) -> Peer:
    from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
    from vtkmodules.vtkCommonCore import vtkSMPTools
    from vtkmodules.vtkCommonDataModel import vtkImageData
    from vtkmodules.vtkFiltersCore import vtkFlyingEdges3D

    if not vtkSMPTools.SetBackend("STDThread"):
        raise RuntimeError("this build of VTK has no threads")
    vtkSMPTools.Initialize(THREADS)
    volume, ours = workload.inputs["volume"], workload.results
    image = vtkImageData()
    image.SetDimensions(volume.shape[::-1])
    image.GetPointData().SetScalars(numpy_to_vtk(volume.ravel()))
    edges = vtkFlyingEdges3D()
    edges.SetInputData(image)
    edges.SetValue(0, 0.0)
    edges.ComputeNormalsOff()
    edges.ComputeGradientsOff()
    edges.ComputeScalarsOff()

    def run() -> Any:
        edges.Modified()
        edges.Update()
        return edges.GetOutput()

    def check(mesh: Any) -> None:
        vertices = vtk_to_numpy(mesh.GetPoints().GetData())
        expect_equal("faces", mesh.GetNumberOfCells(), len(ours["faces"]))
        expect_equal("vertices", len(vertices), len(ours["vertices"]))
        # The two number their vertices differently, and round differently.
        gap = np.abs(np.sort(vertices, axis=0) - np.sort(ours["vertices"], axis=0)).max()
        if gap > 1e-3:
            raise Disagreement(f"the vertices are up to {gap} of a cell apart")

    return Peer("VTK Flying Edges", version("vtk"), run, check)


PEERS = {
    "voxelize-sweep": [spconv_voxelize],
    "sample-cube-10m-fine": [numpy_sample, small_gicp_sample],
    "invert-random": [scipy_invert],
    "mesh-sphere-256": [vtk_mesh],
    "mesh-gyroid-256": [vtk_mesh],
    "knn-sweep": [on_neighbors.pykdtree_knn, on_neighbors.scipy_knn],
    "knn-cube-1m": [on_neighbors.pykdtree_knn, on_neighbors.scipy_knn],
    "radius-sweep": [on_neighbors.scipy_pairs],
    "radius-cube-1m": [on_neighbors.scipy_pairs],
    "farthest-sweep": [on_neighbors.fpsample_buckets],
    "fuse-and-mesh-room-10mm": [on_fusion.open3d_fuse_and_mesh],
}
