//! Moves a disc until its picture matches another, by following the gradient.

use pointmill::ndarray::array;
use pointmill::{Blend, CompositeOptions, Engine, Image, RasterizeOptions, Wanted};

fn main() -> pointmill::Result<()> {
    let engine = Engine::new()?;
    let drawing = RasterizeOptions::new(Image { height: 32, width: 32 });
    let (black, on_white) = (array![[0.0]], CompositeOptions::new(Blend::Over).background(1.0));
    let goal = engine.rasterize(&array![[0.3, -0.2, 1.0]], 0.5, &drawing)?;
    let goal = engine.composite(&goal, &black, &on_white)?.to_ndarray()?;

    let mut points = array![[0.0, 0.0, 1.0]];
    for _ in 0..40 {
        let fragments = engine.rasterize(&points, 0.5, &drawing)?;
        // The gradient of half the squared error.
        let error = engine.composite(&fragments, &black, &on_white)?.to_ndarray()? - &goal;
        let wanted = Wanted::default().distance2(true);
        let of = engine.composite_backward(&fragments, &black, &on_white, &error, None, wanted)?;
        let of_distance2 = of.distance2.as_ref().map(Into::into);
        let of_points =
            engine.rasterize_backward(&points, &fragments.indices, None, of_distance2)?;
        points.scaled_add(-5e-4, &of_points.to_ndarray()?);
    }
    println!("the disc is at {:.2}", points.row(0));
    assert!((points[[0, 0]] - 0.3).abs() < 1e-3 && (points[[0, 1]] + 0.2).abs() < 1e-3);
    Ok(())
}
