//! What a call hands back: its arrays, and what stays on the Rust side.

use pointmill::backend::Buffer;
use pointmill::{BackendKind, DeviceArray, DroppedCounts};
use pyo3::prelude::*;

use crate::error::exception;
use crate::fork::{Local, check_driver, detached};

/// What a result has besides its arrays.
pub enum Kept {
    Nothing,
    Counts(DroppedCounts),
}

/// The arrays of a result, in the order of the fields of its Python class.
#[derive(Default)]
pub struct Arrays(pub Vec<Option<Buffer>>);

impl Arrays {
    /// The whole result of a call that gives one array.
    pub fn only(buffer: Buffer) -> (Self, Kept) {
        (Self(vec![Some(buffer)]), Kept::Nothing)
    }

    /// Adds an array, or `None` for one that was not asked for.
    pub fn and<'a, T: 'a, D: 'a>(
        mut self,
        array: impl Into<Option<&'a DeviceArray<T, D>>>,
    ) -> Self {
        self.0.push(array.into().map(|array| array.buffer().clone()));
        self
    }

    pub fn and_buffer(mut self, buffer: Option<Buffer>) -> Self {
        self.0.push(buffer);
        self
    }
}

/// The Rust side of a result.
#[pyclass(frozen, module = "pointmill._native")]
pub struct Record {
    pub kept: Local<Kept>,
    pub backend: BackendKind,
}

#[pymethods]
impl Record {
    /// The counts, in the order of the fields of `Dropped`. It may wait for the device.
    fn dropped(&self, py: Python<'_>) -> PyResult<[usize; 8]> {
        check_driver(self.backend)?;
        let counts = match &*self.kept {
            Kept::Nothing => return Ok([0; 8]),
            Kept::Counts(counts) => counts,
        };
        // The stream of their call may have been destroyed since.
        let read = || pointmill_cuda::without_borrowed_streams(|| counts.read());
        let lost = detached(py, || read().map_err(exception))?;
        Ok([
            lost.non_finite,
            lost.out_of_range,
            lost.over_voxel_cap,
            lost.over_point_cap,
            lost.clipped,
            lost.padding,
            lost.non_finite_queries,
            lost.unobserved,
        ])
    }
}
