//! Neighbour lists to invert.

use anyhow::Result;
use pointmill::backend::{Buffer, InvertJob};
use pointmill::{DeviceArray, Engine, Index, InvertOptions};
use serde::{Deserialize, Serialize};

use super::random::Random;
use crate::arrays::{Arrays, Call, generate};

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
enum Targets {
    Uniform,
    /// Uniform among the targets that are at most this far from the row.
    Within(usize),
    /// `floor(rows * u⁶)` for a uniform `u`.
    Hubs,
    One,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Lists {
    pub(super) rows: usize,
    pub(super) row_length: usize,
    targets: Targets,
    /// The f32 values of each entry.
    attributes: usize,
    seed: u64,
    i64: bool,
    /// A `[rows, row_length]` array with no splits.
    dense: bool,
    /// Gives every entry to the first row.
    one_row: bool,
}

impl Default for Lists {
    fn default() -> Self {
        let (i64, dense, one_row) = Default::default();
        let targets = Targets::Uniform;
        Self { rows: 0, row_length: 32, targets, attributes: 1, seed: 0, i64, dense, one_row }
    }
}

impl Lists {
    fn indices<I: Index + From<i32>>(&self, shape: &[usize]) -> Result<Buffer> {
        let (random, rows) = (Random::new(self.seed), self.rows);
        generate(shape, self.row_length, |row, indices| {
            for (entry, index) in (row * self.row_length..).zip(indices) {
                let draw = random.fine_unit(entry);
                let target = match self.targets {
                    Targets::Uniform => (rows as f64 * draw) as usize,
                    Targets::Within(reach) => {
                        let window = row.saturating_sub(reach)..rows.min(row + reach + 1);
                        window.start + (window.len() as f64 * draw) as usize
                    }
                    Targets::Hubs => (rows as f64 * draw.powi(6)) as usize,
                    Targets::One => rows / 2,
                };
                *index = I::from(target as i32);
            }
        })
    }

    pub(super) fn inputs(&self) -> Result<Arrays> {
        let entries = self.rows * self.row_length;
        let shape = if self.dense { vec![self.rows, self.row_length] } else { vec![entries] };
        let indices =
            if self.i64 { self.indices::<i64>(&shape) } else { self.indices::<i32>(&shape) }?;
        let step = if self.one_row { entries } else { self.row_length };
        let split = |row: usize, split: &mut [i64]| split[0] = entries.min(row * step) as i64;
        let splits = (!self.dense).then(|| generate(&[self.rows + 1], 1, split)).transpose()?;
        let random = Random::new(!self.seed);
        let attributes = (self.attributes > 0).then(|| {
            let shape = [&shape[..], &[self.attributes]].concat();
            generate(&shape, 1, |n, value| value[0] = random.unit(n))
        });
        Ok(Arrays::default()
            .with("indices", &indices)
            .with("row_splits", &splits)
            .with("attributes", &attributes.transpose()?))
    }

    pub(super) fn invert<'a>(&self, engine: &'a Engine, inputs: &'a Arrays) -> Result<Call<'a>> {
        let (indices, options) = (inputs.get("indices")?, InvertOptions::new(self.rows));
        let (splits, attributes) = (inputs.get("row_splits").ok(), inputs.get("attributes").ok());
        Ok(Box::new(move || {
            let [splits, attributes] = [splits, attributes].map(|array| array.map(Buffer::view));
            let job = InvertJob::new(indices.view(), splits, attributes, &options)?;
            let inverted = engine.backend().invert_neighbors(&job)?;
            Ok(Arrays::counting(inverted.dropped)
                .with("indices", inverted.indices.buffer())
                .with("row_splits", inverted.row_splits.buffer())
                .with("attributes", inverted.attributes.as_ref().map(DeviceArray::buffer)))
        }))
    }
}
