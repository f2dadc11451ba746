//! Draws a ring of points through a pinhole camera, and prints the picture as text.

use pointmill::ndarray::{Array2, s};
use pointmill::{Blend, Camera, CompositeOptions, Engine, Image, RasterizeOptions};

/// Rows of x, y, z and brightness.
fn ring() -> Array2<f32> {
    Array2::from_shape_fn((360 * 120, 4), |(point, column)| {
        let (around, tube) = ((point / 120) as f32, (point % 120 * 3) as f32);
        let (around, tube) = (around.to_radians(), tube.to_radians());
        let reach = 1.0 + 0.35 * tube.cos();
        let brightness = 0.55 + 0.44 * tube.sin();
        [reach * around.cos(), reach * around.sin(), 0.35 * tube.sin(), brightness][column]
    })
}

fn main() -> pointmill::Result<()> {
    let (engine, ring) = (Engine::new()?, ring());
    let image = Image { height: 24, width: 72 };
    // Characters are twice as tall as they are wide.
    let camera = Camera::pinhole(image, [76.0, 38.0], [35.5, 10.0]);
    let camera = camera.look_at([0.0, -2.6, 2.4], [0.0; 3], [0.0, 0.0, 1.0]);

    let projected = engine.project(&ring, &camera)?;
    let options = RasterizeOptions::new(image).k(4);
    let fragments = engine.rasterize(&projected, image.radius_of_pixels(0.7), &options)?;
    let blend = CompositeOptions::new(Blend::Normalized);
    let picture = engine.composite(&fragments, ring.slice(s![.., 3..]), &blend)?.to_ndarray()?;

    let shade = |brightness: &f32| char::from(b" .:-=+*#%@"[(brightness * 10.0) as usize]);
    for row in picture.slice(s![0, .., .., 0]).rows() {
        println!("{}", row.iter().map(shade).collect::<String>());
    }
    Ok(())
}
