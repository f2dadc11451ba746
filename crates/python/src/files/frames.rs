//! Folders of depth frames.

use std::path::PathBuf;

use numpy::{IntoPyArray, PyArray2, PyArray3};
use pointmill_io::{FrameOptions, intrinsics_from};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arguments::set;
use crate::error::file_exception;
use crate::fork::detached;

type Color<'py> = Option<Bound<'py, PyArray3<u8>>>;
/// The depth; fx, fy, cx and cy; the pose, the colour, the depth's scale and its file.
type Frame<'py> = (Bound<'py, PyArray2<u16>>, [f64; 4], [[f64; 4]; 3], Color<'py>, f64, PathBuf);

#[pyclass(frozen, module = "pointmill._native")]
pub struct DepthFolder(pointmill_io::DepthFolder);

#[pymethods]
impl DepthFolder {
    #[new]
    fn new(
        py: Python<'_>,
        folder: PathBuf,
        intrinsics: Option<Vec<f64>>,
        depth_scale: Option<f64>,
        color: bool,
    ) -> PyResult<Self> {
        let intrinsics = intrinsics.map(|numbers| intrinsics_from(&numbers)).transpose();
        let refuse = |error| PyValueError::new_err(format!("intrinsics: {error}"));
        let mut options = FrameOptions::default().color(color);
        options = set(options, intrinsics.map_err(refuse)?, FrameOptions::intrinsics);
        options = set(options, depth_scale, FrameOptions::depth_scale);
        let open = || pointmill_io::DepthFolder::open(folder, &options);
        detached(py, || {
            open().map(Self).map_err(|error| match error.remedy() {
                Some(("intrinsics", usual)) => {
                    PyValueError::new_err(format!("{error}; try intrinsics=({usual})"))
                }
                _ => file_exception(error),
            })
        })
    }

    /// The frames, the depth images that have no pose, and the frames that have no colour.
    fn counts(&self) -> (usize, usize, usize) {
        (self.0.len(), self.0.without_pose(), self.0.without_color())
    }

    fn read<'py>(&self, py: Python<'py>, index: usize) -> PyResult<Frame<'py>> {
        let frame = detached(py, || self.0.read(index).map_err(file_exception))?;
        let (depth, color) = (frame.depth.into_pyarray(py), frame.color);
        let color = color.map(|color| color.into_pyarray(py));
        Ok((depth, frame.intrinsics, frame.pose, color, frame.depth_scale, frame.path))
    }
}
