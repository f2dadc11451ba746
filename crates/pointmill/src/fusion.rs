//! Fusing depth frames into a volume.

use ndarray::{Ix2, aview1};
use pointmill_core::fusion::{BLOCK_SIDE, IntegrateJob, TsdfJob, TsdfStorage};
pub use pointmill_core::fusion::{
    DepthElement, DepthFrame, Integrated, SavedBlocks, TsdfBlocks, TsdfOptions,
};
use pointmill_core::{Buffer, DType, DeviceArray, GatherJob, Input, Result, View};

use crate::engine::Engine;
use crate::marching_cubes::{Blocks, Mesh, MeshOptions};

impl Engine {
    /// An empty volume to fuse depth frames into.
    ///
    /// ```
    /// # use pointmill::*;
    /// # let engine = Engine::new()?;
    /// let volume = engine.tsdf(&TsdfOptions::new(0.02).color(true))?;
    /// assert_eq!(volume.block_count(), 0);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// `InvalidArgument`: a spacing, truncation, origin or `max_weight` that is out of its range.
    pub fn tsdf(&self, options: &TsdfOptions) -> Result<Tsdf> {
        Ok(Tsdf { engine: self.clone(), storage: self.backend.tsdf(&TsdfJob::new(options)?)? })
    }

    /// The volume that had these `options` and gave these [`blocks`](Tsdf::blocks), on any engine.
    /// It goes on to the same bytes as the original.
    ///
    /// ```
    /// # use pointmill::{*, ndarray::{Array4, array}};
    /// # let engine = Engine::new()?;
    /// let options = TsdfOptions::new(0.02);
    /// let (values, weights) = (Array4::zeros([1, 8, 8, 8]), Array4::ones([1, 8, 8, 8]));
    /// let coords = array![[0, 0, 5]];
    /// let volume = engine.tsdf_from_blocks(&options, SavedBlocks::new(&coords, &values, &weights))?;
    /// let copy = engine.tsdf_from_blocks(&options, &volume.blocks()?)?;
    /// assert_eq!(copy.block_count(), 1);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// `InvalidArgument`: what [`tsdf`](Self::tsdf) refuses, arrays that disagree with one another or
    /// with the options, a block that is repeated or out of range, a number that is not finite, or a
    /// negative weight.
    pub fn tsdf_from_blocks<'a>(
        &self,
        options: &TsdfOptions,
        blocks: impl Into<SavedBlocks<'a>>,
    ) -> Result<Tsdf> {
        let mut blocks = blocks.into();
        let copies: Vec<_> =
            blocks.unreadable().map(|view| self.backend.upload(view)).collect::<Result<_>>()?;
        let mut blocks: SavedBlocks<'_> = blocks;
        blocks.unreadable().zip(&copies).for_each(|(view, copy)| *view = copy.view());
        let storage = self.backend.tsdf(&TsdfJob::of_blocks(options, &blocks)?)?;
        Ok(Tsdf { engine: self.clone(), storage })
    }
}

/// A truncated signed distance field on an engine's device. It grows wherever frames see a surface.
///
/// ```
/// use pointmill::{DepthFrame, Engine, MeshOptions, TsdfOptions, ndarray::Array2};
///
/// let mut volume = Engine::new()?.tsdf(&TsdfOptions::new(0.05))?;
/// let wall = Array2::from_elem((48, 64), 1000u16);
/// let pose = [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]];
/// let frame = DepthFrame::new(&wall, [60.0; 2], [31.5, 23.5], pose).depth_scale(0.001);
/// volume.integrate(&frame)?;
/// let vertices = volume.mesh(&MeshOptions::new(0.0))?.vertices.to_ndarray()?;
/// assert!((vertices[[0, 2]] - 1.0).abs() < 1e-5);
/// # Ok::<(), pointmill::Error>(())
/// ```
#[derive(Debug)]
pub struct Tsdf {
    engine: Engine,
    storage: TsdfStorage,
}

impl Tsdf {
    /// Averages `frame` into the volume.
    ///
    /// # Errors
    /// A frame that breaks a rule, reaches too far or does not fit in the memory leaves the volume as
    /// it was.
    pub fn integrate(&mut self, frame: &DepthFrame<'_>) -> Result<Integrated> {
        let job = IntegrateJob::new(&self.storage, frame)?;
        self.engine.backend.integrate(&mut self.storage, &job)
    }

    /// The surface at the level of `options`, which is usually 0, in world units. Colours from 0 to 255
    /// are its attributes.
    ///
    /// # Errors
    /// The volume has its own spacing and origin, so the options may place the mesh only by a pose.
    pub fn mesh(&self, options: &MeshOptions) -> Result<Mesh> {
        let (store, widths) = (self.storage.store(), self.storage.lattice().widths());
        let array = |number: usize| store.array(number, &self.shape_of(widths[number]));
        let blocks = Blocks::new(Input::new(array(0)), Input::new(store.coords()));
        let blocks = blocks.weights(Input::new(array(1)));
        let blocks =
            if self.has_color() { blocks.attributes(Input::new(array(2))) } else { blocks };
        let options = options.placed_by(self.spacing().into(), self.origin().map(f64::from))?;
        self.engine.marching_cubes_blocks(blocks, &options)
    }

    /// A copy of the blocks that have an observed sample.
    pub fn blocks(&self) -> Result<TsdfBlocks> {
        let (backend, store, count) =
            (&self.engine.backend, self.storage.store(), self.block_count());
        let coords = DeviceArray::<i32, Ix2>::new(backend.upload(&store.coords())?).to_vec()?;
        let coords = coords.as_chunks::<3>().0;
        let mut order: Vec<i32> = (0..count as i32).collect();
        order.sort_unstable_by_key(|&slot| [2, 1, 0].map(|axis| coords[slot as usize][axis]));
        let order = backend.upload(&aview1(&order).into())?;
        let sorted = |rows: View<'_>| backend.gather(&GatherJob::new(rows, order.view())?);
        let array = |(number, &width): (usize, &usize)| {
            let rows = sorted(store.array(number, &[count, width]))?;
            Ok(Buffer::new(rows.memory().clone(), DType::F32, &self.shape_of(width)))
        };
        let arrays = self.storage.lattice().widths().iter().enumerate().map(array);
        Ok(TsdfBlocks::new(sorted(store.coords())?, &arrays.collect::<Result<Vec<_>>>()?))
    }

    /// The shape of an array that has `width` numbers for each block.
    fn shape_of(&self, width: usize) -> Vec<usize> {
        let channels = Some(width / BLOCK_SIDE.pow(3)).filter(|&channels| channels > 1);
        [self.block_count()].into_iter().chain([BLOCK_SIDE; 3]).chain(channels).collect()
    }

    /// How many blocks have an observed sample.
    pub fn block_count(&self) -> usize {
        self.storage.store().coords().shape()[0]
    }

    /// The engine whose device holds it.
    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    /// The distance between samples.
    pub fn spacing(&self) -> f32 {
        self.storage.lattice().spacing
    }

    /// How far in front of a reading and behind it samples are observed.
    pub fn truncation(&self) -> f32 {
        self.storage.lattice().truncation
    }

    /// The position of sample (0, 0, 0).
    pub fn origin(&self) -> [f32; 3] {
        self.storage.lattice().origin
    }

    /// The cap on weights, if there is one.
    pub fn max_weight(&self) -> Option<f32> {
        Some(self.storage.lattice().max_weight).filter(|cap| cap.is_finite())
    }

    /// Whether it keeps a colour for each sample.
    pub fn has_color(&self) -> bool {
        self.storage.lattice().color
    }
}
