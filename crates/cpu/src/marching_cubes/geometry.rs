//! The arrays of a mesh, and the tasks that share them.

use std::ops::Range;

use bytemuck::Pod;
use pointmill_core::marching_cubes::MeshParts;
use pointmill_core::{Buffer, DType, Dropped, Element, MeshJob, Result};

use crate::cpu::Cpu;
use crate::memory::Array;
use crate::parallel::split;

/// Marks a vertex that lies strictly between two samples.
pub const BETWEEN_SAMPLES: u64 = u64::MAX;

/// What some samples add to the mesh.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub vertices: u64,
    pub faces: u64,
    pub cells: u64,
}

/// The groups of samples of each task, and what they add to the mesh.
pub struct Tasks(pub Vec<(Range<usize>, Counts)>);

impl Tasks {
    pub fn total(&self, of: impl Fn(Counts) -> u64) -> u64 {
        self.0.iter().map(|&(_, counts)| of(counts)).sum()
    }

    pub fn array<T: Pod>(&self, cpu: &Cpu, of: impl Fn(Counts) -> u64) -> Result<Array<T>> {
        cpu.array(&[self.total(of) as usize])
    }

    pub fn split<'a, T>(&self, all: &'a mut [T], of: impl Fn(Counts) -> u64) -> Vec<&'a mut [T]> {
        split(all, self.0.iter().map(|&(_, counts)| of(counts) as usize))
    }
}

/// A mesh before it becomes a result. An optional array is empty unless it is wanted.
pub struct Geometry<T> {
    pub vertices: Array<[T; 3]>,
    pub faces: Array<[i32; 3]>,
    pub normals: Array<[f32; 3]>,
    /// The number of the sample that each vertex lands on.
    pub landings: Array<u64>,
    /// Each vertex's two samples.
    pub ends: Array<[i64; 2]>,
    /// `channels` attributes for each vertex.
    pub carried: Array<f32>,
    pub channels: usize,
    /// The cells that give faces, and how many each gives.
    pub active_cells: Option<(Buffer, Buffer)>,
    /// The cells that an unobserved corner kept from giving faces.
    pub lost: u64,
}

/// One task's part of the arrays of vertices.
pub struct VertexSlots<'a, T> {
    /// The number of its first vertex.
    pub first: usize,
    pub positions: &'a mut [[T; 3]],
    pub normals: &'a mut [[f32; 3]],
    pub landings: &'a mut [u64],
    pub ends: &'a mut [[i64; 2]],
    pub carried: &'a mut [f32],
}

impl<T: Element> Geometry<T> {
    /// Room for what `job` wants of the vertices and faces that `tasks` have counted.
    pub fn new(cpu: &Cpu, job: &MeshJob<'_>, tasks: &Tasks, lost: u64) -> Result<Self> {
        let (vertices, faces) =
            job.check_size(tasks.total(|n| n.vertices), tasks.total(|n| n.faces))?;
        let rows_if = |wanted: bool| [if wanted { vertices } else { 0 }];
        Ok(Self {
            vertices: cpu.array(&[vertices])?,
            normals: cpu.array(&rows_if(job.wants_normals()))?,
            landings: cpu.array(&rows_if(job.wants_clean_up()))?,
            ends: cpu.array(&rows_if(job.wants_edges()))?,
            carried: cpu.array(&[vertices, job.channels()])?,
            faces: cpu.array(&[faces])?,
            channels: job.channels(),
            active_cells: None,
            lost,
        })
    }

    pub fn vertex_slots(&mut self, tasks: &Tasks) -> Vec<VertexSlots<'_, T>> {
        let mut rest = VertexSlots {
            first: 0,
            positions: &mut self.vertices,
            normals: &mut self.normals,
            landings: &mut self.landings,
            ends: &mut self.ends,
            carried: &mut self.carried,
        };
        let channels = self.channels;
        tasks.0.iter().map(|(_, counts)| rest.take(counts.vertices as usize, channels)).collect()
    }

    pub fn into_parts(self, job: &MeshJob<'_>) -> MeshParts {
        let count = self.vertices.len();
        MeshParts {
            vertices: triples(self.vertices),
            faces: triples(self.faces),
            normals: job.wants_normals().then(|| triples(self.normals)),
            edges: job.wants_edges().then(|| self.ends.into_buffer_of(DType::I64, &[count, 2])),
            attributes: job.attributes().map(|_| self.carried.into_buffer(&[count, self.channels])),
            active_cells: self.active_cells,
            dropped: Dropped::of_unobserved(self.lost).into(),
        }
    }
}

impl<'a, T> VertexSlots<'a, T> {
    /// Cuts off the next `count` vertices.
    pub fn take(&mut self, count: usize, channels: usize) -> Self {
        self.first += count;
        Self {
            first: self.first - count,
            positions: self.positions.split_off_mut(..count).expect("counted vertices"),
            normals: self.normals.split_off_mut(..count).unwrap_or_default(),
            landings: self.landings.split_off_mut(..count).unwrap_or_default(),
            ends: self.ends.split_off_mut(..count).unwrap_or_default(),
            carried: self.carried.split_off_mut(..count * channels).expect("counted vertices"),
        }
    }
}

pub fn triples<T: Element>(rows: Array<[T; 3]>) -> Buffer {
    let shape = [rows.len(), 3];
    rows.into_buffer_of(T::DTYPE, &shape)
}
