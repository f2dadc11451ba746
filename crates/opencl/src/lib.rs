//! The OpenCL backend of pointmill.
