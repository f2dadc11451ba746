//! A frame on the device, and the two launches that fuse it.

use pointmill_core::fusion::{Bands, IntegrateJob};
use pointmill_core::{DType, Result};
use pointmill_kernels::abi::{BAND_TILE_WIDTH, BRICK_ROWS, FrameReport, NONE, Rays, Shot};
use pointmill_kernels::fusion_find::FindBricks;
use pointmill_kernels::fusion_update::UpdateBricks;
use pointmill_kernels::launch::Untyped;

use super::bricks::Bricks;
use crate::array::Array;
use crate::call::Call;
use crate::status::Scalar;

pub(super) struct Frame {
    shot: Shot,
    rays: Rays,
    depth: Array<Untyped>,
    image: Option<Array<u8>>,
}

/// The bricks that a frame can change.
pub(super) struct Table {
    /// A power of two.
    size: u32,
    entries: Array<[u32; 4]>,
    list: Array<u32>,
    report: Scalar<FrameReport>,
}

impl Frame {
    /// The job's image has a pixel.
    pub fn new(call: &Call, job: &IntegrateJob<'_>) -> Result<Self> {
        let (lattice, sensor) = (job.lattice(), job.sensor());
        let shot = Shot {
            origin: lattice.origin,
            spacing: lattice.spacing,
            truncation: lattice.truncation,
            max_weight: lattice.max_weight,
            pose: bytemuck::cast(sensor.pose),
            focal: sensor.focal,
            principal: sensor.principal,
            depth_scale: sensor.depth_scale,
            near: sensor.near,
            far: sensor.far,
            size: sensor.size.map(|pixels| pixels as u32),
            is_u16: (job.depth().dtype() == DType::U16).into(),
        };
        let Bands { eye, forward, right, down, widening, margin, volume, furthest, pieces, .. } =
            *job.bands();
        Ok(Self {
            shot,
            rays: Rays { eye, forward, right, down, widening, margin, volume, furthest, pieces },
            depth: call.packed(job.depth())?,
            image: job.color().map(|color| call.packed(color)).transpose()?,
        })
    }

    /// Queues the search for bricks, with a table of `size` entries.
    pub fn find(&self, call: &Call, bricks: &Bricks, size: u32) -> Result<Table> {
        // The scalar comes first, so that the table's fill zeroes it too.
        let (report, list) = (call.scalar()?, call.array(&[size as usize / 2])?);
        let table = Table { size, entries: call.filled(&[size as usize], NONE)?, list, report };
        let [width, height] = self.shot.size;
        let tile_height = call.limits.threads as u32 / BAND_TILE_WIDTH;
        let tiles = width.div_ceil(BAND_TILE_WIDTH) * height.div_ceil(tile_height);
        let kernel = FindBricks {
            shot: self.shot,
            rays: self.rays,
            depth: &self.depth,
            coords: &bricks.coords,
            count: bricks.count as u32,
            entries: &table.entries.cast(),
            size,
            list: &table.list,
            report: &table.report,
        };
        // SAFETY: the shot has the image's own size, and the table and the list have theirs.
        unsafe { call.launch(call.covering(bricks.count) + tiles as usize, &kernel) }?;
        Ok(table)
    }

    /// Updates `bricks`, unless the report shows a reason not to, and waits for that report.
    ///
    /// # Safety
    /// `table` was found for these bricks or for those that they are a copy of, and has added none.
    pub unsafe fn update(
        &self,
        call: &Call,
        bricks: &Bricks,
        table: &Table,
    ) -> Result<FrameReport> {
        let kernel = UpdateBricks {
            shot: self.shot,
            depth: &self.depth,
            image: self.image.as_deref(),
            entries: &table.entries,
            size: table.size,
            list: &table.list,
            count: bricks.count as u32,
            capacity: bricks.capacity as u32,
            coords: &bricks.coords,
            values: &bricks.arrays[0],
            weights: &bricks.arrays[1],
            colors: bricks.arrays.get(2).map(|array| &**array),
            color_weights: bricks.arrays.get(3).map(|array| &**array),
            report: &table.report,
        };
        let rows = bricks.capacity.min(table.size as usize / 2) * BRICK_ROWS as usize;
        // SAFETY: the table's slots are these bricks', and the kernel checks that the new ones fit.
        unsafe { call.launch(call.reducing(rows), &kernel) }?;
        table.report.read()
    }

    /// The depth of one of the image's pixels in world units, for an error's message.
    pub fn reading(&self, call: &Call, pixel: usize) -> Result<f32> {
        assert!(pixel < (self.shot.size[0] * self.shot.size[1]) as usize);
        let is_u16 = self.shot.is_u16 == 1;
        // SAFETY: the image has that pixel, and elements of that size.
        let bits = unsafe { call.fetch(&self.depth, pixel, if is_u16 { 2 } else { 4 }) }?.value;
        let raw = if is_u16 { bits as f32 } else { f32::from_bits(bits as u32) };
        Ok(raw * self.shot.depth_scale)
    }
}
