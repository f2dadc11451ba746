//! A laser scan of a site in map coordinates, real or generated, and copies of it side by side.

use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Result, ensure};
use pointmill_io::{ReadOptions, read_points};

use super::data::DataFile;
use super::sweep;

const COPIES_IN_A_ROW: usize = 14;

/// Lone Star Geyser from the ground: 518,862 points, in the order of their file.
pub static LONE_STAR: DataFile<Scan> = DataFile::new("lidar/lone-star.copc.laz", Scan::read);

/// The stand-in: a generated street of about the same extent, at about the same place.
pub static STREET: LazyLock<Scan> = LazyLock::new(|| {
    let on_the_map = |[x, y, z, _]: [f32; 4]| {
        let [x, y, z] = [x, y, z].map(f64::from);
        [515_380.0 + x / 4.0, 4_918_360.0 + y / 4.0, 2330.0 + z]
    };
    Scan::new(sweep::generated(0).into_iter().map(on_the_map).collect())
});

pub struct Scan {
    points: Vec<[f64; 3]>,
    low: [f64; 3],
    extent: [f64; 3],
    mean: [f64; 3],
}

impl Scan {
    fn new(points: Vec<[f64; 3]>) -> Self {
        let column = |axis: usize| points.iter().map(move |point| point[axis]);
        let low = [0, 1, 2].map(|axis| column(axis).fold(f64::INFINITY, f64::min));
        let extent = [0, 1, 2].map(|axis| column(axis).fold(low[axis], f64::max) - low[axis]);
        let mean = [0, 1, 2].map(|axis| column(axis).sum::<f64>() / points.len() as f64);
        Self { points, low, extent, mean }
    }

    fn read(path: &Path) -> Result<Self> {
        let cloud = read_points(path, &ReadOptions::default())?;
        ensure!(!cloud.is_empty(), "the file has no points");
        Ok(Self::new(cloud.coordinates().iter().collect()))
    }

    /// Point `n` of as many copies as it takes, in rows, each moved from the last by its extent.
    pub fn on_the_map(&self, n: usize) -> [f64; 3] {
        let (copy, [x, y, z]) = (n / self.points.len(), self.points[n % self.points.len()]);
        let (row, column) = (copy / COPIES_IN_A_ROW, copy % COPIES_IN_A_ROW);
        [x + column as f64 * self.extent[0], y + row as f64 * self.extent[1], z]
    }

    /// The same from the scan's low corner, where f32 is fine enough.
    pub fn past_the_corner(&self, n: usize) -> [f64; 3] {
        let point = self.on_the_map(n);
        [0, 1, 2].map(|axis| point[axis] - self.low[axis])
    }

    /// Point `n` in the rasterizer's frame, seen from the side. Each copy is a little further away.
    pub fn side_view(&self, n: usize) -> [f32; 3] {
        let (copy, point) = (n / self.points.len(), self.points[n % self.points.len()]);
        let [x, y, z] = [0, 1, 2].map(|axis| point[axis] - self.mean[axis]);
        [x / 18.0, z / 18.0, y + 40.0 + 0.001 * copy as f64].map(|value| value as f32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn copies_lie_fourteen_to_a_row() {
        let scan = Scan::new(vec![[100.0, 200.0, 5.0], [103.0, 202.0, 6.0]]);
        assert_eq!(scan.on_the_map(2 * 13 + 1), [142.0, 202.0, 6.0]);
        assert_eq!(scan.past_the_corner(2 * 15), [3.0, 2.0, 0.0]);
        assert_eq!(scan.side_view(1), [1.5 / 18.0, 0.5 / 18.0, 41.0]);
    }
}
