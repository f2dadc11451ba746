//! Marching cubes.

use pointmill::backend::{MeshJob, TrianglesJob};
use pointmill::{DType, Input, Inside, MeshOptions, Volume};
use pyo3::prelude::*;

use crate::arguments::{self, Any, choice, per_axis, set};
use crate::engine::{Engine, Returned};
use crate::outputs::{Arrays, Kept};

#[pyfunction]
pub fn marching_cubes<'py>(
    engine: &Engine,
    volume: Any<'py>,
    weights: Option<Any<'py>>,
    level: f64,
    inside: &str,
    min_weight: f64,
    spacing: Option<Any<'py>>,
    origin: Option<Any<'py>>,
    pose: Option<Any<'py>>,
    affine: Option<Any<'py>>,
    dtype: &str,
    normals: bool,
    active_cells: bool,
    clean_up: bool,
    triangles: bool,
) -> Returned<'py> {
    let axes = |name, value: Option<Any<'_>>| value.map(|axes| per_axis(name, &axes)).transpose();
    let matrix =
        |name, value: Option<Any<'_>>| value.map(|rows| arguments::affine(name, &rows)).transpose();
    let mut options = MeshOptions::new(level)
        .inside(choice("inside", inside, &[("below", Inside::Below), ("above", Inside::Above)])?)
        .min_weight(min_weight)
        .normals(normals)
        .active_cells(active_cells)
        .clean_up(clean_up);
    options = set(options, axes("spacing", spacing)?, MeshOptions::spacing);
    options = set(options, axes("origin", origin)?, MeshOptions::origin);
    options = set(options, matrix("pose", pose)?, MeshOptions::pose);
    options = set(options, matrix("affine", affine)?, MeshOptions::affine);
    let dtype = choice("dtype", dtype, &[("float32", DType::F32), ("float64", DType::F64)])?;
    let view = engine.view(&volume)?;
    let samples = match engine.optional_view(&weights)? {
        Some(weights) => Volume::weighted(Input::new(view), Input::new(weights)),
        None if view.shape().len() == 4 => Volume::interleaved(Input::new(view)),
        None => Volume::new(Input::new(view)),
    };
    engine.run(volume.py(), |backend| {
        let mesh = backend.marching_cubes(&MeshJob::new(samples, dtype, &options)?)?;
        let loose = triangles.then(|| backend.triangles(&TrianglesJob::new(&mesh))).transpose()?;
        let arrays = Arrays::default()
            .and(&mesh.vertices)
            .and(&mesh.faces)
            .and(&mesh.normals)
            .and(mesh.active_cells.as_ref().map(|active| &active.cells))
            .and(mesh.active_cells.as_ref().map(|active| &active.face_counts))
            .and(loose.as_ref().map(|loose| &loose.corners))
            .and(loose.as_ref().map(|loose| &loose.normals));
        Ok((arrays, Kept::Nothing))
    })
}
