//! Turning the reference's parameters into an engine's options.

use pointmill::Grid;

use crate::reference::grid::{self, Cells};
use crate::reference::rasterize::Camera;

pub(super) fn engine_camera(camera: &Camera) -> pointmill::Camera {
    let lens =
        if camera.pinhole { pointmill::Camera::pinhole } else { pointmill::Camera::orthographic };
    lens(camera.image, camera.focal, camera.principal).pose(camera.pose)
}

pub(super) fn engine_grid(grid: &grid::Grid) -> Grid {
    let mut built = match (grid.cells.clone(), grid.range.clone()) {
        (Cells::Size(size), None) => Grid::new(size),
        (Cells::Size(size), Some((min, max))) => Grid::new(size).range(min, max),
        (Cells::Counts(counts), Some((min, max))) => Grid::from_counts(min, max, counts),
        (Cells::Counts(_), None) => panic!("cell counts need a range"),
    };
    built = set(built, grid.origin.clone(), Grid::origin);
    set(built, grid.dimensions, Grid::dimensions)
}

/// Calls a builder's `setter` only if there is a value, so that its default is tested too.
pub(super) fn set<B, V>(builder: B, value: Option<V>, setter: impl FnOnce(B, V) -> B) -> B {
    match value {
        Some(value) => setter(builder, value),
        None => builder,
    }
}
