"""Geometry operations that give the same bytes on CUDA, OpenCL and the CPU.

Every operation takes NumPy, PyTorch or CuPy arrays with any strides, and returns arrays of the
kind of its first one, on the same device. CUDA arrays are used in place, on the current stream.

``backend`` says where the work runs. ``None`` is where the data is. ``"cpu"``, ``"cuda"`` and
``"opencl"``, with an optional device number as in ``"cuda:1"``, never fall back. ``"auto"`` takes a
GPU if there is one.

``pointmill.torch`` has the same functions with gradients, ``pointmill.compat`` has other libraries'
signatures, and ``pointmill.dask`` samples on a cluster. Each is imported only on request.
"""

from pointmill._blocks import marching_cubes_blocks
from pointmill._cloud import Cloud
from pointmill._composite import composite
from pointmill._engines import Device, devices, release_memory
from pointmill._files import read_points, write_points
from pointmill._finishing import KeptParts, Topology, keep_parts, smooth, topology
from pointmill._frames import Frame, Frames, read_frames
from pointmill._fusion import Integrated, Tsdf, TsdfBlocks
from pointmill._invert import Inverted, invert_neighbors
from pointmill._marching_cubes import Mesh, marching_cubes
from pointmill._native import VERSION as _VERSION
from pointmill._neighbors import (
    FarthestPoints,
    NearestNeighbors,
    NeighborIndex,
    RadiusNeighbors,
    knn,
    radius_neighbors,
    sample_farthest,
)
from pointmill._project import project
from pointmill._rasterize import Bins, Fragments, bin_points, rasterize
from pointmill._reduce import reduce, spread
from pointmill._results import Dropped
from pointmill._sample import Samples, sample
from pointmill._sample_files import SampledFiles, sample_files
from pointmill._surfaces import Volume, read_volume, write_mesh
from pointmill._voxelize import PaddedVoxels, Voxels, voxelize, voxelize_padded

__version__ = _VERSION

__all__ = [
    "Bins",
    "Cloud",
    "Device",
    "Dropped",
    "FarthestPoints",
    "Fragments",
    "Frame",
    "Frames",
    "Integrated",
    "Inverted",
    "KeptParts",
    "Mesh",
    "NearestNeighbors",
    "NeighborIndex",
    "PaddedVoxels",
    "RadiusNeighbors",
    "SampledFiles",
    "Samples",
    "Topology",
    "Tsdf",
    "TsdfBlocks",
    "Volume",
    "Voxels",
    "bin_points",
    "composite",
    "devices",
    "invert_neighbors",
    "keep_parts",
    "knn",
    "marching_cubes",
    "marching_cubes_blocks",
    "project",
    "radius_neighbors",
    "rasterize",
    "read_frames",
    "read_points",
    "read_volume",
    "reduce",
    "release_memory",
    "sample",
    "sample_farthest",
    "sample_files",
    "smooth",
    "spread",
    "topology",
    "voxelize",
    "voxelize_padded",
    "write_mesh",
    "write_points",
]
