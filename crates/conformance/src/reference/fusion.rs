//! Fusing depth frames: every sample of a dense box looks at every frame.

use std::collections::BTreeSet;

use ndarray::{Array2, Array3, Array4, Array5};
use pointmill::ErrorKind;

use super::Refusal;
use super::float::apply;
use super::marching_cubes::{self, Mesh, Placement, marching_cubes_blocks};
use super::packing::matrix;

const MOST_INDEX: i32 = 1 << 23;

/// The fields of [`pointmill::TsdfOptions`].
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Options {
    pub spacing: f64,
    pub truncation: Option<f64>,
    pub origin: [f64; 3],
    pub max_weight: Option<f64>,
    pub color: bool,
}

/// A depth image of either type.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum Depth {
    U16(Array2<u16>),
    F32(Array2<f32>),
}

/// The fields of [`pointmill::DepthFrame`].
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Frame {
    pub depth: Depth,
    pub color: Option<Array3<u8>>,
    pub focal: [f64; 2],
    pub principal: [f64; 2],
    pub pose: [[f64; 4]; 3],
    pub depth_scale: Option<f64>,
    pub clip: Option<(f64, f64)>,
}

/// What a pixel has measured.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Pixel {
    Missing,
    Clipped,
    Reading(f32),
}

impl Options {
    /// The truncation, or its default.
    pub fn truncation(&self) -> f32 {
        self.truncation.map_or(5.0 * self.spacing as f32, |truncation| truncation as f32)
    }
}

impl Frame {
    /// Each pixel of the depth image.
    pub fn pixels(&self) -> Array2<Pixel> {
        let (near, far) = self.clip.unwrap_or((0.0, f64::INFINITY));
        let pixel = |raw: f32| match raw * self.depth_scale.unwrap_or(1.0) as f32 {
            d if !d.is_finite() || d <= 0.0 => Pixel::Missing,
            d if d < near as f32 || d > far as f32 => Pixel::Clipped,
            d => Pixel::Reading(d),
        };
        match &self.depth {
            Depth::U16(raw) => raw.mapv(|raw| pixel(if raw == 65_535 { 0.0 } else { raw.into() })),
            Depth::F32(raw) => raw.mapv(pixel),
        }
    }

    /// The row and the column that see `point`, and how far it is in front of their reading.
    fn sees(&self, pixels: &Array2<Pixel>, point: [f32; 3]) -> Option<([usize; 2], f32)> {
        let posed = self.pose.map(|row| apply(row, point));
        let z = Some(posed[2]).filter(|&z| z > 0.0)?;
        let place = |axis: usize| {
            let (focal, principal) = (self.focal[axis] as f32, self.principal[axis] as f32);
            let place = (((focal * posed[axis]) / z + principal) + 0.5).floor();
            (place >= 0.0).then_some(place as usize)
        };
        let pixel = [place(1)?, place(0)?];
        let Pixel::Reading(d) = *pixels.get(pixel)? else { return None };
        Some((pixel, d - z))
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Sample {
    value: f32,
    weight: f32,
    color: [f32; 3],
    color_weight: f32,
}

/// A box of a volume's samples.
#[derive(Clone, Debug)]
pub struct Volume {
    options: Options,
    low: [i32; 3],
    samples: Array3<Sample>,
}

/// As [`pointmill::TsdfBlocks`]. Colours are 0 in a volume without them.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Blocks {
    pub coords: Array2<i32>,
    pub values: Array4<f32>,
    pub weights: Array4<f32>,
    pub colors: Array5<f32>,
    pub color_weights: Array4<f32>,
}

impl Blocks {
    /// The surface at level 0 of a volume with these `options`, and its colours if it has any.
    pub fn mesh(&self, options: &Options, min_weight: f64) -> (Mesh<f32>, Option<Array2<f32>>) {
        let rounded = |number: f64| f64::from(number as f32);
        let (spacing, origin) =
            (Some([rounded(options.spacing); 3]), Some(options.origin.map(rounded)));
        let placement = Placement::Composed { spacing, origin, pose: None };
        let meshing = marching_cubes::Options { min_weight, placement, ..Default::default() };
        let coords = Vec::from_iter(self.coords.outer_iter().map(|row| [row[0], row[1], row[2]]));
        let (slices, stacked) = (8 * coords.len(), "blocks stack along z");
        let [values, weights] = [&self.values, &self.weights]
            .map(|array| array.clone().into_shape_with_order((slices, 8, 8)).expect(stacked));
        let colors = self.colors.clone().into_shape_with_order((slices, 8, 8, 3)).expect(stacked);
        marching_cubes_blocks(
            &coords,
            &values,
            Some(&weights),
            options.color.then_some(&colors),
            &meshing,
        )
    }
}

impl Volume {
    /// The unobserved samples from `low` to `high`, which are x, y and z.
    pub fn new(options: Options, low: [i32; 3], high: [i32; 3]) -> Self {
        let shape = [2, 1, 0].map(|axis| (high[axis] + 1 - low[axis]) as usize);
        Self { options, low, samples: Array3::default(shape) }
    }

    /// Counts the samples that `frame` updates.
    ///
    /// # Panics
    /// If one is on a side of the box, which is then too small.
    pub fn integrate(&mut self, frame: &Frame) -> Result<u64, Refusal> {
        let (pixels, truncation) = (frame.pixels(), self.options.truncation());
        let (mut updates, mut out_of_range) = (Vec::new(), BTreeSet::new());
        for ((z, y, x), sample) in self.samples.indexed_iter() {
            let index = [0, 1, 2].map(|axis| self.low[axis] + [x, y, z][axis] as i32);
            let Options { origin, spacing, .. } = self.options;
            let point = [0, 1, 2].map(|n| origin[n] as f32 + spacing as f32 * index[n] as f32);
            let Some((pixel, s)) = frame.sees(&pixels, point) else { continue };
            if s.abs() <= truncation {
                updates.push(([z, y, x], s / truncation, Some(pixel)));
                if index.iter().any(|index| index.abs() > MOST_INDEX) {
                    out_of_range.insert(pixel);
                }
            } else if s > truncation && sample.weight > 0.0 {
                updates.push(([z, y, x], 1.0, None));
            }
        }
        if let Some([row, column]) = out_of_range.first() {
            let message = format!(
                "depth[{row}, {column}] would update a sample more than {MOST_INDEX} spacings from \
                 origin, which is as far as a volume reaches"
            );
            return Err(Refusal { kind: ErrorKind::TooLarge, message });
        }
        let raised = |weight: f32| {
            (weight + 1.0).min(self.options.max_weight.unwrap_or(f64::INFINITY) as f32)
        };
        let mean = |value: f32, weight: f32, new: f32| (value * weight + new) / (weight + 1.0);
        for &(place, new, pixel) in &updates {
            let shape = self.samples.shape();
            assert!(
                (0..3).all(|n| 0 < place[n] && place[n] + 1 < shape[n]),
                "the box is too small"
            );
            let sample = &mut self.samples[place];
            sample.value = mean(sample.value, sample.weight, new);
            sample.weight = raised(sample.weight);
            if let (Some(image), Some([row, column])) = (&frame.color, pixel) {
                for (channel, color) in sample.color.iter_mut().enumerate() {
                    *color =
                        mean(*color, sample.color_weight, image[[row, column, channel]].into());
                }
                sample.color_weight = raised(sample.color_weight);
            }
        }
        Ok(updates.len() as u64)
    }

    /// The blocks that have an observed sample, in key order.
    pub fn blocks(&self) -> Blocks {
        let low = [self.low[2], self.low[1], self.low[0]];
        let observed = self.samples.indexed_iter().filter(|(_, sample)| sample.weight > 0.0);
        let block_of = |(z, y, x)| [0, 1, 2].map(|n| (low[n] + [z, y, x][n] as i32).div_euclid(8));
        let keys = Vec::from_iter(BTreeSet::from_iter(observed.map(|(place, _)| block_of(place))));
        let samples = Array4::from_shape_fn((keys.len(), 8, 8, 8), |(block, z, y, x)| {
            // A place before the box wraps around to one after it.
            let place =
                [0, 1, 2].map(|n| (8 * keys[block][n] + [z, y, x][n] as i32 - low[n]) as usize);
            self.samples.get(place).copied().unwrap_or_default()
        });
        Blocks {
            coords: matrix(keys.iter().flat_map(|&[z, y, x]| [x, y, z]).collect(), 3),
            values: samples.mapv(|sample| sample.value),
            weights: samples.mapv(|sample| sample.weight),
            colors: Array5::from_shape_fn((keys.len(), 8, 8, 8, 3), |(block, z, y, x, channel)| {
                samples[[block, z, y, x]].color[channel]
            }),
            color_weights: samples.mapv(|sample| sample.color_weight),
        }
    }
}
