//! Marching cubes, and its gradients.

use pointmill::backend::{MeshBackwardJob, MeshJob, Operations, TrianglesJob};
use pointmill::{DType, Input, Inside, Mesh, MeshOptions, Volume};
use pyo3::prelude::*;

use crate::arguments::{self, Any, choice, extract, per_axis, set};
use crate::engine::{Engine, Returned};
use crate::outputs::{Arrays, Kept};

/// `level`, `inside` and `min_weight`; `spacing`, `origin`, `pose` and `affine`; `dtype`; then
/// `normals`, `active_cells` and `clean_up`.
pub type MeshArguments<'py> = (f64, String, f64, [Option<Any<'py>>; 4], String, [bool; 3]);

/// The options, and the type of the vertices.
pub fn options(
    (level, inside, min_weight, placement, dtype, wanted): MeshArguments<'_>,
) -> PyResult<(MeshOptions, DType)> {
    let ([spacing, origin, pose, affine], [normals, active_cells, clean_up]) = (placement, wanted);
    let axes = |name, value: Option<Any<'_>>| value.map(|axes| per_axis(name, &axes)).transpose();
    let matrix =
        |name, value: Option<Any<'_>>| value.map(|rows| arguments::affine(name, &rows)).transpose();
    let mut options = MeshOptions::new(level)
        .inside(choice("inside", &inside, &[("below", Inside::Below), ("above", Inside::Above)])?)
        .min_weight(min_weight)
        .normals(normals)
        .active_cells(active_cells)
        .clean_up(clean_up);
    options = set(options, axes("spacing", spacing)?, MeshOptions::spacing);
    options = set(options, axes("origin", origin)?, MeshOptions::origin);
    options = set(options, matrix("pose", pose)?, MeshOptions::pose);
    options = set(options, matrix("affine", affine)?, MeshOptions::affine);
    Ok((options, choice("dtype", &dtype, &[("float32", DType::F32), ("float64", DType::F64)])?))
}

pub fn offset(options: MeshOptions, index_offset: Option<Any<'_>>) -> PyResult<MeshOptions> {
    let whole = |offset| extract("index_offset", &offset, "three integers, for x, y and z");
    Ok(set(options, index_offset.map(whole).transpose()?, MeshOptions::index_offset))
}

/// The fields of Python's `Mesh`.
pub fn outputs<T>(
    backend: &dyn Operations,
    mesh: Mesh<T>,
    triangles: bool,
) -> pointmill::Result<(Arrays, Kept)> {
    let loose = triangles.then(|| backend.triangles(&TrianglesJob::new(&mesh))).transpose()?;
    let arrays = Arrays::default()
        .and(&mesh.vertices)
        .and(&mesh.faces)
        .and(&mesh.normals)
        .and(mesh.active_cells.as_ref().map(|active| &active.cells))
        .and(mesh.active_cells.as_ref().map(|active| &active.face_counts))
        .and(loose.as_ref().map(|loose| &loose.corners))
        .and(loose.as_ref().map(|loose| &loose.normals))
        .and(&mesh.edges)
        .and(&mesh.attributes);
    Ok((arrays, Kept::Counts(mesh.dropped)))
}

fn samples<'a>(
    engine: &Engine,
    volume: &'a Any<'_>,
    weights: &'a Option<Any<'_>>,
) -> PyResult<Volume<'a>> {
    let view = engine.view(volume)?;
    Ok(match engine.optional_view(weights)? {
        Some(weights) => Volume::weighted(Input::new(view), Input::new(weights)),
        None if view.shape().len() == 4 => Volume::interleaved(Input::new(view)),
        None => Volume::new(Input::new(view)),
    })
}

#[pyfunction]
pub fn marching_cubes<'py>(
    engine: &Engine,
    volume: Any<'py>,
    weights: Option<Any<'py>>,
    attributes: Option<Any<'py>>,
    arguments: MeshArguments<'py>,
    index_offset: Option<Any<'py>>,
    edges: bool,
    triangles: bool,
) -> Returned<'py> {
    let (options, dtype) = options(arguments)?;
    let options = offset(options.edges(edges), index_offset)?;
    let attributes = engine.optional_view(&attributes)?.map(Input::new);
    let samples = set(samples(engine, &volume, &weights)?, attributes, Volume::attributes);
    engine.run(volume.py(), |backend| {
        let mesh = backend.marching_cubes(&MeshJob::new(samples, dtype, &options)?)?;
        outputs(backend, mesh, triangles)
    })
}

#[pyfunction]
pub fn marching_cubes_backward<'py>(
    engine: &Engine,
    volume: Any<'py>,
    arguments: MeshArguments<'py>,
    edges: Any<'py>,
    gradient: Any<'py>,
) -> Returned<'py> {
    let ((options, dtype), samples) = (options(arguments)?, samples(engine, &volume, &None)?);
    let (edges, gradient) = (engine.view(&edges)?, engine.view(&gradient)?);
    engine.run(volume.py(), |backend| {
        let job = MeshBackwardJob::new(MeshJob::new(samples, dtype, &options)?, edges, gradient)?;
        let found = backend.marching_cubes_backward(&job)?;
        Ok((Arrays::default().and(&found.samples).and(&found.level), Kept::Nothing))
    })
}
