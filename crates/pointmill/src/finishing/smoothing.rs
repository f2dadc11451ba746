//! Taubin's smoothing: a step towards each vertex's neighbours, then a slightly longer one back.

use ndarray::ArrayView3;
use pointmill_core::{
    DType, Error, InvertOptions, NeighborLists, Real, Result, host_collect, host_room, host_vec,
};
use rayon::prelude::*;

use super::surface::Surface;
use crate::engine::Engine;

/// The most rounds of [`smooth`](crate::finishing::smooth).
/// Each also swells broad waves a little: by 19% after this many.
pub const MAX_SMOOTHING_ROUNDS: usize = 200;

/// Taubin's λ and μ.
const STEPS: [f64; 2] = [0.5, -0.53];

type Vector = [f64; 3];

/// Smooths `surface` without shrinking it. Ten rounds take the steps out of a mesh of voxels.
///
/// A round moves each vertex `p` to `p + s * (m - p)`, first with `s` = 0.5 and then with -0.53,
/// where `m` is the mean of the vertices that share an edge with it. Those are added in ascending
/// order, all is in f64, and the end result is rounded once. Vertices at the rim of a hole stay where
/// they are. What is only a few faces across counts as noise, and does get thinner.
///
/// Normals become the normalized sum of the faces' around each vertex, weighted by area; one whose
/// sum has no direction stays. Faces and attributes do not change.
pub fn smooth<T: Real>(engine: &Engine, surface: &mut Surface<T>, rounds: usize) -> Result<()> {
    if rounds > MAX_SMOOTHING_ROUNDS {
        let rule = format!("it must be at most {MAX_SMOOTHING_ROUNDS}");
        return Err(Error::invalid("rounds", rounds, rule));
    }
    surface.check()?;
    let mut positions = host_collect(surface.vertices.iter().map(|it| it.map(Into::into)))?;
    // It would spread to two more rings of neighbours in every round.
    if let Some(at) = positions.iter().position(|it: &Vector| !it.iter().all(|x| x.is_finite())) {
        let value = format!("{:?}", surface.vertices[at]);
        return Err(Error::invalid_at("vertices", &[at], value, "it must be finite"));
    }
    if rounds == 0 || surface.faces.is_empty() {
        return Ok(());
    }

    let far_edges = far_edges(engine, surface)?;
    let rings = rings(&far_edges)?;
    let mut moved = host_collect(positions.iter().copied())?;
    for step in STEPS.into_iter().cycle().take(2 * rounds) {
        moved.par_iter_mut().enumerate().for_each(|(vertex, moved)| {
            let (here, ring) = (positions[vertex], rings.of(vertex));
            if !ring.is_empty() {
                let total = sum(ring.iter().map(|&other| positions[other as usize]));
                *moved =
                    [0, 1, 2].map(|i| here[i] + step * (total[i] / ring.len() as f64 - here[i]));
            }
        });
        std::mem::swap(&mut positions, &mut moved);
    }

    if let Some(normals) = &mut surface.normals {
        normals.par_iter_mut().enumerate().for_each(|(vertex, normal)| {
            *normal = normal_at(&positions, vertex, far_edges.of(vertex)).unwrap_or(*normal);
        });
    }
    for (vertex, position) in surface.vertices.iter_mut().zip(positions) {
        *vertex = position.map(rounded);
    }
    Ok(())
}

/// A list for each vertex.
struct Lists<T> {
    entries: Vec<T>,
    splits: Vec<i64>,
}

impl<T> Lists<T> {
    fn of(&self, vertex: usize) -> &[T] {
        &self.entries[self.splits[vertex] as usize..self.splits[vertex + 1] as usize]
    }
}

/// For each face around a vertex, in the faces' order, the two corners that follow that vertex.
fn far_edges<T>(engine: &Engine, surface: &Surface<T>) -> Result<Lists<[i32; 2]>> {
    let faces = &surface.faces[..];
    let edges = host_collect(faces.iter().map(|&[a, b, c]| [b, c, c, a, a, b]))?;
    let edges = ArrayView3::from_shape((faces.len(), 3, 2), edges.as_flattened())
        .expect("each face has three edges of two ends");
    let lists = NeighborLists::dense(faces).attributes(edges);
    let inverted = engine.invert_neighbors(lists, &InvertOptions::new(surface.vertices.len()))?;
    let ends = inverted.attributes.expect("the lists had attributes").to_vec()?;
    Ok(Lists { entries: bytemuck::cast_vec(ends), splits: inverted.row_splits.to_vec()? })
}

/// The neighbours of each vertex in ascending order, or none if it is at a rim.
fn rings(far_edges: &Lists<[i32; 2]>) -> Result<Lists<i32>> {
    let vertices = 0..far_edges.splits.len() - 1;
    // A face names two neighbours, and each one that is kept has been named at least twice.
    let entries = host_room(far_edges.entries.len())?;
    let mut rings = Lists { entries, splits: host_vec(far_edges.splits.len())? };
    let most_faces = vertices.clone().map(|vertex| far_edges.of(vertex).len()).max();
    let mut ring = host_room(2 * most_faces.unwrap_or(0))?;
    for vertex in vertices {
        ring.clear();
        ring.extend(far_edges.of(vertex).as_flattened().iter().filter(|&&it| it != vertex as i32));
        ring.sort_unstable();
        // A neighbour is named once by each face on the edge to it.
        let repeats = ring.chunk_by(i32::eq);
        if repeats.clone().all(|faces| faces.len() > 1) {
            rings.entries.extend(repeats.map(|faces| faces[0]));
        }
        rings.splits[vertex + 1] = rings.entries.len() as i64;
    }
    Ok(rings)
}

fn normal_at(positions: &[Vector], vertex: usize, far_edges: &[[i32; 2]]) -> Option<[f32; 3]> {
    let towards = |end: i32| [0, 1, 2].map(|i| positions[end as usize][i] - positions[vertex][i]);
    let [x, y, z] = sum(far_edges.iter().map(|edge| {
        let [u, v] = edge.map(towards);
        [(1, 2), (2, 0), (0, 1)].map(|(i, j)| u[i] * v[j] - u[j] * v[i])
    }));
    let length = (x * x + y * y + z * z).sqrt();
    length.is_normal().then(|| [x, y, z].map(|part| (part / length) as f32))
}

fn sum(vectors: impl Iterator<Item = Vector>) -> Vector {
    vectors.fold([0.0; 3], |total, vector| [0, 1, 2].map(|i| total[i] + vector[i]))
}

fn rounded<T: Real>(value: f64) -> T {
    if T::DTYPE == DType::F32 { bytemuck::cast(value as f32) } else { bytemuck::cast(value) }
}
