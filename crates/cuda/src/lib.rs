//! The CUDA backend of pointmill.
