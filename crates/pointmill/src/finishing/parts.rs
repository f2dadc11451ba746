//! The connected parts of a mesh.

use std::cmp::Reverse;
use std::iter::repeat_n;

use ndarray::Array2;
use pointmill_core::{Real, Result, host_collect, host_room, host_vec};

use super::surface::Surface;

/// Which parts to keep. By default all are kept.
#[derive(Clone, Debug, Default)]
pub struct PartOptions {
    largest: bool,
    min_faces: usize,
}

impl PartOptions {
    /// Keeps only the part with the most faces; among equals, the one with the lowest vertex.
    pub fn largest(mut self, only: bool) -> Self {
        self.largest = only;
        self
    }

    /// Drops the parts that have fewer faces than this, the largest too.
    pub fn min_faces(mut self, count: usize) -> Self {
        self.min_faces = count;
        self
    }
}

/// What [`keep_parts`] left of a surface.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KeptParts {
    /// The former index of each vertex, in ascending order.
    pub vertex_indices: Vec<usize>,
    /// How many parts went.
    pub dropped_parts: usize,
    /// How many faces they had.
    pub dropped_faces: usize,
}

/// Drops the parts that `options` rule out, and every vertex that no face then uses.
///
/// Faces that share a vertex are of one part. What stays keeps its order, normals and attributes.
pub fn keep_parts<T: Real>(surface: &mut Surface<T>, options: &PartOptions) -> Result<KeptParts> {
    surface.check()?;
    let parts = Parts::of(surface)?;
    let sizes = parts.sizes().enumerate();
    let largest = sizes.min_by_key(|&(_, faces)| Reverse(faces)).map(|(part, _)| part);
    let is_kept = |part: usize| {
        parts.face_counts[part] as usize >= options.min_faces.max(1)
            && (!options.largest || largest == Some(part))
    };
    let kept = (0..surface.vertices.len()).filter(|&it| is_kept(parts.lowest[it] as usize));
    let mut vertex_indices = host_room(kept.clone().count())?;
    vertex_indices.extend(kept);

    // All memory is taken before the surface changes.
    let vertices = pick(&surface.vertices, &vertex_indices)?;
    let normals = surface.normals.as_ref().map(|it| pick(it, &vertex_indices)).transpose()?;
    let attributes =
        surface.attributes.as_ref().map(|it| pick_rows(it, &vertex_indices)).transpose()?;
    let mut renamed = host_collect(repeat_n(-1, surface.vertices.len()))?;
    for (new, &old) in vertex_indices.iter().enumerate() {
        renamed[old] = new as i32;
    }
    let faces_before = surface.faces.len();
    surface.faces.retain_mut(|face| {
        *face = face.map(|index| renamed[index as usize]);
        face[0] >= 0
    });
    (surface.vertices, surface.normals, surface.attributes) = (vertices, normals, attributes);

    let is_dropped = |&(part, faces): &(usize, usize)| faces > 0 && !is_kept(part);
    Ok(KeptParts {
        vertex_indices,
        dropped_parts: parts.sizes().enumerate().filter(is_dropped).count(),
        dropped_faces: faces_before - surface.faces.len(),
    })
}

fn pick<T: Copy>(rows: &[T], indices: &[usize]) -> Result<Vec<T>> {
    host_collect(indices.iter().map(|&index| rows[index]))
}

fn pick_rows(values: &Array2<f32>, indices: &[usize]) -> Result<Array2<f32>> {
    let mut picked = host_room(indices.len() * values.ncols())?;
    indices.iter().for_each(|&index| picked.extend(values.row(index)));
    Ok(Array2::from_shape_vec((indices.len(), values.ncols()), picked).expect("whole rows"))
}

/// A part goes by the index of its lowest vertex.
pub(super) struct Parts {
    /// Each vertex's part.
    lowest: Vec<u32>,
    /// By part; 0 at the indices that name none.
    face_counts: Vec<u32>,
}

impl Parts {
    /// A union-find in which every link leads to a lower vertex.
    pub fn of<T>(surface: &Surface<T>) -> Result<Self> {
        let mut links = host_collect(0..surface.vertices.len() as u32)?;
        for face in &surface.faces {
            let roots = face.map(|index| root(&mut links, index as usize));
            let lowest = roots[0].min(roots[1]).min(roots[2]);
            roots.into_iter().for_each(|root| links[root] = lowest as u32);
        }
        // In this order, the vertex that a link leads to already knows its root.
        for vertex in 0..links.len() {
            links[vertex] = links[links[vertex] as usize];
        }
        let mut face_counts = host_vec(links.len())?;
        for face in &surface.faces {
            face_counts[links[face[0] as usize] as usize] += 1;
        }
        Ok(Self { lowest: links, face_counts })
    }

    pub fn count(&self) -> usize {
        self.sizes().filter(|&faces| faces > 0).count()
    }

    fn sizes(&self) -> impl Iterator<Item = usize> {
        self.face_counts.iter().map(|&faces| faces as usize)
    }
}

/// Halves the path on the way, which keeps later ones short.
fn root(links: &mut [u32], mut vertex: usize) -> usize {
    while links[vertex] as usize != vertex {
        links[vertex] = links[links[vertex] as usize];
        vertex = links[vertex] as usize;
    }
    vertex
}
