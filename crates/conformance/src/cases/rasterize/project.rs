//! The cases of project.

use ndarray::{Array2, arr2};
use pointmill::Image;

use crate::case::Call;
use crate::cases::refusals::invalid;
use crate::cases::rng::Rng;
use crate::cases::suite::Suite;
use crate::layout::Layout;
use crate::problems::{Project, Views};
use crate::reference::Float;
use crate::reference::float::IDENTITY;
use crate::reference::rasterize::Camera;

pub(super) fn add(suite: &mut Suite) {
    add_typed::<f32>(suite);
    add_typed::<f64>(suite);
    suite.small("bad-cameras", |_| {
        let refused = |message, focal: f64, splits: &'static [i64]| {
            invalid(message, move |engine| {
                let camera = |focal| pointmill::Camera::pinhole(Image { height: 2, width: 2 }, [focal; 2], [0.5; 2]);
                engine.project_batch(&arr2(&[[0f32; 3]; 2]), &[camera(1.0), camera(focal)], Some(splits))
            })
        };
        vec![
            refused("the number of cameras is 2, but it must be that of the clouds, 1", 1.0, &[0, 2]),
            refused("camera 1's focal length is [0.0, 0.0], but it must be positive and finite as an f32", 0.0, &[0, 1, 2]),
        ]
    });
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
    suite.small(format_args!("project-batches-{}", T::DTYPE), |rng| {
        let kinds = [(40, 3, true), (90, 4, false), (5, 0, true), (0, 2, true)];
        kinds.map(|(count, cameras, shared)| view(views::<T>(rng, count, cameras, shared))).into()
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

/// Cameras with any poses, which all see the points if those are `shared`.
pub(crate) fn views<T: Float>(
    rng: &mut Rng,
    count: usize,
    cameras: usize,
    shared: bool,
) -> Views<T> {
    let camera = |_| {
        let image = Image { height: rng.between(5, 12), width: rng.between(5, 12) };
        let [focal, principal] = [(); 2].map(|()| [rng.uniform(2.0, 6.0), rng.uniform(2.0, 6.0)]);
        let pose =
            [0.0, 0.0, 4.0].map(|ahead| [0.0, 0.0, 0.0, ahead].map(|m| m + rng.uniform(-1.0, 1.0)));
        Camera { image, pinhole: !rng.one_in(3), focal, principal, pose }
    };
    let cameras: Vec<_> = (0..cameras).map(camera).collect();
    let batch_splits = (!shared).then(|| rng.splits(count, cameras.len()));
    let (odds, layout) = (rng.pick(&[30, usize::MAX, usize::MAX]), rng.pick(&Layout::ALL));
    Views { points: rng.signed((count, 4), odds), cameras, batch_splits, gradient: None, layout }
}

pub(crate) fn view<T: Float>(problem: Views<T>) -> Call {
    let Views { points, cameras, batch_splits, layout, .. } = &problem;
    let whose = if batch_splits.is_some() { "their own" } else { "all" };
    let label = format!(
        "{} cameras see {whose} of {} {} points, {layout:?}",
        cameras.len(),
        points.nrows(),
        T::DTYPE
    );
    Call::new(label, problem)
}

pub(super) fn random(rng: &mut Rng, items: usize) -> Call {
    if rng.one_in(3) {
        let (count, cameras, shared) = (rng.count(items / 5), rng.between(1, 5), rng.one_in(2));
        return view(views::<f32>(rng, count, cameras, shared));
    }
    let (count, pinhole, layout) = (rng.count(items), rng.one_in(2), rng.pick(&Layout::ALL));
    let makers = [projected::<f32>, projected::<f64>];
    rng.pick(&makers)(rng, count, pinhole, layout)
}
