//! `pointmill._native`, the compiled half of the Python package.
//!
//! The Python half converts each array to a type that is taken here, picks the engine and names the
//! results. This half checks the options and runs the work without the interpreter lock.

#![cfg(feature = "python")]
// A function's parameters are the keywords of its Python twin.
#![allow(clippy::too_many_arguments)]

mod arguments;
mod arrays;
mod blocks;
mod capture;
mod composite;
mod dlpack;
mod engine;
mod error;
mod files;
mod finishing;
mod fork;
mod fusion;
mod invert;
mod marching_cubes;
mod neighbors;
mod outputs;
mod project;
mod rasterize;
mod reduce;
mod sample;
mod voxelize;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        blocks::marching_cubes_blocks,
        composite::{composite, composite_backward},
        engine::{Engine, devices},
        files::frames::DepthFolder,
        files::points::{PointFile, read_points, stores_f32, write_points},
        files::sample::sample_files,
        files::surfaces::{read_volume, write_mesh},
        finishing::{keep_parts, smooth, topology},
        fusion::Tsdf,
        invert::invert,
        marching_cubes::{marching_cubes, marching_cubes_backward},
        neighbors::{Tree, distance2_backward, knn, radius_neighbors, sample_farthest},
        outputs::Record,
        project::{project, project_backward},
        rasterize::{bin_points, rasterize, rasterize_backward},
        reduce::{reduce, reduce_backward, spread},
        sample::sample,
        voxelize::{padded_backward, voxelize},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn watch_for_forks(_module: &pyo3::Bound<'_, pyo3::types::PyModule>) -> pyo3::PyResult<()> {
        pointmill_core::fork::watch();
        Ok(())
    }
}
