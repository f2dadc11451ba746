//! Each cell's mean over a stream of points, summed in the order of `Engine::reduce`.

use pointmill_core::SUM_RUN;
use pointmill_io::{Cloud, Coordinates, Piece, PointFiles, Role};
use rayon::prelude::*;

use crate::calls::Groups;
use crate::error::Result;
use crate::matrix::Matrix;
use crate::survivors::Marks;

/// Values are added left to right within runs, then over the runs. Missing ones are passed over.
#[derive(Clone, Copy, Default)]
struct Sum {
    finished_runs: f64,
    run: f64,
    count: u64,
}

impl Sum {
    fn add(&mut self, value: f64) {
        if value.is_nan() {
            return;
        }
        self.run += value;
        self.count += 1;
        if self.count.is_multiple_of(SUM_RUN as u64) {
            self.finished_runs += std::mem::take(&mut self.run);
        }
    }

    /// NaN if every value was missing.
    fn mean(&self) -> f64 {
        (self.finished_runs + self.run) / self.count as f64
    }
}

/// Row `i` belongs to the cell of survivor `i`, which is that cell's first point.
pub struct Means {
    attributes: Vec<String>,
    /// The places of a normal's components among `attributes`.
    normal: Option<[usize; 3]>,
    matrix: Matrix<f64>,
    sums: Vec<Sum>,
}

impl Means {
    pub fn new(files: &PointFiles, labels: &[String]) -> Result<Self> {
        let labels: Vec<_> = (labels.iter().map(|name| files.attribute_name(name)))
            .collect::<pointmill_io::Result<_>>()?;
        let mut roles = files.empty_cloud().roles();
        roles.retain(|(name, role)| *role != Role::Label && !labels.contains(name));
        let place = |axis| roles.iter().position(|(_, role)| *role == Role::Normal(axis));
        let normal = (|| Some([place(0)?, place(1)?, place(2)?]))();
        let attributes: Vec<_> = roles.into_iter().map(|(name, _)| name).collect();
        Ok(Self { matrix: Matrix::new(attributes.clone()), attributes, normal, sums: Vec::new() })
    }

    fn width(&self) -> usize {
        3 + self.attributes.len()
    }

    /// Adds the `fresh` points, whose rows in `groups` follow those of the `earlier` survivors.
    /// Marks each cell's first point.
    pub fn add(&mut self, mut groups: Groups, earlier: usize, fresh: &[Piece]) -> Result<Marks> {
        let Groups { rows, members, cells } = &mut groups;
        cells.par_sort_unstable_by_key(|cell| members[cell.start]);
        let (width, firsts) = (self.width(), Marks::new(*rows));
        self.sums.resize(cells.len() * width, Sum::default());
        let values = self.matrix.fill(fresh)?;
        self.sums.par_chunks_exact_mut(width).zip(&*cells).for_each(|(sums, cell)| {
            let members = &members[cell.clone()];
            firsts.set(members[0]);
            for row in members.iter().filter_map(|row| row.checked_sub(earlier)) {
                sums.iter_mut().zip(values.row(row)).for_each(|(sum, &value)| sum.add(value));
            }
        });
        Ok(firsts)
    }

    /// Puts the means in place of the values of the cells' first points, and names those attributes.
    pub fn apply(self, cloud: &mut Cloud) -> Result<Vec<String>> {
        let cells = || self.sums.par_chunks_exact(self.width());
        let centroids = cells().map(|sums| [0, 1, 2].map(|axis| sums[axis].mean()));
        cloud.set_coordinates(match cloud.coordinates() {
            Coordinates::F32(_) => {
                Coordinates::F32(centroids.map(|point| point.map(|value| value as f32)).collect())
            }
            Coordinates::F64(_) => Coordinates::F64(centroids.collect()),
        })?;
        for (place, name) in self.attributes.iter().enumerate() {
            let means = match self.normal.filter(|normal| normal.contains(&place)) {
                Some(normal) => {
                    let firsts = cloud.attribute(name).expect("an attribute of the files");
                    let is_real = firsts.type_name().starts_with('f');
                    let component = |(sums, first): (&[Sum], f64)| {
                        let [x, y, z] = normal.map(|place| sums[3 + place].mean());
                        match (x * x + y * y + z * z).sqrt() {
                            // Opposite normals have no mean direction.
                            0.0 => first,
                            // Integers stand for a unit vector on a scale that is not stated.
                            _ if !is_real => sums[3 + place].mean(),
                            length => sums[3 + place].mean() / length,
                        }
                    };
                    cells().zip(firsts.to_f64().unwrap_or_default()).map(component).collect()
                }
                None => cells().map(|sums| sums[3 + place].mean()).collect(),
            };
            cloud.set_means(name, means);
        }
        Ok(self.attributes)
    }
}
