//! Points on a grid, and the keys of their cells. See `cells.h` and `grid.c`.

use std::ops::Range;

use pointmill_core::exhaustive::Rule;
use pointmill_core::{Batch, DType, Dropped, DroppedCounts, GridLayout, Result, View};
use pointmill_kernels::abi::{self, Bounds, Grid, ITEMS, LeftOut, NONE, Overflow};
use pointmill_kernels::cell_index::CloudSplits;
use pointmill_kernels::grid::{GridBounds, GridCoords, GridKeys, GridOverflow};
use pointmill_kernels::launch::Real;

use crate::array::Array;
use crate::call::{Call, bits_below, real_bits};
use crate::primitives::{Payload, Records};
use crate::staging::Matrix;
use crate::status::{Scalar, first_fault};

/// A range with more key bits than this is probably much larger than its points, and measuring
/// them costs less than the passes of the sort that it saves.
const MOST_UNMEASURED_BITS: u32 = 40;

/// A call's points and their grid.
pub struct GriddedPoints<'a> {
    call: &'a Call,
    layout: &'a GridLayout,
    is_fitted: bool,
    /// What kernels know of both.
    pub grid: Grid,
    /// The points.
    pub points: Matrix<Real>,
    /// Where each cloud begins, if there are several.
    pub batch: Option<Array<i64>>,
    /// The same on the host.
    pub splits: &'a [i64],
    /// The points in no cell, which the one kernel that places them counts.
    pub left_out: Scalar<LeftOut>,
    /// The number of points.
    pub count: usize,
    /// The grid's dimensions.
    pub axes: usize,
    /// The number of clouds.
    pub clouds: usize,
    /// The variant `F64` of the kernels.
    pub f64: bool,
}

impl<'a> GriddedPoints<'a> {
    /// Puts the points on the device.
    pub fn new(
        call: &'a Call,
        view: &View<'_>,
        layout: &'a GridLayout,
        batch: &'a Batch,
    ) -> Result<Self> {
        let (count, axes, clouds) = (view.shape()[0], layout.dimensions(), batch.clouds());
        let f64 = call.is_f64(view, "f64 points")?;
        let (points, splits, batch) = (call.matrix(view)?, batch.splits(), call.batch(batch)?);
        let mut grid = Grid {
            row_stride: points.row_stride,
            column_stride: points.column_stride,
            points: count as u32,
            axes: axes as u32,
            clouds: clouds as u32,
            rule: abi::Rule::First,
            ..Grid::default()
        };
        for axis in 0..axes {
            let (low, last, upper) =
                layout.range().map_or((i32::MIN, NONE, f64::INFINITY), |range| {
                    (0, range.cells[axis] as u32 - 1, range.upper[axis])
                });
            (grid.low[axis], grid.last[axis]) = (low, last);
            grid.origin[axis] = real_bits(view.dtype(), layout.origin()[axis]);
            grid.size[axis] = real_bits(view.dtype(), layout.size()[axis]);
            grid.inverse[axis] = inverse_bits(view.dtype(), layout.size()[axis]);
            grid.upper[axis] = real_bits(view.dtype(), upper);
        }
        let left_out = call.scalar()?;
        Ok(Self {
            call,
            layout,
            is_fitted: false,
            grid,
            points,
            batch,
            splits,
            left_out,
            count,
            axes,
            clouds,
            f64,
        })
    }

    /// Scores the points by `rule`.
    pub fn score_by(&mut self, rule: Rule) {
        (self.grid.rule, self.grid.column, self.grid.seed) = match rule {
            Rule::Center => (abi::Rule::Center, 0, 0),
            Rule::Corner => (abi::Rule::Corner, 0, 0),
            Rule::First => (abi::Rule::First, 0, 0),
            Rule::Lowest(column) => (abi::Rule::Lowest, column as u32, 0),
            Rule::Highest(column) => (abi::Rule::Highest, column as u32, 0),
            Rule::Random(seed) => (abi::Rule::Random, 0, seed),
        };
    }

    /// The variant `THREE_AXES` of the kernels.
    pub fn three_axes(&self) -> bool {
        self.axes == 3
    }

    /// Blocks for the kernels that take `ITEMS` points in each thread.
    pub fn blocks(&self) -> usize {
        self.call.covering(self.count.div_ceil(ITEMS as usize))
    }

    fn extents(&self) -> impl Iterator<Item = usize> {
        self.grid.last[..self.axes].iter().map(|&last| last as usize + 1)
    }

    /// The cells of all clouds together.
    pub fn cells(&self) -> usize {
        self.extents().fold(self.clouds, usize::saturating_mul)
    }

    /// Shrinks an unbounded or vast grid to the cells that have points, so that keys are short.
    pub fn fit(&mut self) -> Result<()> {
        if self.is_fitted
            || self.layout.range().is_some() && self.cell_bits() <= MOST_UNMEASURED_BITS
        {
            return Ok(());
        }
        let Self { call, f64, grid, .. } = *self;
        let (points, bounds, fault) = (&self.points.memory, &call.scalar()?, &call.scalar()?);
        let kernel = GridBounds { f64, three_axes: self.three_axes(), grid, points, bounds, fault };
        // SAFETY: the grid has the points' own count and strides.
        unsafe { call.launch(call.reducing(self.count), &kernel) }?;
        let status = bounds.status()?;
        self.fit_to(status.get(bounds), status.get(fault))
    }

    /// Shrinks the grid to the `bounds` that a kernel has measured, unless that found a `fault`.
    pub fn fit_to(&mut self, bounds: Bounds, fault: u32) -> Result<()> {
        self.check_overflow(fault)?;
        self.is_fitted = true;
        for axis in 0..self.axes {
            let greatest = bounds.high[axis];
            let least = (!bounds.low[axis]).min(greatest);
            self.grid.low[axis] = self.grid.low[axis].wrapping_add_unsigned(least);
            self.grid.last[axis] = greatest - least;
        }
        Ok(())
    }

    /// The error for a cell of an unbounded grid that is no i32, if `fault` has its point.
    pub fn check_overflow(&self, fault: u32) -> Result<()> {
        let Some(point) = first_fault(fault).filter(|_| self.layout.range().is_none()) else {
            return Ok(());
        };
        let Self { call, f64, grid, .. } = *self;
        let (points, index, overflow) = (&self.points.memory, point as u32, &call.scalar()?);
        let kernel =
            GridOverflow { f64, three_axes: self.three_axes(), grid, points, index, overflow };
        // SAFETY: the grid has the points' own count and strides, and the index is clamped to them.
        unsafe { call.launch(call.reducing(self.count), &kernel) }?;
        let Overflow { value, axis, largest } = overflow.read()?;
        let [value, largest] = match self.points.element_size == DType::F64.size() {
            true => [value, u64::from(largest) << 32].map(f64::from_bits),
            false => [value as u32, largest].map(|bits| f32::from_bits(bits).into()),
        };
        Err(self.layout.cell_overflow(point, axis as usize, value, largest))
    }

    /// Makes each key the cell's position in a table of [`cells`](Self::cells).
    pub fn use_linear_keys(&mut self) {
        (self.grid.linear, self.grid.key_words) = (1, 1);
    }

    /// The bits that a cell's coordinates take side by side.
    pub fn cell_bits(&self) -> u32 {
        self.extents().map(bits_below).sum()
    }

    /// Makes each key the cell's coordinates and then its cloud, in words of these bits.
    pub fn use_packed_keys(&mut self, words: &[Range<u32>]) {
        self.grid.bits = self.grid.last.map(|last| bits_below(last as usize + 1));
        (self.grid.first_word_bits, self.grid.key_words) = (words[0].end, words.len() as u32);
    }

    /// A record of key, index and perhaps score for each point.
    pub fn records(&self, scored: bool) -> Result<Records> {
        assert!(self.grid.key_words > 0, "the keys have a layout");
        let keys = self.call.array(&[self.grid.key_words as usize, self.count])?;
        let scores = self.call.optional(scored, &[self.count])?;
        let kernel = GridKeys {
            f64: self.f64,
            three_axes: self.three_axes(),
            grid: self.grid,
            points: &self.points.memory,
            batch: self.batch.as_deref(),
            keys: &keys,
            scores: scores.as_deref(),
            left_out: &self.left_out,
        };
        // SAFETY: each column has a word for each point.
        unsafe { self.call.launch(self.blocks(), &kernel) }?;
        let (first, second) = (Payload::Position, scores.map(Payload::Values));
        Ok(Records { count: self.count, keys, limit: NONE, first, second })
    }

    /// The cells of the `count` points `indices`.
    ///
    /// # Safety
    /// There are that many indices.
    pub unsafe fn coords(
        &self,
        indices: &Array<u32>,
        count: usize,
        reversed: bool,
    ) -> Result<Array<i32>> {
        let coords = self.call.array(&[count, self.axes])?;
        // SAFETY: the caller promises the same.
        unsafe { self.write_coords(indices, 1, count, reversed, &coords) }?;
        Ok(coords)
    }

    /// Writes the cells of the `count` points `indices[i * stride]`, and -1 for `NONE`.
    ///
    /// # Safety
    /// There are that many indices, and room for their cells.
    pub unsafe fn write_coords(
        &self,
        indices: &Array<u32>,
        stride: u32,
        count: usize,
        reversed: bool,
        coords: &Array<i32>,
    ) -> Result<()> {
        let kernel = GridCoords {
            f64: self.f64,
            three_axes: self.three_axes(),
            grid: self.grid,
            points: &self.points.memory,
            indices,
            stride,
            count: count as u32,
            reversed,
            coords,
        };
        // SAFETY: the caller promises the same, and an index is clamped to the points.
        unsafe { self.call.launch(self.call.looping(count), &kernel) }
    }

    /// Where each cloud begins among `count` cells in key order. Cell `i` has the point
    /// `points[starts[i]]`, or `points[i]` without `starts`.
    ///
    /// # Safety
    /// Those elements exist.
    pub unsafe fn cloud_splits(
        &self,
        points: &Array<u32>,
        starts: Option<&Array<i64>>,
        count: usize,
    ) -> Result<Array<i64>> {
        let splits = self.call.array(&[self.clouds + 1])?;
        let kernel = CloudSplits {
            points,
            run_starts: starts.map(|starts| &**starts),
            count: count as u32,
            batch: self.batch.as_deref(),
            clouds: self.clouds as u32,
            splits: &splits,
        };
        // SAFETY: the caller promises the same.
        unsafe { self.call.launch(self.call.looping(self.clouds + 1), &kernel) }?;
        Ok(splits)
    }

    /// The points in no cell. They are fetched only if the caller asks, so the call need not wait.
    pub fn dropped(&self) -> DroppedCounts {
        let left_out = self.left_out.clone();
        DroppedCounts::deferred(move || left_out.read().map(in_no_cell))
    }
}

/// With a size near either end of the reals, multiplying by its inverse could underflow.
fn inverse_bits(dtype: DType, size: f64) -> u64 {
    let size = if (1e-12..1e12).contains(&size) { size } else { f64::NAN };
    if dtype == DType::F64 {
        size.recip().to_bits()
    } else {
        (size as f32).recip().to_bits().into()
    }
}

/// The counts of the points that are in no cell.
pub fn in_no_cell(left_out: LeftOut) -> Dropped {
    let mut dropped = Dropped::default();
    dropped.non_finite = left_out.non_finite as usize;
    dropped.out_of_range = left_out.outside as usize;
    dropped
}
