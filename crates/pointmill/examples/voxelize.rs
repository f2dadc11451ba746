//! Turns a lidar sweep into a detector's input, and into one centroid for each voxel.

use pointmill::ndarray::Array2;
use pointmill::{AxisOrder, Engine, Grid, Order, Reduction, VoxelizeOptions};

/// Rows of x, y, z and reflectance, from 32 beams that circle over flat ground.
fn sweep() -> Array2<f32> {
    Array2::from_shape_fn((32 * 1800, 4), |(point, column)| {
        let (beam, angle) = ((point / 1800) as f32, (point % 1800) as f32 * 0.2f32.to_radians());
        let reach = 3.0 + beam * beam / 16.0;
        [reach * angle.cos(), reach * angle.sin(), -1.7, beam / 32.0][column]
    })
}

fn main() -> pointmill::Result<()> {
    let engine = Engine::new()?;
    let points = engine.upload(&sweep())?;
    let grid = Grid::new([0.16, 0.16, 4.0]).range([0.0, -39.68, -3.0], [69.12, 39.68, 1.0]);

    let for_detector = VoxelizeOptions::new(grid.clone())
        .max_points_per_voxel(32)
        .max_voxels(16_000)
        .order(Order::FirstSeen)
        .axis_order(AxisOrder::Zyx);
    let pillars = engine.voxelize_padded(&points, &for_detector)?;
    println!("pillars of shape {:?}", pillars.voxels.shape());
    println!("{:?}", pillars.dropped.read()?);

    let voxels = engine.voxelize(&points, &VoxelizeOptions::new(grid))?;
    let centroids = engine.reduce(&points, &voxels, Reduction::Mean)?.to_ndarray()?;
    println!("{} centroids; the first is {}", centroids.nrows(), centroids.row(0));
    Ok(())
}
