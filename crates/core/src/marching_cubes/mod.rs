//! Options, jobs and results of marching cubes, and its case table.

mod frame;
mod mesh;
#[doc(hidden)]
pub mod table;
mod volume;

pub use frame::Frame;
pub use mesh::{ActiveCells, Mesh, Triangles, TrianglesJob};
pub use volume::{MAX_VOLUME_SAMPLES, Volume};

use crate::exhaustive::SampleType;
use crate::vector::IDENTITY;
use crate::{AnyElement, Buffer, DType, Error, PerAxis, Result, View, check_count};

/// Which side of the level is the inside of the surface.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Inside {
    /// Values less than the level, as in a signed distance field.
    #[default]
    Below,
    /// Values greater than the level, as in CT or occupancy.
    Above,
}

/// How to mesh.
#[derive(Clone, Debug, Default)]
pub struct MeshOptions {
    level: f64,
    inside: Inside,
    min_weight: f64,
    spacing: Option<PerAxis>,
    origin: Option<PerAxis>,
    pose: Option<[[f64; 4]; 3]>,
    affine: Option<[[f64; 4]; 3]>,
    normals: bool,
    active_cells: bool,
    clean_up: bool,
}

impl MeshOptions {
    /// The surface at `level` (rounded to f32), inside below, in grid coordinates.
    pub fn new(level: f64) -> Self {
        Self { level, ..Self::default() }
    }

    /// Which side of the level is the inside.
    pub fn inside(mut self, inside: Inside) -> Self {
        self.inside = inside;
        self
    }

    /// Samples whose weight is not above this (rounded to f32; default 0) are unobserved.
    pub fn min_weight(mut self, min_weight: f64) -> Self {
        self.min_weight = min_weight;
        self
    }

    /// The distance between samples along x, y and z.
    pub fn spacing(mut self, spacing: impl Into<PerAxis>) -> Self {
        self.spacing = Some(spacing.into());
        self
    }

    /// The position of the first sample.
    pub fn origin(mut self, origin: impl Into<PerAxis>) -> Self {
        self.origin = Some(origin.into());
        self
    }

    /// The rows of a 3 × 4 matrix that is applied after spacing and origin.
    pub fn pose(mut self, pose: [[f64; 4]; 3]) -> Self {
        self.pose = Some(pose);
        self
    }

    /// The rows of the whole map from grid to world, in place of spacing, origin and pose.
    pub fn affine(mut self, affine: [[f64; 4]; 3]) -> Self {
        self.affine = Some(affine);
        self
    }

    /// Also gives unit normals, from the volume's gradient.
    pub fn normals(mut self, wanted: bool) -> Self {
        self.normals = wanted;
        self
    }

    /// Also gives the cells that gave faces. Not together with `clean_up`.
    pub fn active_cells(mut self, wanted: bool) -> Self {
        self.active_cells = wanted;
        self
    }

    /// Welds the vertices that land on one sample, and drops the faces that this collapses.
    ///
    /// A vertex lands on a sample if its grid position, in the vertices' type, equals that of either
    /// end of its edge (the lower end first). The lowest of such vertices stands for them all.
    /// Vertices that no remaining face uses are dropped too; the order of the rest is kept.
    pub fn clean_up(mut self, wanted: bool) -> Self {
        self.clean_up = wanted;
        self
    }

    fn grid_to_world(&self) -> Result<[[f64; 4]; 3]> {
        if let Some(affine) = self.affine {
            if self.spacing.is_some() || self.origin.is_some() || self.pose.is_some() {
                let rule =
                    "it takes the place of spacing, origin and pose, and one of those is set";
                return Err(Error::invalid("affine", format_args!("{affine:?}"), rule));
            }
            return Ok(affine);
        }
        let axes = |name: &str, values: &Option<PerAxis>, default: f64| {
            values.as_ref().map_or(Ok(vec![default; 3]), |values| values.expand(name, 3, "axis"))
        };
        let (s, o) = (axes("spacing", &self.spacing, 1.0)?, axes("origin", &self.origin, 0.0)?);
        Ok(self.pose.unwrap_or(IDENTITY).map(|[a, b, c, d]| {
            [a * s[0], b * s[1], c * s[2], ((a * o[0] + b * o[1]) + c * o[2]) + d]
        }))
    }
}

/// A checked request to mesh.
#[derive(Debug)]
pub struct MeshJob<'a> {
    volume: Volume<'a>,
    sample_type: SampleType,
    vertex_type: DType,
    frame: Frame,
    options: MeshOptions,
}

impl<'a> MeshJob<'a> {
    /// Checks `volume` and `options`, for vertices of `vertex_type` (f32 or f64).
    pub fn new(volume: Volume<'a>, vertex_type: DType, options: &MeshOptions) -> Result<Self> {
        let sample_type = volume.check()?;
        if !matches!(vertex_type, DType::F32 | DType::F64) {
            return Err(Error::invalid("the vertex type", vertex_type, "it must be f32 or f64"));
        }
        for (name, value) in [("level", options.level), ("min_weight", options.min_weight)] {
            if !(value as f32).is_finite() {
                let rule = "it must be finite as an f32";
                return Err(Error::invalid(name, format_args!("{value:?}"), rule));
            }
        }
        if options.clean_up && options.active_cells {
            let rule = "clean_up drops faces, so the cells' face counts would not fit the mesh";
            return Err(Error::invalid("active_cells", "set", rule));
        }
        let frame = Frame::new(options.grid_to_world()?, vertex_type)?;
        Ok(Self { volume, sample_type, vertex_type, frame, options: options.clone() })
    }
}

#[doc(hidden)]
impl<'a> MeshJob<'a> {
    /// `[nz, ny, nx]`, or `[nz, ny, nx, 2]` if interleaved.
    pub fn samples(&self) -> &View<'a> {
        &self.volume.samples
    }

    /// Always f32 if interleaved. A backend converts each sample to f32 as it reads it.
    pub fn sample_type(&self) -> SampleType {
        self.sample_type
    }

    /// Separate weights, in f32.
    pub fn weights(&self) -> Option<&View<'a>> {
        self.volume.weights.as_ref()
    }

    pub fn interleaved(&self) -> bool {
        self.volume.interleaved
    }

    /// `[nx, ny, nz]`.
    pub fn extent(&self) -> [usize; 3] {
        let shape = self.volume.samples.shape();
        [shape[2], shape[1], shape[0]]
    }

    /// Whether each sample is to be negated before use. [`level`](Self::level) already is.
    pub fn negated(&self) -> bool {
        self.options.inside == Inside::Above
    }

    pub fn level(&self) -> f32 {
        let level = self.options.level as f32;
        if self.negated() { -level } else { level }
    }

    /// Applies only where there are weights.
    pub fn min_weight(&self) -> f32 {
        self.options.min_weight as f32
    }

    pub fn vertex_type(&self) -> DType {
        self.vertex_type
    }

    pub fn frame(&self) -> &Frame {
        &self.frame
    }

    pub fn wants_normals(&self) -> bool {
        self.options.normals
    }

    pub fn wants_active_cells(&self) -> bool {
        self.options.active_cells
    }

    pub fn wants_clean_up(&self) -> bool {
        self.options.clean_up
    }

    /// Refuses a mesh that is too large, before it is allocated.
    pub fn check_size(&self, vertices: u64, faces: u64) -> Result<(usize, usize)> {
        Ok((check_count("vertices", vertices.into())?, check_count("faces", faces.into())?))
    }

    /// `active_cells` holds the cells, then their face counts.
    /// # Safety
    /// The arrays are the right answer to this job: `triangles` reads them unchecked.
    pub unsafe fn result(
        &self,
        vertices: Buffer,
        faces: Buffer,
        normals: Option<Buffer>,
        active_cells: Option<(Buffer, Buffer)>,
    ) -> Mesh<AnyElement> {
        Mesh::new(vertices, faces, normals, active_cells)
    }
}
