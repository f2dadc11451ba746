//! Numbering cells in key order.

use super::CellSpan;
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

    /// The cell of a key that holds every axis.
    #[inline(always)]
    pub fn decode(&self, key: u64, spans: &[CellSpan], cell: &mut [i32]) {
        let split = |key: u64, step: u64| match step.is_power_of_two() {
            true => (key >> step.trailing_zeros(), key & (step - 1)),
            false => (key / step, key % step),
        };
        let (_, mut rest) = split(key, self.prefix_step);
        for ((cell, &step), span) in cell.iter_mut().zip(&self.steps).zip(spans).rev() {
            let offset;
            (offset, rest) = split(rest, step);
            *cell = span.first.wrapping_add(offset as i32);
        }
    }
}
