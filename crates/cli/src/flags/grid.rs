//! The grid of `sample` and `voxelize`.

use anyhow::Result;
use clap::Args;
use pointmill::Grid;
use pointmill_io::Cloud;

use super::numbers::{self, List};
use crate::failure::wrong_usage;

#[derive(Args)]
#[command(next_help_heading = "Grid")]
pub struct GridFlags {
    /// The size of a cell, for all axes or for each
    #[arg(long, value_name = "S[,S,S]", value_parser = numbers::positive_list, allow_hyphen_values = true)]
    cell_size: List,
    /// A corner of cell 0 [default: 0,0,0]
    #[arg(long, value_name = "X,Y,Z", value_parser = numbers::list, allow_hyphen_values = true)]
    origin: Option<List>,
    /// Start the grid at this box's low corner, and leave out the points beyond the box
    #[arg(long, value_name = "X0,Y0,Z0,X1,Y1,Z1", value_parser = numbers::list)]
    #[arg(allow_hyphen_values = true, conflicts_with = "origin")]
    range: Option<List>,
    /// How many axes are cut; 2 makes columns that ignore z
    #[arg(long, value_name = "D", default_value_t = 3, value_parser = numbers::count)]
    dimensions: usize,
}

/// A grid, with a value for each of its axes.
pub struct PlacedGrid {
    pub grid: Grid,
    pub origin: Vec<f64>,
    pub cell_size: Vec<f64>,
}

impl PlacedGrid {
    /// A warning if the cells look as if they were meant in metres, for points in degrees.
    pub fn doubt(&self, points: &Cloud) -> Option<String> {
        const METRES_PER_DEGREE: f64 = 111_000.0;
        const LARGEST_LIKELY_DEGREES: f64 = 0.001;
        let size = self.cell_size[0];
        (points.is_in_degrees() && size > LARGEST_LIKELY_DEGREES).then(|| {
            let metres = (size * METRES_PER_DEGREE).round();
            format!("x and y are in degrees, so a cell of {size} is up to {metres} metres wide")
        })
    }
}

impl GridFlags {
    pub fn resolve(&self, most_dimensions: usize) -> Result<PlacedGrid> {
        let axes = self.dimensions;
        if axes > most_dimensions {
            wrong_usage!("--dimensions is {axes}, but it can be at most {most_dimensions}");
        }
        let expand = |flag: &str, values: &[f64]| -> Result<Vec<f64>> {
            match values {
                &[value] => Ok(vec![value; axes]),
                _ if values.len() == axes => Ok(values.to_vec()),
                _ => wrong_usage!(
                    "{flag} takes one number or {axes}, not {}; the decimal mark is a point",
                    values.len()
                ),
            }
        };
        let cell_size = expand("--cell-size", &self.cell_size.0)?;
        let grid = Grid::new(cell_size.clone()).dimensions(axes);
        let Some(List(range)) = &self.range else {
            let origin = expand("--origin", self.origin.as_ref().map_or(&[0.0], |list| &list.0))?;
            return Ok(PlacedGrid { grid: grid.origin(origin.clone()), origin, cell_size });
        };
        if range.len() != 2 * axes {
            wrong_usage!("--range takes {} numbers, not {}", 2 * axes, range.len());
        }
        let (min, max) = range.split_at(axes);
        if let Some((low, high)) = min.iter().zip(max).find(|(low, high)| low > high) {
            wrong_usage!(
                "--range gives the low corner, then the high one, but {low} is above {high}"
            );
        }
        Ok(PlacedGrid { grid: grid.range(min, max), origin: min.to_vec(), cell_size })
    }
}
