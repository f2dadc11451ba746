//! The gradients of marching cubes.

use ndarray::{Ix1, Ix3};

use crate::{Buffer, DType, DeviceArray, Error, MeshJob, Result, View, check_count};

/// A checked request for the gradients of a dense volume's samples and level.
#[derive(Debug)]
pub struct MeshBackwardJob<'a> {
    samples: View<'a>,
    level: f32,
    affine: [[f64; 4]; 3],
    edges: View<'a>,
    gradient: View<'a>,
}

impl<'a> MeshBackwardJob<'a> {
    /// Checks the mesh's `edges` (i64 `[V, 2]`) and the `gradient` of its vertices.
    pub fn new(forward: MeshJob<'a>, edges: View<'a>, gradient: View<'a>) -> Result<Self> {
        let samples = forward.samples().clone();
        if forward.block_coords().is_some() {
            return Err(Error::invalid("the volume", "in blocks", "only a dense one has edges"));
        }
        edges.expect("edges", &[DType::I64], &["V", "2"])?;
        let vertices = check_count("vertices", edges.shape()[0] as u128)?;
        edges.expect_like("edges", &[DType::I64], &[vertices, 2], "a mesh's")?;
        gradient.expect_like(
            "gradient",
            &[forward.vertex_type()],
            &[vertices, 3],
            "the vertices",
        )?;
        let level = if forward.negated() { -forward.level() } else { forward.level() };
        Ok(Self { samples, level, affine: forward.frame().affine, edges, gradient })
    }
}

#[doc(hidden)]
impl<'a> MeshBackwardJob<'a> {
    /// `[nz, ny, nx]`, or with a last axis whose first element is the sample.
    pub fn samples(&self) -> &View<'a> {
        &self.samples
    }

    /// `[nz, ny, nx]`.
    pub fn shape(&self) -> [usize; 3] {
        [0, 1, 2].map(|axis| self.samples.shape()[axis])
    }

    pub fn level(&self) -> f32 {
        self.level
    }

    /// Exact in the vertices' type.
    pub fn affine(&self) -> &[[f64; 4]; 3] {
        &self.affine
    }

    pub fn edges(&self) -> &View<'a> {
        &self.edges
    }

    pub fn gradient(&self) -> &View<'a> {
        &self.gradient
    }

    /// The error for the first row that is no edge of the grid, or does not follow the one before it.
    pub fn bad_edge(vertex: usize, ends: [i64; 2]) -> Error {
        let rule = "the rows must be pairs of neighbouring samples, in rising order";
        Error::invalid_at("edges", &[vertex], format_args!("{ends:?}"), rule)
    }

    pub fn result(&self, samples: Buffer, level: Buffer) -> MeshGradients {
        MeshGradients { samples: DeviceArray::new(samples), level: DeviceArray::new(level) }
    }
}

/// The gradients of a mesh's inputs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MeshGradients {
    /// `[nz, ny, nx]`.
    pub samples: DeviceArray<f32, Ix3>,
    /// `[1]`.
    pub level: DeviceArray<f32, Ix1>,
}
