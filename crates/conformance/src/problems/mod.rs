//! Each kind of call, put both to an engine and to the reference, with the same names for the
//! arrays that come back.

mod invert;
mod marching_cubes;
mod rasterize;
mod sample;
mod voxelize;

use pointmill::{Engine, Grid};

use crate::case::Problem;
use crate::output::{Outcome, Output, Refusal};
use crate::reference::grid::{self, Cells};
pub(crate) use invert::{Index, Invert};
pub(crate) use marching_cubes::Meshing;
pub(crate) use rasterize::{Bin, Project, Rasterize};
pub(crate) use sample::{Gather, Sample};
pub(crate) use voxelize::Voxelize;

/// A call with a bad parameter, and the error that it must give.
pub(crate) struct BadCall {
    pub expected: Refusal,
    pub call: Box<Attempt>,
}

type Attempt = dyn Fn(&Engine) -> pointmill::Result<()>;

impl Problem for BadCall {
    fn needs_f64(&self) -> bool {
        false
    }

    fn reference(&self) -> Outcome {
        Err(self.expected.clone())
    }

    fn run(&self, engine: &Engine) -> Outcome {
        (self.call)(engine)?;
        Ok(Output::default())
    }
}

fn engine_grid(grid: &grid::Grid) -> Grid {
    let mut built = match (grid.cells.clone(), grid.range.clone()) {
        (Cells::Size(size), None) => Grid::new(size),
        (Cells::Size(size), Some((min, max))) => Grid::new(size).range(min, max),
        (Cells::Counts(counts), Some((min, max))) => Grid::from_counts(min, max, counts),
        (Cells::Counts(_), None) => panic!("cell counts need a range"),
    };
    built = set(built, grid.origin.clone(), Grid::origin);
    set(built, grid.dimensions, Grid::dimensions)
}

/// Calls a builder's `setter` only if there is a value, so that its default is tested too.
fn set<B, V>(builder: B, value: Option<V>, setter: impl FnOnce(B, V) -> B) -> B {
    match value {
        Some(value) => setter(builder, value),
        None => builder,
    }
}
