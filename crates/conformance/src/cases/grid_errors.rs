//! The bad grids and batches that voxelize and sample both refuse.

use ndarray::ArrayView2;
use pointmill::{Engine, Grid, Result};

use super::refusals::{TOO_MANY, invalid, repeated, too_many};
use crate::case::Call;

/// Voxelizes or samples with a grid and batch splits.
pub(super) type Attempt = fn(&Engine, ArrayView2<'_, f32>, Grid, Vec<i64>) -> Result<()>;

pub(super) fn calls(attempt: Attempt) -> Vec<Call> {
    let on = move |shape: [usize; 2], grid: Grid, splits: Vec<i64>| {
        move |engine: &Engine| attempt(engine, repeated(&0.5, shape), grid.clone(), splits.clone())
    };
    let grid = |grid: Grid, message: &str| invalid(message, on([4, 3], grid, vec![0, 4]));
    let size = |size: [f64; 3], value: &str| {
        grid(Grid::new(size), &format!("{value}, but it must be positive and finite as an f32"))
    };
    let unit = || Grid::new(1.0);
    let splits =
        |splits: &[i64], message: &str| invalid(message, on([4, 3], unit(), splits.into()));
    vec![
        size([1.0, 0.0, 1.0], "cell_size[1] is 0.0"),
        size([-1.0, 1.0, 1.0], "cell_size[0] is -1.0"),
        size([1.0, 1.0, f64::NAN], "cell_size[2] is NaN"),
        size([1e-50; 3], "cell_size[0] is 1e-50"),
        size([1e39; 3], "cell_size[0] is 1e39"),
        grid(
            Grid::new([1.0, 2.0]),
            "cell_size is [1.0, 2.0], but it must have one value, or one for each axis (3)",
        ),
        grid(unit().origin(f64::INFINITY), "origin[0] is inf, but it must be finite as an f32"),
        grid(unit().range(0.0, 1e39), "range max[0] is 1e39, but it must be finite as an f32"),
        grid(
            unit().range([0.0, 5.0, 0.0], 4.0),
            "range min[1] is 5.0, but it must not be more than range max[1], 4.0",
        ),
        grid(
            unit().origin(1.0).range(0.0, 4.0),
            "origin is [1.0], but a grid with a range starts at the range's min, so it takes no \
             origin",
        ),
        grid(
            unit().range(0.0, 1e10),
            "cell_size[0] is 1.0, but the range may have at most 2147483647 cells on an axis; a \
             size of 1e1 would work",
        ),
        grid(
            Grid::from_counts(0.0, 1.0, [2, 0, 2]),
            "cell_counts[1] is 0, but it must be from 1 to 2147483647",
        ),
        grid(
            unit().dimensions(0),
            "dimensions is 0, but it must be from 1 to 3 for points with 3 columns",
        ),
        invalid(
            "dimensions is 9, but it must be from 1 to 8 for points with 9 columns",
            on([4, 9], unit().dimensions(9), vec![0, 4]),
        ),
        invalid(
            "the shape of points is [4, 0], but it must be [N, F] with at least one column",
            on([4, 0], unit(), vec![0, 4]),
        ),
        splits(&[], "batch_splits is empty, but it must start with 0"),
        splits(&[1, 4], "batch_splits[0] is 1, but the first split must be 0"),
        splits(
            &[0, 3, 2, 4],
            "batch_splits[2] is 2, but it must not be less than the split before it, 3",
        ),
        splits(
            &[0, 5, 4],
            "batch_splits[1] is 5, but it must not be more than the number of points, 4",
        ),
        splits(&[0, 3], "batch_splits[1] is 3, but the last split must be the number of points, 4"),
        too_many("2147483648 points", on([TOO_MANY, 3], unit(), vec![0, TOO_MANY as i64])),
    ]
}
