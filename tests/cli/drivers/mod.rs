//! Awkward drivers, as imitated by the libraries in `tests/mocks`.

#[cfg(feature = "cuda")]
mod cuda;
mod mocks;
#[cfg(feature = "opencl")]
mod opencl;
