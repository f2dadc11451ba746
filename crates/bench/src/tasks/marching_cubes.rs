//! Volumes to mesh.

use std::f64::consts::TAU;

use anyhow::{Result, ensure};
use half::f16;
use pointmill::backend::{Buffer, MeshJob};
use pointmill::ndarray::Array3;
use pointmill::{DType, DeviceArray, Engine, Input, Inside, MeshOptions, Volume};
use serde::{Deserialize, Serialize};

use super::ct::{PHANTOM, STENT, resampled};
use crate::arrays::{Arrays, Call, generate};

const SPHERE_RADIUS: f64 = 0.4;
const GYROID_PERIODS: f64 = 8.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
enum Field {
    #[default]
    Sphere,
    Gyroid,
    /// A real CT scan, 1.4 times as long as it is wide.
    Ct,
    /// A generated one.
    Phantom,
}

/// The type that a CT scan's samples are stored in. Integers are rounded to the nearest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
enum Stored {
    #[default]
    F32,
    I16,
    U16,
    F16,
    /// An eighth of each value, so that it fits.
    U8,
}

/// The sphere and the gyroid fill the unit cube, and are sampled at `(i + 0.5) / side`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Samples {
    field: Field,
    pub(super) side: usize,
    stored: Stored,
    /// A second array, by which every sample is observed.
    weights: bool,
    /// The call takes a view of the array with its axes reversed.
    transposed: bool,
    level: f64,
    inside_above: bool,
    normals: bool,
    /// The type of the vertices.
    f64: bool,
}

impl Samples {
    pub(super) fn shape(&self) -> [usize; 3] {
        match self.field {
            Field::Sphere | Field::Gyroid => [self.side; 3],
            Field::Ct | Field::Phantom => [self.side * 7 / 5, self.side, self.side],
        }
    }

    pub(super) fn stand_in(&self) -> Option<Self> {
        let is_missing = self.field == Field::Ct && STENT.is_missing();
        is_missing.then(|| Self { field: Field::Phantom, ..self.clone() })
    }

    /// Only the fields that decide the input.
    pub(super) fn input_only(&self) -> Self {
        let Self { field, side, stored, weights, .. } = *self;
        Self { field, side, stored, weights, ..Self::default() }
    }

    pub(super) fn inputs(&self) -> Result<Arrays> {
        let is_scan = matches!(self.field, Field::Ct | Field::Phantom);
        ensure!(is_scan || self.stored == Stored::F32, "only a CT scan can be stored narrower");
        let samples = match self.field {
            Field::Sphere => self
                .separable(|p| (p - 0.5) * (p - 0.5), |x, y, z| (x + y + z).sqrt() - SPHERE_RADIUS),
            Field::Gyroid => self.separable(
                |p| (TAU * GYROID_PERIODS * p).sin_cos(),
                |(sin_x, cos_x), (sin_y, cos_y), (sin_z, cos_z)| {
                    sin_x * cos_y + sin_y * cos_z + sin_z * cos_x
                },
            ),
            Field::Ct => self.scan(STENT.contents()?),
            Field::Phantom => self.scan(&PHANTOM),
        }?;
        let ones = || generate(&self.shape(), self.side, |_, line| line.fill(1f32));
        let weights = self.weights.then(ones).transpose()?;
        Ok(Arrays::default().with("volume", &samples).with("weights", &weights))
    }

    fn scan(&self, volume: &Array3<f32>) -> Result<Buffer> {
        let shape = self.shape();
        match self.stored {
            Stored::F32 => resampled(volume, shape, |value| value),
            Stored::I16 => resampled(volume, shape, |value| value.round() as i16),
            Stored::U16 => resampled(volume, shape, |value| value.round() as u16),
            Stored::F16 => resampled(volume, shape, f16::from_f32),
            Stored::U8 => resampled(volume, shape, |value| (value / 8.0).round() as u8),
        }
    }

    /// A field that `combine`s one `term` of each coordinate.
    fn separable<T: Copy + Sync>(
        &self,
        term: impl Fn(f64) -> T,
        combine: impl Fn(T, T, T) -> f64 + Sync,
    ) -> Result<Buffer> {
        let side = self.side;
        let terms: Vec<_> = (0..side).map(|i| term((i as f64 + 0.5) / side as f64)).collect();
        generate(&self.shape(), side, |line, samples| {
            let (y, z) = (terms[line % side], terms[line / side]);
            for (sample, &x) in samples.iter_mut().zip(&terms) {
                *sample = combine(x, y, z) as f32;
            }
        })
    }

    pub(super) fn mesh<'a>(&self, engine: &'a Engine, inputs: &'a Arrays) -> Result<Call<'a>> {
        let axes = if self.transposed { [2, 1, 0] } else { [0, 1, 2] };
        let input = |array: &'a Buffer| Input::new(array.view().permuted_axes(&axes));
        let samples = input(inputs.get("volume")?);
        let volume = match inputs.get("weights") {
            Ok(weights) => Volume::weighted(samples, input(weights)),
            Err(_) => Volume::new(samples),
        };
        let inside = if self.inside_above { Inside::Above } else { Inside::Below };
        let options = MeshOptions::new(self.level).inside(inside).normals(self.normals);
        let vertex_type = if self.f64 { DType::F64 } else { DType::F32 };
        Ok(Box::new(move || {
            let job = MeshJob::new(volume.clone(), vertex_type, &options)?;
            let mesh = engine.backend().marching_cubes(&job)?;
            Ok(Arrays::default()
                .with("vertices", mesh.vertices.buffer())
                .with("faces", mesh.faces.buffer())
                .with("normals", mesh.normals.as_ref().map(DeviceArray::buffer)))
        }))
    }
}
