//! The CUDA kernels of pointmill, as embedded PTX.
