//! Options, jobs and results of the point rasterizer.

mod bin;
mod composite;
mod image;
mod options;
mod project;
mod scene;

use ndarray::Ix4;

pub use bin::{BinJob, Bins, PadBinsJob};
pub use composite::{Blend, CompositeJob, CompositeOptions};
pub use image::{Image, MAX_IMAGE_SIDE};
pub use options::RasterizeOptions;
pub use project::{Camera, ProjectJob};
pub use scene::{Axis, Radius, RadiusView, Scene};

use crate::{Buffer, DeviceArray, DroppedCounts, Error, Result, View};

/// The most points that a pixel can keep.
pub const MAX_K: usize = 256;

/// A checked request to rasterize.
#[derive(Debug)]
pub struct RasterizeJob<'a> {
    scene: Scene<'a>,
    k: usize,
}

impl<'a> RasterizeJob<'a> {
    /// Checks `points` (f32 `[N, F]` with x, y and z first), `radius` and `options`.
    pub fn new(points: View<'a>, radius: Radius<'a>, options: &RasterizeOptions) -> Result<Self> {
        let scene = Scene::new(points, radius, options)?;
        let k = options.k;
        if !(1..=MAX_K).contains(&k) {
            return Err(Error::invalid("k", k, format_args!("it must be from 1 to {MAX_K}")));
        }
        Ok(Self { scene, k })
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
            coverage: Coverage {
                points: self.scene.points().shape()[0],
                indices,
                distance2,
                radius,
            },
        }
    }
}

/// The radii that fragments were made with.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub enum KeptRadius {
    Uniform(f32),
    /// The backend's own copy, f32 `[N]`.
    PerPoint(Buffer),
}

/// What composite reads, out of the caller's reach, so that it needs no checking on the device.
#[derive(Clone, Debug)]
struct Coverage {
    points: usize,
    indices: Buffer,
    distance2: Buffer,
    radius: KeptRadius,
}

/// Each pixel's nearest covering points, nearest first. Unused slots hold -1.
#[derive(Clone, Debug)]
pub struct Fragments {
    /// `[B, H, W, K]`: the points, as indices into the packed batch.
    pub indices: DeviceArray<i32, Ix4>,
    /// `[B, H, W, K]`: their z.
    pub depth: DeviceArray<f32, Ix4>,
    /// `[B, H, W, K]`: their squared distance from the pixel's centre.
    pub distance2: DeviceArray<f32, Ix4>,
    /// The points that are not finite or are clipped.
    pub dropped: DroppedCounts,
    coverage: Coverage,
}
