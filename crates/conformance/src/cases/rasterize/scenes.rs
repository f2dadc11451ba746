//! The scenes of the rasterizer's cases, and the calls that are made of them.

use ndarray::{Array1, Array2};
use pointmill::Image;

use crate::case::Call;
use crate::cases::rng::Rng;
use crate::problems::{Bin, Rasterize};
use crate::reference::rasterize::{Axis, Radius, Scene};

/// Points in and around an image of `[height, width]`, with a radius in pixels and tied depths.
pub(crate) fn scatter(
    rng: &mut Rng,
    count: usize,
    [height, width]: [usize; 2],
    pixels: f32,
) -> Scene {
    let image = Image { height, width };
    let shorter = height.min(width) as f64;
    let reach = [width, height].map(|side| (side as f64 * 1.1 + 1.0) / shorter);
    let points = Array2::from_shape_fn((count, 3), |(_, column)| match column {
        2 if rng.one_in(2) => rng.below(8) as f32,
        2 => rng.uniform(-0.3, 8.0) as f32,
        axis => rng.uniform(-reach[axis], reach[axis]) as f32,
    });
    Scene::new(points, Radius::Uniform(pixels * 2.0 / shorter as f32), image)
}

/// Gives each point its own radius: up to twice the common one, and now and then 0.
pub(super) fn own_radii(rng: &mut Rng, scene: Scene) -> Scene {
    let Radius::Uniform(common) = scene.radius else { return scene };
    let radius = || common * rng.uniform(-0.1, 2.0).max(0.0) as f32;
    let radii = Array1::from_shape_simple_fn(scene.points.nrows(), radius);
    Scene { radius: Radius::PerPoint(radii), ..scene }
}

/// Moves the points to pixel centres and pixel edges, where whole radii end on centres and edges.
pub(super) fn snapped(rng: &mut Rng, mut scene: Scene) -> Scene {
    for (column, axis) in Axis::of(scene.image).into_iter().enumerate() {
        scene.points.column_mut(column).mapv_inplace(|_| {
            axis.centre(rng.below(axis.pixels)) + rng.pick(&[-1.0, 0.0, 1.0]) * axis.half_pixel()
        });
    }
    scene
}

pub(super) fn split(rng: &mut Rng, scene: Scene, clouds: usize) -> Scene {
    Scene { batch_splits: Some(rng.splits(scene.points.nrows(), clouds)), ..scene }
}

pub(super) fn hostile(rng: &mut Rng, scene: Scene) -> Scene {
    let mut scene = own_radii(rng, scene);
    scene.points = rng.spoil(scene.points, 8, Rng::hostile);
    if let Radius::PerPoint(radii) = scene.radius {
        let extreme = |rng: &mut Rng| rng.pick(&[-0.0, 1e-45, 1e-23, 1e-20, 4e9, 1.8e19]);
        scene.radius = Radius::PerPoint(rng.spoil(radii, 30, extreme));
    }
    scene
}

fn describe(scene: &Scene) -> String {
    let Image { height, width } = scene.image;
    let radius = match scene.radius {
        Radius::Uniform(radius) => format!("radius {radius:?}"),
        Radius::PerPoint(_) => "own radii".into(),
    };
    let clouds = scene.batch_splits.as_ref().map_or(1, |splits| splits.len() - 1);
    format!("{} points, {clouds} x {height} x {width} pixels, {radius}", scene.points.nrows())
}

pub(super) fn draw(problem: Rasterize) -> Call {
    let label = format!("{}, K {}, {:?}", describe(&problem.scene), problem.k, problem.layout);
    Call::new(label, problem)
}

pub(super) fn coarse(problem: Bin) -> Call {
    let Bin { scene, bin_size, layout, .. } = &problem;
    Call::new(format!("{}, bins of {bin_size}, {layout:?}", describe(scene)), problem)
}

pub(super) fn coloured(rng: &mut Rng, scene: Scene, k: usize, channels: usize) -> Rasterize {
    let features = rng.matrix([scene.points.nrows(), channels], -1.0, 1.0);
    let features = Some(rng.spoil(features, 40, Rng::hostile));
    let background = match rng.one_in(2) {
        true => vec![rng.pick(&[0.1, -0.0, f64::NAN, 1e300])],
        false => (0..channels).map(|_| rng.uniform(0.0, 1.0)).collect(),
    };
    Rasterize { features, background, ..Rasterize::new(scene, k) }
}

/// Pads to exactly what the fullest bin needs, or to `spare` more.
pub(super) fn padded(scene: Scene, bin_size: usize, spare: usize) -> Bin {
    let fullest = scene.bin(bin_size).map_or(0, |bins| bins.fullest());
    Bin { slots: Some(fullest.max(1) + spare), ..Bin::new(scene, bin_size) }
}

/// Rasterizes the scene with each of `ks`, and bins it with each of `bin_sizes`.
pub(super) fn calls(scene: &Scene, ks: &[usize], bin_sizes: &[usize]) -> Vec<Call> {
    let drawn = ks.iter().map(|&k| draw(Rasterize::new(scene.clone(), k)));
    drawn.chain(bin_sizes.iter().map(|&size| coarse(Bin::new(scene.clone(), size)))).collect()
}
