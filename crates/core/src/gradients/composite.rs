//! The gradients of composite.

use ndarray::{Ix1, Ix2, Ix4};

use crate::{Buffer, CompositeJob, DType, DeviceArray, Result, View, check_count};

/// Which gradients of a composite to compute. By default, none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Wanted {
    #[doc(hidden)]
    pub features: bool,
    #[doc(hidden)]
    pub distance2: bool,
    #[doc(hidden)]
    pub radius: bool,
    #[doc(hidden)]
    pub opacity: bool,
    #[doc(hidden)]
    pub background: bool,
}

impl Wanted {
    /// That of the features.
    pub fn features(self, features: bool) -> Self {
        Self { features, ..self }
    }

    /// That of the layers' squared distances, which lead on to the points.
    pub fn distance2(self, distance2: bool) -> Self {
        Self { distance2, ..self }
    }

    /// That of the radii.
    pub fn radius(self, radius: bool) -> Self {
        Self { radius, ..self }
    }

    /// That of the opacities, which are 1 if the layers have none.
    pub fn opacity(self, opacity: bool) -> Self {
        Self { opacity, ..self }
    }

    /// That of the background.
    pub fn background(self, background: bool) -> Self {
        Self { background, ..self }
    }
}

/// A checked request for the gradients of what was blended.
#[derive(Debug)]
pub struct CompositeBackwardJob<'a> {
    forward: CompositeJob<'a>,
    images: View<'a>,
    coverage: Option<View<'a>>,
    wanted: Wanted,
}

impl<'a> CompositeBackwardJob<'a> {
    /// Checks the gradients of the `images` and of their `coverage`, which is 0 if missing.
    pub fn new(
        forward: CompositeJob<'a>,
        images: View<'a>,
        coverage: Option<View<'a>>,
        wanted: Wanted,
    ) -> Result<Self> {
        let shape = forward.shape();
        check_count("slots", forward.distance2().len() as u128)?;
        images.expect_like("gradient", &[DType::F32], &shape, "the images")?;
        if let Some(coverage) = &coverage {
            let name = "the gradient of coverage";
            coverage.expect_like(name, &[DType::F32], &shape[..3], "the pixels")?;
        }
        Ok(Self { forward, images, coverage, wanted })
    }
}

#[doc(hidden)]
impl<'a> CompositeBackwardJob<'a> {
    pub fn forward(&self) -> &CompositeJob<'a> {
        &self.forward
    }

    pub fn gradient(&self) -> &View<'a> {
        &self.images
    }

    pub fn coverage_gradient(&self) -> Option<&View<'a>> {
        self.coverage.as_ref()
    }

    pub fn wanted(&self) -> Wanted {
        self.wanted
    }

    pub fn result(
        &self,
        [features, distance2, radius, opacity, background]: [Option<Buffer>; 5],
    ) -> CompositeGradients {
        CompositeGradients {
            features: features.map(DeviceArray::new),
            distance2: distance2.map(DeviceArray::new),
            radius: radius.map(DeviceArray::new),
            opacity: opacity.map(DeviceArray::new),
            background: background.map(DeviceArray::new),
        }
    }
}

/// The gradients of a composite's inputs. Those that were not [`Wanted`] are `None`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CompositeGradients {
    /// `[N, C]`.
    pub features: Option<DeviceArray<f32, Ix2>>,
    /// `[B, H, W, K]`, and 0 in unused slots.
    pub distance2: Option<DeviceArray<f32, Ix4>>,
    /// `[N]`, or `[1]` if all points have one radius.
    pub radius: Option<DeviceArray<f32, Ix1>>,
    /// `[N]`.
    pub opacity: Option<DeviceArray<f32, Ix1>>,
    /// `[C]`.
    pub background: Option<DeviceArray<f32, Ix1>>,
}
