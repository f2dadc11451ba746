//! The cases of project.

use ndarray::{Array2, arr2};
use pointmill::Image;

use crate::case::Call;
use crate::cases::rng::Rng;
use crate::cases::suite::Suite;
use crate::layout::Layout;
use crate::problems::Project;
use crate::reference::Float;
use crate::reference::float::IDENTITY;
use crate::reference::rasterize::Camera;

pub(super) fn add(suite: &mut Suite) {
    add_typed::<f32>(suite);
    add_typed::<f64>(suite);
    suite.small("project-onto-pixels", |_| {
        let image = Image { height: 2, width: 3 };
        let (focal, principal) = ([2.0, 2.0], [1.0, 0.0]);
        let camera = Camera { image, pinhole: true, focal, principal, pose: IDENTITY };
        // Column 2 of row 0, column 0 of row 1, and a point behind the camera.
        let points = arr2(&[[2.0f32, 0.0, 4.0], [-1.0, 1.0, 2.0], [0.0, 0.0, -1.0]]);
        let problem = Project { points, camera, radius: Some(0.2), layout: Layout::Packed };
        vec![Call::new("as OpenCV counts them", problem).answer("indices", [-1, -1, 0, 1, -1, -1])]
    });
}

fn add_typed<T: Float>(suite: &mut Suite) {
    suite.small(format_args!("project-{}", T::DTYPE), |rng| {
        let kinds = [(150, true), (150, false), (0, true)];
        kinds.map(|(count, pinhole)| projected::<T>(rng, count, pinhole, Layout::Packed)).into()
    });
    suite.large(format_args!("project-layouts-{}", T::DTYPE), |rng| {
        Layout::ALL.map(|layout| projected::<T>(rng, 2049, true, layout)).into()
    });
}

/// A turned camera, far from the origin if the points are f64.
fn projected<T: Float>(rng: &mut Rng, count: usize, pinhole: bool, layout: Layout) -> Call {
    let eye = if T::IS_F64 { [600_000.125, 5_400_000.375, 12.5] } else { [3.0, -2.0, 0.5] };
    let rotation = [[0.8, 0.0, -0.6], [0.168, 0.96, 0.224], [0.576, -0.28, 0.768]];
    let pose = rotation.map(|[a, b, c]| [a, b, c, -(a * eye[0] + b * eye[1] + c * eye[2])]);
    let points = Array2::from_shape_fn((count, rng.between(3, 4)), |(_, column)| {
        T::of(eye[column % 3] + rng.uniform(-3.0, 5.0))
    });
    let image = Image { height: rng.between(5, 12), width: rng.between(5, 12) };
    let mut pair = || [rng.uniform(2.0, 6.0), rng.uniform(2.0, 6.0)];
    let camera = Camera { image, pinhole, focal: pair(), principal: pair(), pose };
    let mut points = rng.spoil(points, 15, Rng::hostile);
    if count > 0 {
        points.row_mut(0).iter_mut().zip(eye).for_each(|(value, at)| *value = T::of(at));
    }
    let lens = if pinhole { "pinhole" } else { "orthographic" };
    let label = format!("{count} {} points, {lens}, {layout:?}", T::DTYPE);
    Call::new(label, Project { points, camera, radius: Some(0.3), layout })
}

pub(super) fn random(rng: &mut Rng, items: usize) -> Call {
    let (count, pinhole, layout) = (rng.count(items), rng.one_in(2), rng.pick(&Layout::ALL));
    rng.pick(&[projected::<f32>, projected::<f64>])(rng, count, pinhole, layout)
}
