//! Points on a grid, and the keys of their cells. See `grid.cl`.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use pointmill_core::exhaustive::Rule;
use pointmill_core::{Batch, DType, Dropped, GridLayout, Result, View};

use crate::Module;
use crate::call::{
    Array, AsArgument, Call, ITEMS, NONE, Report, bits_below, by_value, first_fault, real_bits,
};
use crate::sort::{Payload, Records};
use crate::staging::Matrix;

/// A range with more key bits than this is probably much larger than its points, and measuring
/// them costs less than the passes of the sort that it saves.
const MOST_UNMEASURED_BITS: u32 = 40;

/// Mirrors `Grid` in `grid_layout.cl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct GridParameters {
    row_stride: i64,
    column_stride: i64,
    origin: [u64; 8],
    size: [u64; 8],
    upper: [u64; 8],
    seed: u64,
    low: [i32; 8],
    last: [u32; 8],
    bits: [u32; 8],
    points: u32,
    axes: u32,
    clouds: u32,
    rule: u32,
    column: u32,
    first_word_bits: u32,
    key_words: u32,
    linear: u32,
}
by_value!(GridParameters);

pub struct GriddedPoints<'a> {
    call: &'a Call<'a>,
    layout: &'a GridLayout,
    module: Module,
    pub parameters: GridParameters,
    pub points: Matrix,
    pub batch: Option<Array>,
    pub splits: &'a [i64],
    pub count: usize,
    pub axes: usize,
    pub clouds: usize,
}

impl<'a> GriddedPoints<'a> {
    pub fn new(
        call: &'a Call<'a>,
        view: &View<'_>,
        layout: &'a GridLayout,
        batch: &'a Batch,
        rule: Rule,
    ) -> Result<Self> {
        let (count, axes, clouds) = (view.shape()[0], layout.dimensions(), batch.clouds());
        let module = Module::Grid { f64: call.is_f64(view, "f64 points")?, three_axes: axes == 3 };
        let (points, splits, batch) = (call.matrix(view)?, batch.splits(), call.batch(batch)?);
        let (rule, column, seed) = match rule {
            Rule::Center => (0, 0, 0),
            Rule::Corner => (1, 0, 0),
            Rule::First => (2, 0, 0),
            Rule::Lowest(column) => (3, column as u32, 0),
            Rule::Highest(column) => (4, column as u32, 0),
            Rule::Random(seed) => (5, 0, seed),
        };
        let mut parameters = GridParameters {
            row_stride: points.row_stride,
            column_stride: points.column_stride,
            points: count as u32,
            axes: axes as u32,
            clouds: clouds as u32,
            rule,
            column,
            seed,
            ..Zeroable::zeroed()
        };
        for axis in 0..axes {
            let (low, last, upper) =
                layout.range().map_or((i32::MIN, NONE, f64::INFINITY), |range| {
                    (0, range.cells[axis] as u32 - 1, range.upper[axis])
                });
            (parameters.low[axis], parameters.last[axis]) = (low, last);
            parameters.origin[axis] = real_bits(view.dtype(), layout.origin()[axis]);
            parameters.size[axis] = real_bits(view.dtype(), layout.size()[axis]);
            parameters.upper[axis] = real_bits(view.dtype(), upper);
        }
        Ok(Self { call, layout, module, parameters, points, batch, splits, count, axes, clouds })
    }

    /// Launches a kernel whose first arguments are the grid and the points.
    pub fn launch(
        &self,
        name: &'static str,
        groups: usize,
        rest: &[&dyn AsArgument],
    ) -> Result<()> {
        let leading: [&dyn AsArgument; 2] = [&self.parameters, &self.points.memory];
        self.call.launch(self.module, name, groups, &[&leading, rest].concat())
    }

    /// Groups for the kernels that take `ITEMS` points in each work-item.
    pub fn groups(&self) -> usize {
        self.call.covering(self.count.div_ceil(ITEMS))
    }

    fn extents(&self) -> impl Iterator<Item = usize> {
        self.parameters.last[..self.axes].iter().map(|&last| last as usize + 1)
    }

    /// The cells of all clouds together.
    pub fn cells(&self) -> usize {
        self.extents().fold(self.clouds, usize::saturating_mul)
    }

    /// Shrinks an unbounded or vast grid to the cells that have points, so that keys are short.
    pub fn fit(&mut self) -> Result<()> {
        if self.layout.range().is_some() && self.cell_bits() <= MOST_UNMEASURED_BITS {
            return Ok(());
        }
        self.launch("grid_bounds", self.call.reducing(self.count), &[self.call.report()?])?;
        let report = self.call.read_report()?;
        self.check_overflow(&report)?;
        for axis in 0..self.axes {
            let greatest = report.high[axis];
            let least = (!report.low[axis]).min(greatest);
            self.parameters.low[axis] = self.parameters.low[axis].wrapping_add_unsigned(least);
            self.parameters.last[axis] = greatest - least;
        }
        Ok(())
    }

    /// The error for a cell of an unbounded grid that is no i32, if `report` has one.
    pub fn check_overflow(&self, report: &Report) -> Result<()> {
        let Some(point) = first_fault(report.bad).filter(|_| self.layout.range().is_none()) else {
            return Ok(());
        };
        let groups = self.call.reducing(self.count);
        self.launch("grid_overflow", groups, &[&(point as u32), self.call.report()?])?;
        let Report { value, selected: largest, detail: axis, .. } = self.call.read_report()?;
        let [value, largest] = match self.points.element_size == DType::F64.size() {
            true => [value, u64::from(largest) << 32].map(f64::from_bits),
            false => [value as u32, largest].map(|bits| f32::from_bits(bits).into()),
        };
        Err(self.layout.cell_overflow(point, axis as usize, value, largest))
    }

    /// Makes each key the cell's position in a table of [`cells`](Self::cells).
    pub fn use_linear_keys(&mut self) {
        (self.parameters.linear, self.parameters.key_words) = (1, 1);
    }

    /// The bits that a cell's coordinates take side by side.
    pub fn cell_bits(&self) -> u32 {
        self.extents().map(bits_below).sum()
    }

    /// The bits in each word of a key that has those bits and then the cloud's.
    pub fn key_words(&self, first_word_bits: u32) -> Vec<Range<u32>> {
        let total = self.cell_bits() + bits_below(self.clouds);
        let later = (first_word_bits..total).step_by(32).map(|start| 0..(total - start).min(32));
        std::iter::once(0..first_word_bits).chain(later).collect()
    }

    /// Makes the keys those of [`key_words`](Self::key_words).
    pub fn use_packed_keys(&mut self, first_word_bits: u32) -> Vec<Range<u32>> {
        let widths: Vec<u32> = self.extents().map(bits_below).collect();
        self.parameters.bits[..self.axes].copy_from_slice(&widths);
        let words = self.key_words(first_word_bits);
        self.parameters.first_word_bits = first_word_bits;
        self.parameters.key_words = words.len() as u32;
        words
    }

    /// A record of key, index and perhaps score for each point.
    pub fn records(&self, scored: bool) -> Result<Records> {
        let keys = self.call.array(4, &[self.parameters.key_words as usize, self.count])?;
        let scores = self.call.optional(scored, 4, &[self.count])?;
        let report = self.call.report()?;
        self.launch("grid_keys", self.groups(), &[&self.batch, &keys, &scores, report])?;
        let (first, second) = (Payload::Position, scores.map(Payload::Values));
        Ok(Records { count: self.count, keys, limit: NONE, first, second })
    }

    /// The cells of the `count` points `indices[i * stride]`.
    pub fn coords(
        &self,
        indices: &Array,
        stride: u32,
        count: usize,
        reversed: bool,
    ) -> Result<Array> {
        let coords = self.call.array(4, &[count, self.axes])?;
        self.launch(
            "grid_coords",
            self.call.looping(count),
            &[indices, &stride, &(count as u32), &u32::from(reversed), &coords],
        )?;
        Ok(coords)
    }

    /// Where each cloud begins among `count` cells in key order. Cell `i` has the point
    /// `points[starts[i]]`, or `points[i]` without `starts`.
    pub fn cloud_splits(
        &self,
        points: &Array,
        starts: &dyn AsArgument,
        count: usize,
    ) -> Result<Array> {
        let splits = self.call.array(8, &[self.clouds + 1])?;
        self.call.launch(
            Module::Primitives,
            "cloud_splits",
            self.call.looping(self.clouds + 1),
            &[points, starts, &(count as u32), &self.batch, &(self.clouds as u32), &splits],
        )?;
        Ok(splits)
    }
}

/// Counts the points that are in no cell.
pub fn count_left_out(report: &Report, dropped: &mut Dropped) {
    dropped.non_finite = report.non_finite as usize;
    dropped.out_of_range = report.outside as usize;
}
