//! The result of rasterizing, and the layers that a composite reads.

use ndarray::{Ix1, Ix4};

use super::options::Footprint;
use super::scene::{Radius, RadiusView};
use crate::{Buffer, DeviceArray, DroppedCounts, Input, View};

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
pub(super) struct Drawn {
    pub points: usize,
    pub indices: Buffer,
    pub distance2: Buffer,
    pub radius: KeptRadius,
    pub footprint: Footprint,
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
    pub(super) drawn: Drawn,
}

impl Fragments {
    /// The radii that they were drawn with.
    pub fn radius(&self) -> Radius<'_> {
        match &self.drawn.radius {
            &KeptRadius::Uniform(radius) => radius.into(),
            KeptRadius::PerPoint(radii) => radii.view().into(),
        }
    }

    /// The footprint that they were drawn with.
    pub fn footprint(&self) -> Footprint {
        self.drawn.footprint
    }
}

/// Each pixel's points, nearest first, and what decides their weights. `&Fragments` converts to this.
#[derive(Clone, Debug)]
pub struct Layers<'a> {
    pub(super) indices: View<'a>,
    pub(super) distance2: View<'a>,
    pub(super) radius: RadiusView<'a>,
    pub(super) footprint: Footprint,
    pub(super) opacity: Option<View<'a>>,
    /// The number of points, if these are a backend's own fragments.
    pub(super) drawn_points: Option<usize>,
}

impl<'a> Layers<'a> {
    /// Discs, from any arrays `[B, H, W, K]`. The indices are checked, and those of -1 are skipped.
    pub fn new(
        indices: impl Into<Input<'a, i32, Ix4>>,
        distance2: impl Into<Input<'a, f32, Ix4>>,
        radius: impl Into<Radius<'a>>,
    ) -> Self {
        Self {
            indices: indices.into().into_view(),
            distance2: distance2.into().into_view(),
            radius: radius.into().0,
            footprint: Footprint::Disc,
            opacity: None,
            drawn_points: None,
        }
    }

    /// How the points were drawn.
    pub fn footprint(mut self, footprint: Footprint) -> Self {
        self.footprint = footprint;
        self
    }

    /// A factor for each point's weights. [`Blend::Nearest`](crate::Blend::Nearest) ignores it.
    pub fn opacity(mut self, opacity: impl Into<Input<'a, f32, Ix1>>) -> Self {
        self.opacity = Some(opacity.into().into_view());
        self
    }
}

impl<'a> From<&'a Fragments> for Layers<'a> {
    fn from(fragments: &'a Fragments) -> Self {
        let Drawn { points, indices, distance2, footprint, .. } = &fragments.drawn;
        let (indices, distance2) = (Input::new(indices.view()), Input::new(distance2.view()));
        let layers = Self::new(indices, distance2, fragments.radius());
        Self { drawn_points: Some(*points), footprint: *footprint, ..layers }
    }
}
