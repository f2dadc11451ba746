//! Steps of training: a forward pass and its backward pass.

use anyhow::Result;
use pointmill::backend::{Buffer, ReduceBackwardJob, ReduceJob, VoxelizeJob};
use pointmill::{
    Blend, CompositeOptions, Engine, Input, RasterizeOptions, Reduction, VoxelizeOptions, Wanted,
};
use serde::{Deserialize, Serialize};

use super::grid::Cloud;
use super::random::Random;
use super::rasterize::Scene;
use crate::arrays::{Arrays, Call, generate};

/// Random f32 from 0 to 1.
fn uniform(shape: &[usize], seed: u64) -> Result<Buffer> {
    let random = Random::new(seed);
    generate(shape, 1, |n, value: &mut [f32]| value[0] = random.unit(n))
}

/// Features are reduced over a cloud's voxels, which are there beforehand.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Pooling {
    #[serde(flatten)]
    pub(super) cloud: Cloud,
    channels: usize,
    /// The maximum, or else the mean.
    max: bool,
    /// Passes the voxels as a caller's own lists, which are checked.
    as_lists: bool,
}

impl Pooling {
    pub(super) fn stand_in(&self) -> Option<Self> {
        Some(Self { cloud: self.cloud.stand_in()?, ..self.clone() })
    }

    /// Only the fields that decide the input.
    pub(super) fn input_only(&self) -> Self {
        Self { cloud: self.cloud.input_only(), channels: self.channels, ..Self::default() }
    }

    pub(super) fn inputs(&self) -> Result<Arrays> {
        Ok(self
            .cloud
            .inputs()?
            .with("features", &uniform(&[self.cloud.count(), self.channels], 1)?))
    }

    pub(super) fn step<'a>(&'a self, engine: &'a Engine, inputs: &'a Arrays) -> Result<Call<'a>> {
        let (backend, features) = (engine.backend(), inputs.get("features")?);
        let options = VoxelizeOptions::new(self.cloud.grid());
        let voxels =
            backend.voxelize(&VoxelizeJob::new(inputs.get("points")?.view(), &options)?)?;
        let gradient =
            backend.upload(&uniform(&[voxels.coords.shape()[0], self.channels], 2)?.view())?;
        let reduction = if self.max { Reduction::Max } else { Reduction::Mean };
        Ok(Box::new(move || {
            let job = || match self.as_lists {
                true => ReduceJob::of(features.view(), voxels.lists(), reduction),
                false => ReduceJob::new(features.view(), &voxels, reduction),
            };
            let reduced = backend.reduce(&job()?)?;
            let of_features =
                backend.reduce_backward(&ReduceBackwardJob::of(job()?, gradient.view())?)?;
            Ok(Arrays::default().with("reduced", &reduced).with("of_features", &of_features))
        }))
    }
}

/// A scene is drawn and blended by alpha. The points and their colours get gradients.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Rendering {
    #[serde(flatten)]
    pub(super) scene: Scene,
    channels: usize,
}

impl Rendering {
    pub(super) fn stand_in(&self) -> Option<Self> {
        Some(Self { scene: self.scene.stand_in()?, ..self.clone() })
    }

    /// Only the fields that decide the input.
    pub(super) fn input_only(&self) -> Self {
        Self { scene: self.scene.input_only(), ..self.clone() }
    }

    pub(super) fn inputs(&self) -> Result<Arrays> {
        let image = self.scene.image();
        let gradient = uniform(&[1, image.height, image.width, self.channels], 2)?;
        let colors = uniform(&[self.scene.points, self.channels], 1)?;
        Ok(self.scene.inputs()?.with("colors", &colors).with("gradient", &gradient))
    }

    pub(super) fn step<'a>(&'a self, engine: &'a Engine, inputs: &'a Arrays) -> Result<Call<'a>> {
        let (points, colors, gradient) =
            (inputs.get("points")?, inputs.get("colors")?, inputs.get("gradient")?);
        let drawing = RasterizeOptions::new(self.scene.image()).k(self.scene.k());
        let (alpha, wanted) =
            (CompositeOptions::new(Blend::Alpha), Wanted::default().features(true).distance2(true));
        Ok(Box::new(move || {
            let [points, colors] = [points, colors].map(|array| Input::new(array.view()));
            let fragments = engine.rasterize(points.clone(), self.scene.radius(), &drawing)?;
            let images = engine.composite(&fragments, colors.clone(), &alpha)?;
            let of = engine.composite_backward(
                &fragments,
                colors,
                &alpha,
                Input::new(gradient.view()),
                None,
                wanted,
            )?;
            let of_distance2 = of.distance2.as_ref().map(Input::from);
            let of_points =
                engine.rasterize_backward(points, &fragments.indices, None, of_distance2)?;
            Ok(Arrays::default()
                .with("images", images.buffer())
                .with("of_colors", of.features.as_ref().map(|colors| colors.buffer()))
                .with("of_points", of_points.buffer()))
        }))
    }
}
