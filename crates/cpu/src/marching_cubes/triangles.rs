//! A mesh as loose triangles with flat normals.

use pointmill_core::{AnyElement, DType, Result, Triangles, TrianglesJob};

use super::geometry::triples;
use crate::copy::elements;
use crate::cpu::Cpu;
use crate::float::{Float, unit};
use crate::take::take_rows;

pub fn triangles(cpu: &Cpu, job: &TrianglesJob<'_>) -> Result<Triangles<AnyElement>> {
    match job.vertices().dtype() {
        DType::F32 => triangles_as::<f32>(cpu, job),
        _ => triangles_as::<f64>(cpu, job),
    }
}

fn triangles_as<T: Float>(cpu: &Cpu, job: &TrianglesJob<'_>) -> Result<Triangles<AnyElement>> {
    let faces = elements::<i32>(&job.faces())?;
    let corners = take_rows(cpu, &job.vertices(), faces, &[faces.len() / 3, 3, 3])?;
    let loose: &[[[T; 3]; 3]] = bytemuck::cast_slice(elements::<T>(&corners.view())?);
    let normals = cpu.tabulate(loose.len(), |face| flat_normal(loose[face]))?;
    Ok(job.result(corners, triples(normals)))
}

fn flat_normal<T: Float>([a, b, c]: [[T; 3]; 3]) -> [f32; 3] {
    let [u, v] = [b, c].map(|corner| [corner[0] - a[0], corner[1] - a[1], corner[2] - a[2]]);
    let cross = [u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]];
    let (is_finite, normal) = unit(cross);
    if is_finite { normal.map(T::narrow) } else { [0.0; 3] }
}
