//! Sample, with the dense table and gather chained to it; and gather alone.

use ndarray::{Array1, Array2};
use pointmill::{Element, Engine, Rule, SampleOptions};

use super::builders::{engine_grid, set};
use crate::case::Problem;
use crate::layout::Layout;
use crate::output::{Outcome, Output};
use crate::reference::Float;
use crate::reference::grid::Grid;
use crate::reference::sample::{Options, gather, sample};

#[derive(Clone)]
pub(crate) struct Sample<T> {
    pub points: Array2<T>,
    pub options: Options,
    pub coords: bool,
    pub counts: bool,
    pub point_to_cell: bool,
    /// Needs `coords` and a ranged grid.
    pub dense_table: bool,
    /// Also gathers the kept points by the indices on the device.
    pub gather: bool,
    pub layout: Layout,
}

impl<T: Float> Sample<T> {
    /// Asks for coords, counts and each point's cell.
    pub fn new(points: Array2<T>, grid: Grid) -> Self {
        Self {
            points,
            options: Options { grid, batch_splits: None, rule: Rule::Center },
            coords: true,
            counts: true,
            point_to_cell: true,
            dense_table: false,
            gather: false,
            layout: Layout::Packed,
        }
    }
}

impl<T: Float> Problem for Sample<T> {
    fn needs_f64(&self) -> bool {
        T::IS_F64
    }

    fn reference(&self) -> Outcome {
        let samples = sample(&self.points, &self.options)?;
        let mut output = Output::default();
        output.push("indices", &samples.indices);
        output.push("batch_splits", &samples.batch_splits);
        if self.coords {
            output.push("coords", &samples.coords);
        }
        if self.counts {
            output.push("counts", &samples.counts);
        }
        if self.point_to_cell {
            output.push("point_to_cell", &samples.point_to_cell);
        }
        output.push_dropped("dropped", samples.dropped);
        if self.dense_table {
            output.push("dense_table", &samples.dense_table());
        }
        if self.gather {
            output.push("gathered", &gather(&self.points, &samples.indices)?);
        }
        Ok(output)
    }

    fn run(&self, engine: &Engine) -> Outcome {
        let options = SampleOptions::new(engine_grid(&self.options.grid))
            .rule(self.options.rule)
            .coords(self.coords)
            .counts(self.counts)
            .point_to_cell(self.point_to_cell);
        let options = set(options, self.options.batch_splits.clone(), SampleOptions::batch_splits);
        let points = self.layout.place(&self.points, engine)?;
        let samples = engine.sample(points.input(), &options)?;
        let mut output = Output::default();
        output.fetch("indices", &samples.indices)?;
        output.fetch("batch_splits", &samples.batch_splits)?;
        output.fetch("coords", &samples.coords)?;
        output.fetch("counts", &samples.counts)?;
        output.fetch("point_to_cell", &samples.point_to_cell)?;
        output.push_dropped("dropped", samples.dropped.read()?);
        if self.dense_table {
            output.fetch("dense_table", &engine.dense_table(&samples)?)?;
        }
        if self.gather {
            output.fetch("gathered", &engine.gather(points.input(), &samples.indices)?)?;
        }
        Ok(output)
    }
}

pub(crate) struct Gather<T> {
    pub rows: Array2<T>,
    pub indices: Array1<i32>,
    pub layout: Layout,
}

impl<T: Element> Problem for Gather<T> {
    fn needs_f64(&self) -> bool {
        false
    }

    fn reference(&self) -> Outcome {
        let mut output = Output::default();
        output.push("gathered", &gather(&self.rows, &self.indices)?);
        Ok(output)
    }

    fn run(&self, engine: &Engine) -> Outcome {
        let rows = self.layout.place(&self.rows, engine)?;
        let indices = self.layout.place(&self.indices, engine)?;
        let mut output = Output::default();
        output.fetch("gathered", &engine.gather(rows.input(), indices.input())?)?;
        Ok(output)
    }
}
