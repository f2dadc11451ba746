//! The OpenCL kernels of pointmill, as embedded source.
