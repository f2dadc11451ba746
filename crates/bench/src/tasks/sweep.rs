//! One turn of a car's lidar, real or generated: rows of x, y, z and intensity.

use std::f32::consts::TAU;
use std::path::Path;

use anyhow::Result;
use pointmill::Grid;

use super::data::DataFile;
use super::random::Random;

const BEAMS: usize = 64;
const STEPS: usize = 1950;

pub static KITTI: DataFile<Vec<[f32; 4]>> = DataFile::new("lidar/kitti_000000.bin", read);

/// The grid that the SECOND detector uses on KITTI.
pub fn detector_grid() -> Grid {
    Grid::new([0.05, 0.05, 0.1]).range([0.0, -40.0, -3.0], [70.4, 40.0, 1.0])
}

fn read(path: &Path) -> Result<Vec<[f32; 4]>> {
    let bytes = std::fs::read(path)?;
    let values: Vec<f32> = bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
    Ok(values.as_chunks().0.to_vec())
}

/// Beam after beam, each going once around a flat street with walls at changing distances.
pub fn generated(seed: u64) -> Vec<[f32; 4]> {
    const SENSOR_HEIGHT: f32 = 1.73;
    const STEPS_OF_A_WALL: usize = 30;
    let (walls, noise) = (Random::new(!seed), Random::new(seed));
    let ray = |index: usize| {
        let (beam, step) = (index / STEPS, index % STEPS);
        let elevation = (2.0 - 26.8 * beam as f32 / (BEAMS - 1) as f32).to_radians();
        let azimuth = TAU * step as f32 / STEPS as f32;
        let wall = 6.0 + 60.0 * walls.unit(step / STEPS_OF_A_WALL).powi(2);
        let ground = if elevation < 0.0 { SENSOR_HEIGHT / -elevation.tan() } else { wall };
        let reach = wall.min(ground) + 0.04 * noise.unit(2 * index);
        let intensity = noise.unit(2 * index + 1);
        [reach * azimuth.cos(), reach * azimuth.sin(), reach * elevation.tan(), intensity]
    };
    (0..BEAMS * STEPS).map(ray).collect()
}
