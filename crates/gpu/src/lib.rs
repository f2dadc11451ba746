//! The host pipelines that pointmill's CUDA and OpenCL backends share.
