//! Options, jobs and results of the point rasterizer.

mod bin;
mod composite;
mod fragments;
mod image;
mod options;
mod project;
mod scene;

pub use bin::{BinJob, Bins, PadBinsJob};
pub use composite::{Blend, CompositeJob, CompositeOptions, Composited};
pub use fragments::{Fragments, KeptRadius, Layers};
pub use image::{Image, MAX_IMAGE_SIDE};
pub use options::{Footprint, MAX_K, RasterizeOptions};
pub use project::{Camera, Lens, ProjectJob};
pub use scene::{Axis, Radius, RadiusView, Scene};

pub(crate) use options::check_k;
pub(crate) use scene::expect_xyz;

use self::fragments::Drawn;
use crate::{Buffer, DeviceArray, DroppedCounts, Result, View, exhaustive};

/// A checked request to rasterize.
#[derive(Debug)]
pub struct RasterizeJob<'a> {
    scene: Scene<'a>,
    k: usize,
    footprint: Footprint,
}

impl<'a> RasterizeJob<'a> {
    /// Checks `points` (f32 `[N, F]` with x, y and z first), `radius` and `options`.
    pub fn new(points: View<'a>, radius: Radius<'a>, options: &RasterizeOptions) -> Result<Self> {
        let scene = Scene::new(points, radius, options)?;
        let k = check_k(options.k)?;
        Ok(Self { scene, k, footprint: options.footprint })
    }
}

#[doc(hidden)]
impl<'a> RasterizeJob<'a> {
    pub fn scene(&self) -> &Scene<'a> {
        &self.scene
    }

    pub fn k(&self) -> usize {
        self.k
    }

    pub fn footprint(&self) -> exhaustive::Footprint {
        self.footprint.exhaustive()
    }

    /// `[B, H, W, K]`.
    pub fn shape(&self) -> [usize; 4] {
        let image = self.scene.image();
        [self.scene.batch().clouds(), image.height, image.width, self.k]
    }

    /// # Safety
    /// The arrays are the right answer to this job: `composite` reads them unchecked.
    pub unsafe fn result(
        &self,
        indices: Buffer,
        depth: Buffer,
        distance2: Buffer,
        radius: KeptRadius,
        dropped: DroppedCounts,
    ) -> Fragments {
        Fragments {
            indices: DeviceArray::new(indices.clone()),
            depth: DeviceArray::new(depth),
            distance2: DeviceArray::new(distance2.clone()),
            dropped,
            drawn: Drawn {
                points: self.scene.points().shape()[0],
                indices,
                distance2,
                radius,
                footprint: self.footprint,
            },
        }
    }
}
