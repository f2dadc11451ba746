//! Thins a survey in map coordinates, and finds the lowest point under each square metre.

use pointmill::ndarray::Array2;
use pointmill::{Engine, Grid, Rule, SampleOptions};

/// A 50 m square of rolling ground, with every seventh point in a canopy 12 m above it.
fn survey() -> Array2<f64> {
    Array2::from_shape_fn((500 * 500, 3), |(point, axis)| {
        let (east, north) = ((point % 500) as f64 / 10.0, (point / 500) as f64 / 10.0);
        let height = (east / 9.0).sin() + if point % 7 == 0 { 12.0 } else { 0.0 };
        [600_000.0 + east, 5_400_000.0 + north, height][axis]
    })
}

fn main() -> pointmill::Result<()> {
    let engine = Engine::new()?;
    let points = engine.upload(&survey())?;

    let thinned = engine.sample(&points, &SampleOptions::new(Grid::new(0.5)))?;
    println!("kept {} of {} points", thinned.indices.shape()[0], points.shape()[0]);

    let lowest = SampleOptions::new(Grid::new(1.0).dimensions(2)).rule(Rule::Lowest(2));
    let ground = engine.gather(&points, &engine.sample(&points, &lowest)?.indices)?.to_ndarray()?;
    let top = ground.column(2).fold(f64::MIN, |top, &height| top.max(height));
    println!("{} ground points, none above {top:.2} m", ground.nrows());
    Ok(())
}
