//! Voxelize, sample, invert neighbour lists, rasterize and mesh, with the same bytes on CUDA, OpenCL and the CPU.
