//! Each cell's mean over a stream of points, summed in the order of `Engine::reduce`.

use anyhow::Result;
use pointmill_io::{Attribute, Cloud, Coordinates, Values};
use rayon::prelude::*;

use super::calls::Groups;
use super::survivors::Marks;
use crate::inputs::Piece;
use crate::matrix::{Matrix, is_numeric};

/// Sums run left to right within runs of this many points, then over the runs.
const RUN: u64 = 256;

/// Integers that are measurements. Other integers are taken to be codes.
const MEASURED: [&str; 10] =
    ["red", "green", "blue", "r", "g", "b", "alpha", "nir", "intensity", "reflectance"];
/// Words in the names of codes, which text and raw files store as floats.
const CODES: [&str; 13] = [
    "class",
    "classification",
    "label",
    "id",
    "index",
    "ring",
    "code",
    "flag",
    "number",
    "returns",
    "channel",
    "instance",
    "userdata",
];

#[derive(Clone, Copy, Default)]
struct Sum {
    finished_runs: f64,
    run: f64,
}

/// Row `i` belongs to the cell of survivor `i`, which is that cell's first point.
pub struct Means {
    attributes: Vec<String>,
    matrix: Matrix<f64>,
    counts: Vec<u64>,
    sums: Vec<Sum>,
}

fn is_averaged(attribute: &Attribute) -> bool {
    let name = attribute.name.to_lowercase();
    match attribute.values {
        Values::F32(_) | Values::F64(_) => {
            let mut words = name.split(|c: char| !c.is_alphanumeric());
            !words.any(|word| {
                CODES.contains(&word) || word.ends_with("number") || word.ends_with("sourceid")
            })
        }
        ref values => is_numeric(values) && MEASURED.contains(&name.as_str()),
    }
}

impl Means {
    pub fn new(common: &Cloud) -> Self {
        let all = common.attributes();
        let attributes: Vec<_> =
            all.iter().filter(|one| is_averaged(one)).map(|one| one.name.clone()).collect();
        Self {
            matrix: Matrix::new(attributes.clone()),
            attributes,
            counts: Vec::new(),
            sums: Vec::new(),
        }
    }

    pub fn attributes(&self) -> &[String] {
        &self.attributes
    }

    fn width(&self) -> usize {
        3 + self.attributes.len()
    }

    /// Adds the `fresh` points, whose rows in `groups` follow those of the `earlier` survivors.
    /// Marks each cell's first point.
    pub fn add(&mut self, groups: &Groups, earlier: usize, fresh: &[Piece]) -> Marks {
        let (width, firsts) = (self.width(), Marks::new(groups.rows));
        self.counts.resize(groups.cells.len(), 0);
        self.sums.resize(groups.cells.len() * width, Sum::default());
        let values = self.matrix.fill(fresh);
        let cells = self.sums.par_chunks_exact_mut(width).zip(&mut self.counts).zip(&groups.cells);
        cells.for_each(|((sums, count), cell)| {
            let members = &groups.members[cell.clone()];
            firsts.set(members[0]);
            for row in members.iter().filter_map(|row| row.checked_sub(earlier)) {
                *count += 1;
                for (sum, value) in sums.iter_mut().zip(values.row(row)) {
                    sum.run += value;
                    if count.is_multiple_of(RUN) {
                        sum.finished_runs += std::mem::take(&mut sum.run);
                    }
                }
            }
        });
        firsts
    }

    fn mean(&self, row: usize, column: usize) -> f64 {
        let Sum { finished_runs, run } = self.sums[row * self.width() + column];
        (finished_runs + run) / self.counts[row] as f64
    }

    /// Puts the means in place of the values of the cells' first points.
    pub fn apply(self, cloud: &mut Cloud) -> Result<()> {
        let rows = || (0..self.counts.len()).into_par_iter();
        let centroids = rows().map(|row| [0, 1, 2].map(|axis| self.mean(row, axis)));
        cloud.set_coordinates(match cloud.coordinates() {
            Coordinates::F32(_) => {
                Coordinates::F32(centroids.map(|point| point.map(|value| value as f32)).collect())
            }
            Coordinates::F64(_) => Coordinates::F64(centroids.collect()),
        })?;
        for (column, name) in (3..).zip(&self.attributes) {
            // A column of a text file may have turned out to hold words.
            if let Some(firsts) = cloud.attribute(name).filter(|values| is_numeric(values)) {
                let means =
                    firsts.same_type(&rows().map(|row| self.mean(row, column)).collect::<Vec<_>>());
                cloud.set_attribute(Attribute::new(name, means))?;
            }
        }
        Ok(())
    }
}
