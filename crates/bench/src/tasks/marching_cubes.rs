//! Volumes to mesh.

use std::f64::consts::TAU;

use anyhow::Result;
use pointmill::backend::MeshJob;
use pointmill::{DType, DeviceArray, Engine, Input, MeshOptions, Volume};
use serde::{Deserialize, Serialize};

use crate::arrays::{Arrays, Call, generate};

const SPHERE_RADIUS: f64 = 0.4;
const GYROID_PERIODS: f64 = 8.0;

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
enum Field {
    #[default]
    Sphere,
    Gyroid,
}

/// A field over the unit cube, sampled at `(i + 0.5) / side`.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Samples {
    field: Field,
    pub(super) side: usize,
    normals: bool,
    /// A second array, by which every sample is observed.
    weights: bool,
    /// The type of the vertices.
    f64: bool,
}

impl Samples {
    pub(super) fn inputs(&self) -> Result<Arrays> {
        let (side, shape) = (self.side, [self.side; 3]);
        let positions = || (0..side).map(|i| (i as f64 + 0.5) / side as f64);
        let squares: Vec<_> = positions().map(|p| (p - 0.5) * (p - 0.5)).collect();
        let waves: Vec<_> = positions().map(|p| (TAU * GYROID_PERIODS * p).sin_cos()).collect();
        let samples = generate(&shape, side, |line, samples: &mut [f32]| {
            let (y, z) = (line % side, line / side);
            let ((sin_y, cos_y), (sin_z, cos_z)) = (waves[y], waves[z]);
            for (sample, (square, (sin_x, cos_x))) in
                samples.iter_mut().zip(squares.iter().zip(&waves))
            {
                *sample = match self.field {
                    Field::Sphere => (square + squares[y] + squares[z]).sqrt() - SPHERE_RADIUS,
                    Field::Gyroid => sin_x * cos_y + sin_y * cos_z + sin_z * cos_x,
                } as f32;
            }
        })?;
        let weights = self.weights.then(|| generate(&shape, side, |_, line| line.fill(1f32)));
        Ok(Arrays::default().with("volume", &samples).with("weights", &weights.transpose()?))
    }

    pub(super) fn mesh<'a>(&self, engine: &'a Engine, inputs: &'a Arrays) -> Result<Call<'a>> {
        let (samples, weights) = (inputs.get("volume")?, inputs.get("weights").ok());
        let options = MeshOptions::new(0.0).normals(self.normals);
        let vertex_type = if self.f64 { DType::F64 } else { DType::F32 };
        Ok(Box::new(move || {
            let samples = Input::new(samples.view());
            let volume = match weights {
                Some(weights) => Volume::weighted(samples, Input::new(weights.view())),
                None => Volume::new(samples),
            };
            let job = MeshJob::new(volume, vertex_type, &options)?;
            let mesh = engine.backend().marching_cubes(&job)?;
            Ok(Arrays::default()
                .with("vertices", mesh.vertices.buffer())
                .with("faces", mesh.faces.buffer())
                .with("normals", mesh.normals.as_ref().map(DeviceArray::buffer)))
        }))
    }
}
