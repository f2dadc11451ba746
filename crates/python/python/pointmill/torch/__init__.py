"""Every operation as a PyTorch operator, with gradients where it has them.

Each function takes the arguments of its namesake in :mod:`pointmill` and gives the same values.
They work under ``torch.compile``, ``torch.export``, ``torch.jit.trace``, ``torch.func.grad`` and
autocast. Gradients are the same bytes on every run and device. Those of ``reduce`` and ``spread``
can be differentiated again, and the others raise an error if that is tried.

``Tsdf``, ``read_frames``, ``keep_parts``, ``smooth`` and ``topology`` are not operators: they are
those of :mod:`pointmill`, which take tensors too.

Importing this module also lets ``torch.load`` read results.
"""

from pointmill import (
    Bins,
    Dropped,
    FarthestPoints,
    Fragments,
    Frame,
    Frames,
    Integrated,
    Inverted,
    KeptParts,
    Mesh,
    NearestNeighbors,
    PaddedVoxels,
    RadiusNeighbors,
    Samples,
    Topology,
    Tsdf,
    TsdfBlocks,
    Voxels,
    keep_parts,
    read_frames,
    smooth,
    topology,
)
from pointmill.torch._blocks import marching_cubes_blocks
from pointmill.torch._composite import composite
from pointmill.torch._invert import invert_neighbors
from pointmill.torch._marching_cubes import marching_cubes
from pointmill.torch._neighbor_index import NeighborIndex
from pointmill.torch._neighbors import knn, radius_neighbors, sample_farthest
from pointmill.torch._project import project
from pointmill.torch._rasterize import bin_points, rasterize
from pointmill.torch._reduce import reduce, spread
from pointmill.torch._sample import sample
from pointmill.torch._voxelize import voxelize, voxelize_padded

__all__ = [
    "Bins",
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
    "Samples",
    "Topology",
    "Tsdf",
    "TsdfBlocks",
    "Voxels",
    "bin_points",
    "composite",
    "invert_neighbors",
    "keep_parts",
    "knn",
    "marching_cubes",
    "marching_cubes_blocks",
    "project",
    "radius_neighbors",
    "rasterize",
    "read_frames",
    "reduce",
    "sample",
    "sample_farthest",
    "smooth",
    "spread",
    "topology",
    "voxelize",
    "voxelize_padded",
]
