//! What a workload computes: how its input is made, and the call that is timed.

mod ct;
mod data;
mod fusion;
mod gradients;
mod grid;
mod invert;
mod marching_cubes;
mod neighbors;
mod random;
mod rasterize;
mod room;
mod scale;
mod scan;
mod sweep;

use anyhow::Result;
use pointmill::Engine;
use pointmill::backend::Operation;
use serde::{Deserialize, Serialize};

use crate::arrays::{Arrays, Call};
use scale::times;

/// An operation and the description of its input.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(tag = "operation", rename_all = "snake_case")]
pub enum Task {
    /// Voxelize, as lists or padded.
    Voxelize(grid::Cloud),
    /// Sample by the rule `center`.
    Sample(grid::Cloud),
    /// Invert lists that have as many targets as rows.
    Invert(invert::Lists),
    /// Rasterize or, with a bin size, bin.
    Rasterize(rasterize::Scene),
    /// Marching cubes.
    Mesh(marching_cubes::Samples),
    /// The nearest neighbours, those within a radius, or farthest points.
    Neighbors(neighbors::Searching),
    /// Reduce, and its backward pass.
    Pool(gradients::Pooling),
    /// Rasterize and composite, and their backward passes.
    Render(gradients::Rendering),
    /// Fuse the depth frames of a room, mesh it, or both.
    Fusion(fusion::Fusing),
}

impl Task {
    /// The operation that it calls.
    pub fn operation(&self) -> Operation {
        match self {
            Self::Voxelize(_) => Operation::Voxelize,
            Self::Sample(_) => Operation::Sample,
            Self::Invert(_) => Operation::Invert,
            Self::Rasterize(_) => Operation::Rasterize,
            Self::Mesh(_) => Operation::MarchingCubes,
            Self::Neighbors(_) => Operation::Neighbors,
            Self::Pool(_) | Self::Render(_) => Operation::Gradients,
            Self::Fusion(_) => Operation::Fusion,
        }
    }

    /// The points, entries, samples or pixels of the input.
    pub fn items(&self) -> usize {
        match self {
            Self::Voxelize(cloud) | Self::Sample(cloud) => cloud.count(),
            Self::Invert(lists) => lists.rows * lists.row_length,
            Self::Rasterize(scene) => scene.points,
            Self::Mesh(samples) => samples.shape().iter().product(),
            Self::Neighbors(search) => search.cloud.count(),
            Self::Pool(pooling) => pooling.cloud.count(),
            Self::Render(rendering) => rendering.scene.points,
            Self::Fusion(room) => room.pixels(),
        }
    }

    /// How many times one [`call`](Self::call) does the work whose time is reported.
    pub fn repeats(&self) -> usize {
        if let Self::Fusion(room) = self { room.repeats() } else { 1 }
    }

    /// About the entries of its radius lists, if it makes any.
    pub fn entries(&self) -> usize {
        if let Self::Neighbors(search) = self { search.entries() } else { 0 }
    }

    /// The most scratch memory that a call may take.
    pub fn scratch_allowance(&self) -> u64 {
        match self {
            Self::Mesh(_) => self.items() as u64,
            Self::Neighbors(_) => (64 * self.items() + 32 * self.entries()) as u64 + (256 << 20),
            Self::Render(rendering) => {
                let (image, k) = (rendering.scene.image(), rendering.scene.k());
                32 * (self.items() + image.height * image.width * k) as u64 + (256 << 20)
            }
            Self::Voxelize(_)
            | Self::Sample(_)
            | Self::Invert(_)
            | Self::Rasterize(_)
            | Self::Pool(_)
            | Self::Fusion(_) => 32 * self.items() as u64 + (256 << 20),
        }
    }

    /// The same with about `factor` times the items. Grids and images keep their size.
    pub fn scaled(&self, factor: f64) -> Self {
        let mut task = self.clone();
        match &mut task {
            Self::Voxelize(cloud) | Self::Sample(cloud) => cloud.scale(factor),
            Self::Invert(lists) => lists.rows = times(lists.rows, factor),
            Self::Rasterize(scene) => scene.points = times(scene.points, factor),
            Self::Mesh(samples) => samples.side = times(samples.side, factor.cbrt()),
            Self::Neighbors(search) => search.scale(factor),
            Self::Pool(pooling) => pooling.cloud.scale(factor),
            Self::Render(rendering) => {
                rendering.scene.points = times(rendering.scene.points, factor)
            }
            Self::Fusion(room) => room.scale(factor),
        }
        task
    }

    /// The same on generated data, if it needs real data that is not at hand.
    pub(crate) fn stand_in(&self) -> Option<Self> {
        match self {
            Self::Voxelize(cloud) => cloud.stand_in().map(Self::Voxelize),
            Self::Sample(cloud) => cloud.stand_in().map(Self::Sample),
            Self::Invert(_) => None,
            Self::Rasterize(scene) => scene.stand_in().map(Self::Rasterize),
            Self::Mesh(samples) => samples.stand_in().map(Self::Mesh),
            Self::Neighbors(search) => search.stand_in().map(Self::Neighbors),
            Self::Pool(pooling) => pooling.stand_in().map(Self::Pool),
            Self::Render(rendering) => rendering.stand_in().map(Self::Render),
            Self::Fusion(room) => room.stand_in().map(Self::Fusion),
        }
    }

    /// Whether `other` has the very same input, and differs at most in the call.
    pub fn shares_input_with(&self, other: &Self) -> bool {
        let input_only = |task: &Self| match task {
            Self::Voxelize(cloud) | Self::Sample(cloud) => Self::Sample(cloud.input_only()),
            Self::Invert(lists) => Self::Invert(lists.clone()),
            Self::Rasterize(scene) => Self::Rasterize(scene.input_only()),
            Self::Mesh(samples) => Self::Mesh(samples.input_only()),
            Self::Neighbors(search) => Self::Sample(search.cloud.input_only()),
            Self::Pool(pooling) => Self::Pool(pooling.input_only()),
            Self::Render(rendering) => Self::Render(rendering.input_only()),
            Self::Fusion(room) => Self::Fusion(room.input_only()),
        };
        input_only(self) == input_only(other)
    }

    /// Makes the input, on the host.
    pub fn inputs(&self) -> Result<Arrays> {
        match self {
            Self::Voxelize(cloud) | Self::Sample(cloud) => cloud.inputs(),
            Self::Invert(lists) => lists.inputs(),
            Self::Rasterize(scene) => scene.inputs(),
            Self::Mesh(samples) => samples.inputs(),
            Self::Neighbors(search) => search.cloud.inputs(),
            Self::Pool(pooling) => pooling.inputs(),
            Self::Render(rendering) => rendering.inputs(),
            Self::Fusion(room) => room.inputs(),
        }
    }

    /// The call on `inputs`, which are on the host or on the engine's device.
    pub fn call<'a>(&'a self, engine: &'a Engine, inputs: &'a Arrays) -> Result<Call<'a>> {
        match self {
            Self::Voxelize(cloud) => cloud.voxelize(engine, inputs),
            Self::Sample(cloud) => cloud.sample(engine, inputs),
            Self::Invert(lists) => lists.invert(engine, inputs),
            Self::Rasterize(scene) => scene.draw(engine, inputs),
            Self::Mesh(samples) => samples.mesh(engine, inputs),
            Self::Neighbors(search) => search.search(engine, inputs),
            Self::Pool(pooling) => pooling.step(engine, inputs),
            Self::Render(rendering) => rendering.step(engine, inputs),
            Self::Fusion(room) => room.call(engine, inputs),
        }
    }
}
