//! Numbering cells in key order.

use pointmill_core::{Buffer, Result};

use super::{BLOCK, CellSpan};
use crate::Cpu;
use crate::parallel::pieces;
use crate::sort::bits_below;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyWidth {
    Bits32,
    Bits64,
    /// Forces the path of keys that are wider than 64 bits.
    OneAxis,
}

/// A key is `prefix * prefix_step` plus, on each axis, `(cell - first) * step`.
///
/// The prefix is the cloud or, where one key cannot hold every axis, a rank by the slower ones.
pub struct KeyLayout {
    pub prefix_step: u64,
    /// 0 for an axis that is not part of this key.
    pub steps: Vec<u64>,
    /// The axes below this one did not fit.
    pub lowest_axis: usize,
    pub bits: u32,
}

impl KeyLayout {
    /// Bit fields for as many axes as fit, from the last of `spans` down.
    pub fn fields(prefixes: usize, spans: &[CellSpan], width: KeyWidth) -> Self {
        let field = |axis: usize| bits_below(u64::from(spans[axis].reach) + 1);
        let (mut bits, mut lowest_axis) = (bits_below(prefixes as u64), spans.len());
        // One spare bit lets `prefix_step` fit. A prefix and one axis never need it.
        while lowest_axis > 0 && bits + field(lowest_axis - 1) < u64::BITS {
            lowest_axis -= 1;
            bits += field(lowest_axis);
            if width == KeyWidth::OneAxis {
                break;
            }
        }
        Self::with_radices(spans.len(), lowest_axis, bits, |axis| 1 << field(axis))
    }

    /// Keys without gaps, for a table of [`cell_count`](Self::cell_count) places.
    pub fn dense(spans: &[CellSpan]) -> Self {
        Self::with_radices(spans.len(), 0, u32::BITS, |axis| u64::from(spans[axis].reach) + 1)
    }

    /// The cells of all `clouds`, or `u64::MAX` if they are more than that.
    pub fn cell_count(clouds: usize, spans: &[CellSpan]) -> u64 {
        let radices = spans.iter().map(|span| u64::from(span.reach) + 1);
        radices.fold(clouds.max(1) as u64, u64::saturating_mul)
    }

    fn with_radices(
        axes: usize,
        lowest_axis: usize,
        bits: u32,
        radix: impl Fn(usize) -> u64,
    ) -> Self {
        let (mut steps, mut step) = (vec![0; axes], 1);
        for (axis, place) in steps.iter_mut().enumerate().skip(lowest_axis) {
            *place = step;
            step *= radix(axis);
        }
        Self { prefix_step: step, steps, lowest_axis, bits }
    }

    /// `[count, D]`: the cell of `key_of(n)` in row `n`. The keys must hold every axis.
    pub fn coords(
        &self,
        cpu: &Cpu,
        spans: &[CellSpan],
        count: usize,
        key_of: impl Fn(usize) -> u64 + Sync,
        reversed: bool,
    ) -> Result<Buffer> {
        let axes = spans.len();
        let coords = cpu.fill_chunks(count, axes, |rows, cells| {
            let mut keys = [0; BLOCK];
            for (rows, cells) in pieces(rows, BLOCK).zip(cells.chunks_mut(BLOCK * axes)) {
                keys.iter_mut().zip(rows).for_each(|(key, row)| *key = key_of(row));
                for (axis, span) in spans.iter().enumerate() {
                    let column = if reversed { axes - 1 - axis } else { axis };
                    self.decode_axis(axis, span.first, &keys, &mut cells[column..]);
                }
            }
        })?;
        Ok(coords.into_buffer(&[count, axes]))
    }

    /// Writes the cells of one axis down the first column of `rows`.
    fn decode_axis(&self, axis: usize, first: i32, keys: &[u64], rows: &mut [i32]) {
        let step = self.steps[axis];
        let radix = self.steps.get(axis + 1).unwrap_or(&self.prefix_step) / step;
        let cells = rows.iter_mut().step_by(self.steps.len()).zip(keys);
        let cell = |offset: u64| first.wrapping_add(offset as i32);
        if step.is_power_of_two() && radix.is_power_of_two() {
            cells.for_each(|(into, key)| *into = cell(key >> step.ilog2() & (radix - 1)));
        } else {
            cells.for_each(|(into, key)| *into = cell(key / step % radix));
        }
    }
}
