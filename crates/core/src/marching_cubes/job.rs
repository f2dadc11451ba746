//! A checked request to mesh, as backends see it.

use super::blocks::{Blocks, MAX_BLOCK_COORD};
use super::frame::Frame;
use super::mesh::{Mesh, MeshParts};
use super::options::{Inside, MeshOptions};
use super::volume::Volume;
use crate::exhaustive::SampleType;
use crate::{AnyElement, DType, Error, Result, View, check_count};

/// A checked request to mesh.
#[derive(Debug)]
pub struct MeshJob<'a> {
    volume: Volume<'a>,
    block_coords: Option<View<'a>>,
    sample_type: SampleType,
    vertex_type: DType,
    frame: Frame,
    options: MeshOptions,
}

impl<'a> MeshJob<'a> {
    /// Checks `volume` and `options`, for vertices of `vertex_type` (f32 or f64).
    pub fn new(volume: Volume<'a>, vertex_type: DType, options: &MeshOptions) -> Result<Self> {
        let sample_type = volume.check()?;
        let shape = volume.samples.shape();
        options.check_offset(0, [2, 1, 0].map(|axis| shape[axis].saturating_sub(1) as i64))?;
        Self::checked(volume, None, sample_type, vertex_type, options)
    }

    /// As [`new`](Self::new), for a sparse volume. The backend checks the blocks' coordinates.
    pub fn of_blocks(
        blocks: Blocks<'a>,
        vertex_type: DType,
        options: &MeshOptions,
    ) -> Result<Self> {
        let (sample_type, reach) = (blocks.check()?, 8 * i64::from(MAX_BLOCK_COORD));
        if options.edges {
            let rule = "they number the samples of a dense volume, and this one is in blocks";
            return Err(Error::invalid("edges", "set", rule));
        }
        options.check_offset(-reach, [reach + 7; 3])?;
        Self::checked(blocks.volume, Some(blocks.coords), sample_type, vertex_type, options)
    }

    fn checked(
        volume: Volume<'a>,
        block_coords: Option<View<'a>>,
        sample_type: SampleType,
        vertex_type: DType,
        options: &MeshOptions,
    ) -> Result<Self> {
        if !matches!(vertex_type, DType::F32 | DType::F64) {
            return Err(Error::invalid("the vertex type", vertex_type, "it must be f32 or f64"));
        }
        options.check()?;
        let frame = Frame::new(options.grid_to_world()?, vertex_type)?;
        Ok(Self { volume, block_coords, sample_type, vertex_type, frame, options: options.clone() })
    }
}

#[doc(hidden)]
impl<'a> MeshJob<'a> {
    /// `[nz, ny, nx]`, or `[nz, ny, nx, 2]` if interleaved, or `[n, 8, 8, 8]` if in blocks.
    pub fn samples(&self) -> &View<'a> {
        &self.volume.samples
    }

    /// `[n, 3]` in i32 or i64, if the volume is in blocks.
    pub fn block_coords(&self) -> Option<&View<'a>> {
        self.block_coords.as_ref()
    }

    /// The error for the first `row` of the coordinates that is out of range or, if none is, for
    /// the first that repeats an earlier one.
    pub fn bad_block(&self, row: usize, coords: [i64; 3]) -> Error {
        let range = i64::from(-MAX_BLOCK_COORD)..=MAX_BLOCK_COORD.into();
        let rule = match coords.iter().all(|value| range.contains(value)) {
            true => "an earlier row is the same, and a block must be given once".into(),
            false => format!("each must be from {} to {}", range.start(), range.end()),
        };
        Error::invalid_at("block_coords", &[row], format_args!("{coords:?}"), rule)
    }

    /// Always f32 if interleaved. A backend converts each sample to f32 as it reads it.
    pub fn sample_type(&self) -> SampleType {
        self.sample_type
    }

    /// Separate weights, in f32.
    pub fn weights(&self) -> Option<&View<'a>> {
        self.volume.weights.as_ref()
    }

    /// The samples' axes and then the channels, in f32.
    pub fn attributes(&self) -> Option<&View<'a>> {
        self.volume.attributes.as_ref()
    }

    /// The length of the attributes' last axis, or 0 without them.
    pub fn channels(&self) -> usize {
        self.attributes().and_then(|all| all.shape().last().copied()).unwrap_or(0)
    }

    pub fn interleaved(&self) -> bool {
        self.volume.interleaved
    }

    /// `[nx, ny, nz]`. Blocks count as stacked along z, as they lie in memory.
    pub fn extent(&self) -> [usize; 3] {
        let shape = self.volume.samples.shape();
        match self.block_coords {
            Some(_) => [8, 8, 8 * shape[0]],
            None => [shape[2], shape[1], shape[0]],
        }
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

    /// Adding it to any sample's x, y and z overflows nothing.
    pub fn index_offset(&self) -> [i32; 3] {
        self.options.index_offset.map(|offset| offset as i32)
    }

    pub fn wants_edges(&self) -> bool {
        self.options.edges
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

    /// # Safety
    /// The arrays are the right answer to this job: `triangles` reads them unchecked.
    pub unsafe fn result(&self, parts: MeshParts) -> Mesh<AnyElement> {
        Mesh::new(parts)
    }
}
