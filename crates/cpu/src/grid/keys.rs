//! Numbering cells in key order.

use pointmill_core::{Buffer, Result};

use super::cell::{BLOCK, CellSpan};
use crate::cpu::Cpu;
use crate::parallel::pieces;
use crate::sort::bits_below;
use crate::tuning::KeyWidth;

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
        let field = |axis: usize| spans[axis].bits();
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

    /// How a sort tells the cells of `clouds` apart: by the narrowest keys that can, or the `least`
    /// that is allowed. The layout is that of the first pass.
    pub fn plan(clouds: usize, spans: &[CellSpan], least: KeyWidth) -> (KeyWidth, Self) {
        let layout = Self::fields(clouds, spans, least);
        let width = match layout {
            Self { lowest_axis: 1.., .. } => KeyWidth::OneAxis,
            Self { bits: ..=32, .. } if least == KeyWidth::Bits32 => KeyWidth::Bits32,
            _ => KeyWidth::Bits64,
        };
        (width, layout)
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
        let axis_of = |column: usize| if reversed { axes - 1 - column } else { column };
        let fields: Option<Vec<_>> =
            (0..axes).map(axis_of).map(|axis| self.field(axis, spans[axis].first)).collect();
        // Whole rows of the usual three are quicker to write than one column after another.
        let fields = fields.and_then(|fields| <[Field; 3]>::try_from(fields).ok());
        let coords = cpu.fill_chunks(count, axes, |rows, cells| {
            let mut keys = [0; BLOCK];
            for (rows, cells) in pieces(rows, BLOCK).zip(cells.chunks_mut(BLOCK * axes)) {
                keys.iter_mut().zip(rows).for_each(|(key, row)| *key = key_of(row));
                if let Some(fields) = fields {
                    for (cell, key) in cells.as_chunks_mut().0.iter_mut().zip(&keys) {
                        *cell = fields.map(|field| field.cell(*key));
                    }
                    continue;
                }
                for (axis, span) in spans.iter().enumerate() {
                    self.decode_axis(axis, span.first, &keys, &mut cells[axis_of(axis)..]);
                }
            }
        })?;
        Ok(coords.into_buffer(&[count, axes]))
    }

    fn radix(&self, axis: usize) -> u64 {
        self.steps.get(axis + 1).unwrap_or(&self.prefix_step) / self.steps[axis]
    }

    fn field(&self, axis: usize, first: i32) -> Option<Field> {
        let (step, radix) = (self.steps[axis], self.radix(axis));
        (step.is_power_of_two() && radix.is_power_of_two()).then(|| Field {
            shift: step.ilog2(),
            mask: radix - 1,
            first,
        })
    }

    /// Writes the cells of one axis down the first column of `rows`.
    fn decode_axis(&self, axis: usize, first: i32, keys: &[u64], rows: &mut [i32]) {
        let (step, radix) = (self.steps[axis], self.radix(axis));
        let cells = rows.iter_mut().step_by(self.steps.len()).zip(keys);
        match self.field(axis, first) {
            Some(field) => cells.for_each(|(into, &key)| *into = field.cell(key)),
            None => cells
                .for_each(|(into, key)| *into = first.wrapping_add((key / step % radix) as i32)),
        }
    }
}

/// An axis that has bits of the key to itself.
#[derive(Clone, Copy)]
struct Field {
    shift: u32,
    mask: u64,
    first: i32,
}

impl Field {
    #[inline(always)]
    fn cell(self, key: u64) -> i32 {
        self.first.wrapping_add((key >> self.shift & self.mask) as i32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use KeyWidth::{Bits32, Bits64, OneAxis};

    fn width(clouds: usize, cells: [u32; 3], least: KeyWidth) -> KeyWidth {
        KeyLayout::plan(clouds, &cells.map(|n| CellSpan { first: -7, reach: n - 1 }), least).0
    }

    #[test]
    fn keys_are_as_narrow_as_the_cells_and_the_clouds_allow() {
        assert_eq!(width(4, [1024; 3], Bits32), Bits32);
        assert_eq!(width(5, [1024; 3], Bits32), Bits64);
        assert_eq!(width(4, [1025, 1024, 1024], Bits32), Bits64);
        assert_eq!(width(1, [1 << 21; 3], Bits32), Bits64);
        assert_eq!(width(2, [1 << 21; 3], Bits32), OneAxis);
    }

    #[test]
    fn wider_keys_can_be_forced() {
        assert_eq!([Bits64, OneAxis].map(|least| width(1, [4; 3], least)), [Bits64, OneAxis]);
    }
}
