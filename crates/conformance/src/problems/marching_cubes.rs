//! Marching cubes, with loose triangles chained to it.

use half::{bf16, f16};
use ndarray::{Array2, Array3, Array4, arr1};
use pointmill::{Blocks, Engine, Input, Mesh, MeshOptions, Volume};

use super::builders::set;
use super::narrow::Narrow;
use crate::case::Problem;
use crate::layout::{Layout, Placed};
use crate::output::{Outcome, Output};
use crate::reference::Float;
use crate::reference::marching_cubes::{Options, Placement, marching_cubes, marching_cubes_blocks};

#[derive(Clone)]
pub(crate) struct Meshing {
    pub samples: Array3<f32>,
    /// With these, the arrays are blocks that are stacked along z. Not with `interleaved`.
    pub block_coords: Option<Vec<[i32; 3]>>,
    /// Passes them as i64.
    pub wide_coords: bool,
    /// Passes the samples in this type, which must hold them exactly. Not with `interleaved`.
    pub narrow: Option<Narrow>,
    pub weights: Option<Array3<f32>>,
    /// Passes the weights in pairs with the samples.
    pub interleaved: bool,
    pub attributes: Option<Array4<f32>>,
    pub options: Options,
    pub f64_vertices: bool,
    pub normals: bool,
    /// Ignored with `clean_up`, which excludes it.
    pub active_cells: bool,
    /// The same, and ignored with blocks too.
    pub edges: bool,
    /// Compares the count of unobserved cells too.
    pub dropped: bool,
    pub triangles: bool,
    pub layout: Layout,
}

impl Meshing {
    /// Level 0, with normals and active cells.
    pub fn new(samples: Array3<f32>) -> Self {
        Self {
            samples,
            block_coords: None,
            wide_coords: false,
            narrow: None,
            weights: None,
            interleaved: false,
            attributes: None,
            options: Options::default(),
            f64_vertices: false,
            normals: true,
            active_cells: true,
            edges: false,
            dropped: false,
            triangles: false,
            layout: Layout::Packed,
        }
    }

    fn wants_cells(&self) -> bool {
        self.active_cells && !self.options.clean_up
    }

    fn wants_edges(&self) -> bool {
        self.edges && !self.options.clean_up && self.block_coords.is_none()
    }

    fn reference_as<T: Float>(&self) -> Output {
        let Self { samples, options, .. } = self;
        let (weights, attributes) = (self.weights.as_ref(), self.attributes.as_ref());
        let (mesh, carried) = match &self.block_coords {
            Some(coords) => marching_cubes_blocks(coords, samples, weights, attributes, options),
            None => {
                let mesh = marching_cubes::<T>(samples, weights, options);
                let carried = attributes.map(|all| mesh.carried(all));
                (mesh, carried)
            }
        };
        let mut output = Output::default();
        if self.wants_cells() {
            output.push("cells", &mesh.cells);
            output.push("face_counts", &mesh.face_counts);
        }
        output.push("vertices", &mesh.vertices);
        output.push("faces", &mesh.faces);
        if self.normals {
            output.push("normals", &mesh.normals);
        }
        if self.wants_edges() {
            output.push("edges", &mesh.edges);
        }
        if let Some(carried) = carried {
            output.push("attributes", &carried);
        }
        if self.dropped {
            output.push("unobserved", &arr1(&[mesh.unobserved as i64]));
        }
        if self.triangles {
            output.push("triangles.corners", &mesh.corners());
            output.push("triangles.normals", &mesh.flat_normals());
        }
        output
    }

    fn engine_options(&self) -> MeshOptions {
        let options = MeshOptions::new(self.options.level)
            .inside(self.options.inside)
            .min_weight(self.options.min_weight)
            .index_offset(self.options.index_offset)
            .normals(self.normals)
            .edges(self.wants_edges())
            .active_cells(self.wants_cells())
            .clean_up(self.options.clean_up);
        match self.options.placement {
            Placement::Affine(affine) => options.affine(affine),
            Placement::Composed { spacing, origin, pose } => {
                let options = set(options, spacing, MeshOptions::spacing);
                set(set(options, origin, MeshOptions::origin), pose, MeshOptions::pose)
            }
        }
    }

    fn mesh<T: Float>(&self, engine: &Engine) -> pointmill::Result<Mesh<T>> {
        let attributes = self.attributes.as_ref().map(|all| self.layout.place(all, engine));
        let attributes = attributes.transpose()?;
        let mesh = |volume: Volume<'_>| {
            let volume = set(volume, attributes.as_ref().map(Placed::input), Volume::attributes);
            engine.marching_cubes_as(volume, &self.engine_options())
        };
        if let Some(weights) = self.weights.as_ref().filter(|_| self.interleaved) {
            let (nz, ny, nx) = weights.dim();
            let pairs = Array4::from_shape_fn((nz, ny, nx, 2), |(z, y, x, which)| {
                [&self.samples, weights][which][[z, y, x]]
            });
            return mesh(Volume::interleaved(self.layout.place(&pairs, engine)?.input()));
        }
        // The two arrays need not have the same strides.
        let layout = if self.layout == Layout::Wide { Layout::Planar } else { self.layout };
        let weights = self.weights.as_ref().map(|all| layout.place(all, engine)).transpose()?;
        macro_rules! mesh_samples {
            ($samples:expr, $plain:ident, $weighted:ident) => {{
                let stored = $samples;
                let samples = self.layout.place(stored, engine)?;
                mesh(match &weights {
                    None => Volume::$plain(samples.input()),
                    Some(weights) => Volume::$weighted(samples.input(), weights.input()),
                })
            }};
            ($store:expr) => {
                mesh_samples!(&self.samples.mapv($store), from_samples, from_weighted_samples)
            };
        }
        match self.narrow {
            None => mesh_samples!(&self.samples, new, weighted),
            Some(Narrow::U8) => mesh_samples!(|value| value as u8),
            Some(Narrow::I8) => mesh_samples!(|value| value as i8),
            Some(Narrow::U16) => mesh_samples!(|value| value as u16),
            Some(Narrow::I16) => mesh_samples!(|value| value as i16),
            Some(Narrow::F16) => mesh_samples!(f16::from_f32),
            Some(Narrow::BF16) => mesh_samples!(bf16::from_f32),
        }
    }

    fn mesh_blocks<T: Float>(
        &self,
        engine: &Engine,
        coords: &[[i32; 3]],
    ) -> pointmill::Result<Mesh<T>> {
        let (layout, n) = (self.layout, coords.len());
        let unstacked = |all: &Array3<f32>| {
            Array4::from_shape_fn([n, 8, 8, 8], |(block, z, y, x)| all[[8 * block + z, y, x]])
        };
        let (samples, weights) = (unstacked(&self.samples), self.weights.as_ref().map(unstacked));
        let attributes = self.attributes.as_ref().map(|all| {
            all.to_shape([n, 8, 8, 8, all.dim().3]).expect("as many elements").into_owned()
        });
        let weights = weights.as_ref().map(|all| layout.place(all, engine)).transpose()?;
        let attributes = attributes.as_ref().map(|all| layout.place(all, engine)).transpose()?;
        let narrow = Array2::from(coords.to_vec());
        let wide = narrow.mapv(i64::from);
        let (narrow, wide) = (layout.place(&narrow, engine)?, layout.place(&wide, engine)?);
        let coords =
            if self.wide_coords { Input::new(wide.input().into_view()) } else { narrow.input() };
        let mesh = |blocks: Blocks<'_>| {
            let blocks = set(blocks, weights.as_ref().map(Placed::input), Blocks::weights);
            let blocks = set(blocks, attributes.as_ref().map(Placed::input), Blocks::attributes);
            engine.marching_cubes_blocks_as(blocks, &self.engine_options())
        };
        match self.narrow {
            None => mesh(Blocks::new(layout.place(&samples, engine)?.input(), coords)),
            Some(Narrow::I8) => {
                mesh(Blocks::from_samples(&samples.mapv(|value| value as i8), coords))
            }
            Some(Narrow::F16) => mesh(Blocks::from_samples(&samples.mapv(f16::from_f32), coords)),
            Some(other) => unreachable!("no case has blocks of {other}"),
        }
    }

    fn run_as<T: Float>(&self, engine: &Engine) -> Outcome {
        let mesh = &match &self.block_coords {
            Some(coords) => self.mesh_blocks::<T>(engine, coords)?,
            None => self.mesh(engine)?,
        };
        let mut output = Output::default();
        if let Some(active) = &mesh.active_cells {
            output.fetch("cells", &active.cells)?;
            output.fetch("face_counts", &active.face_counts)?;
        }
        output.fetch("vertices", &mesh.vertices)?;
        output.fetch("faces", &mesh.faces)?;
        output.fetch("normals", &mesh.normals)?;
        output.fetch("edges", &mesh.edges)?;
        output.fetch("attributes", &mesh.attributes)?;
        if self.dropped {
            output.push("unobserved", &arr1(&[mesh.dropped.read()?.unobserved as i64]));
        }
        if self.triangles {
            let triangles = engine.triangles(mesh)?;
            output.fetch("triangles.corners", &triangles.corners)?;
            output.fetch("triangles.normals", &triangles.normals)?;
        }
        Ok(output)
    }
}

impl Problem for Meshing {
    fn needs_f64(&self) -> bool {
        self.f64_vertices
    }

    fn reference(&self) -> Outcome {
        Ok(if self.f64_vertices { self.reference_as::<f64>() } else { self.reference_as::<f32>() })
    }

    fn run(&self, engine: &Engine) -> Outcome {
        if self.f64_vertices { self.run_as::<f64>(engine) } else { self.run_as::<f32>(engine) }
    }
}
