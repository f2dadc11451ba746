//! The calls that the rasterizer refuses.

use ndarray::{Array1, ArrayView2};
use pointmill::{Blend, Camera, CompositeOptions, Engine, Image, RasterizeOptions};

use super::reported;
use super::scenes::{calls, coarse, draw, scatter};
use crate::case::Call;
use crate::cases::refusals::{TOO_MANY, invalid, repeated, too_many};
use crate::cases::rng::Rng;
use crate::cases::suite::Suite;
use crate::problems::{Bin, Rasterize};
use crate::reference::rasterize::{Radius, Scene};

const IMAGE: Image = Image { height: 4, width: 4 };
const RADIUS_RULE: &str = "but it must not be negative, and its square must be finite as an f32";

pub(super) fn add(suite: &mut Suite) {
    suite.small("errors", |_| {
        let one = reported::scene(&[[0.25, 0.25, 1.0]; 3]);
        let radius = Radius::PerPoint(vec![0.1, -0.5, f32::NAN].into());
        let mut calls = bad_scenes();
        calls.extend(bad_later_stages());
        calls.extend(bad_cameras());
        calls.extend([
            draw(Rasterize::new(Scene { radius, ..one.clone() }, 1))
                .error(&format!("radius[1] is -0.5, {RADIUS_RULE}")),
            coarse(Bin { slots: Some(2), ..Bin::new(one.clone(), 2) })
                .error("max_points_per_bin is 2, but the fullest bin needs 3"),
            coarse(Bin::new(one, 2)).answer("row_splits", [0, 0, 0, 0, 3]),
        ]);
        calls
    });
    suite.small("bad-radii", |rng| bad_radii(rng, 70));
    suite.large("bad-radii-far-in", |rng| bad_radii(rng, 20_000));
}

/// The first bad radius belongs to a point that is left out. The last scene has none.
fn bad_radii(rng: &mut Rng, count: usize) -> Vec<Call> {
    let with = |bad: f32| {
        let mut scene = scatter(rng, count, [6, 6], 1.0);
        scene.points[[count / 2, 2]] = rng.pick(&[-1.0, f32::INFINITY]);
        let mut radii = Array1::from_elem(count, 0.3);
        (radii[count / 2], radii[count - 1]) = (bad, bad * 2.0);
        calls(&Scene { radius: Radius::PerPoint(radii), ..scene }, &[1, 3], &[2])
    };
    [-1e-45, f32::NAN, 2e19, 0.5].into_iter().flat_map(with).collect()
}

fn points(shape: [usize; 2]) -> ArrayView2<'static, f32> {
    repeated(&0.5, shape)
}

fn bad_scenes() -> Vec<Call> {
    let plain = || RasterizeOptions::new(IMAGE);
    let with = |shape, radius: f32, options: RasterizeOptions| {
        move |engine: &Engine| engine.rasterize(points(shape), radius, &options)
    };
    let options = |options, message: &str| invalid(message, with([2, 3], 0.1, options));
    let radius = |radius: f32, shown: &str| {
        invalid(&format!("radius is {shown}, {RADIUS_RULE}"), with([2, 3], radius, plain()))
    };
    let image = |height, width| RasterizeOptions::new(Image { height, width });
    vec![
        radius(-0.1, "-0.1"),
        radius(f32::NAN, "NaN"),
        radius(2e19, "2e19"),
        options(plain().k(0), "k is 0, but it must be from 1 to 256"),
        options(plain().k(257), "k is 257, but it must be from 1 to 256"),
        options(plain().clip(-1.0, 1.0), "near is -1.0, but it must be at least 0"),
        options(plain().clip(2.0, 1.0), "far is 1.0, but it must be at least near, 2.0"),
        options(plain().clip(0.0, f32::NAN), "far is NaN, but it must be at least near, 0.0"),
        options(image(0, 4), "image height is 0, but it must be from 1 to 16384"),
        options(image(4, 16_385), "image width is 16385, but it must be from 1 to 16384"),
        options(
            plain().batch_splits([0, 1]),
            "batch_splits[1] is 1, but the last split must be the number of points, 2",
        ),
        invalid(
            "the shape of points is [2, 2], but it must be [N, F] with at least the columns x, y \
             and z",
            with([2, 2], 0.1, plain()),
        ),
        invalid(
            "the shape of radius is [3], but it must be [2], one value for each point",
            move |engine| {
                let radius = pointmill::Radius::per_point(repeated(&0.1, 3));
                engine.rasterize(points([2, 3]), radius, &plain())
            },
        ),
        too_many("2147483648 points", with([TOO_MANY, 3], 0.1, plain())),
    ]
}

fn bad_later_stages() -> Vec<Call> {
    let plain = || RasterizeOptions::new(IMAGE);
    let bin =
        |engine: &Engine, size, options| engine.bin_points(points([2, 3]), 0.1, size, &options);
    let composite = move |shape, background: Vec<f64>| {
        let options = CompositeOptions::new(Blend::Alpha).background(background);
        move |engine: &Engine| {
            let fragments = engine.rasterize(points([2, 3]), 0.1, &plain())?;
            engine.composite(&fragments, points(shape), &options)
        }
    };
    vec![
        invalid("bin_size is 0, but it must be from 1 to 2147483647", move |engine| {
            bin(engine, 0, plain())
        }),
        too_many("2147483648 bins", move |engine| {
            let largest = RasterizeOptions::new(Image { height: 16_384, width: 16_384 });
            bin(engine, 1, largest.batch_splits([0, 0, 0, 0, 0, 0, 0, 0, 2]))
        }),
        invalid("max_points_per_bin is 0, but a cap must be at least 1", move |engine| {
            engine.pad_bins(&bin(engine, 2, plain())?, 0)
        }),
        invalid(
            "the shape of features is [3, 1], but it must be [2, C], one row for each point",
            composite([3, 1], vec![0.0]),
        ),
        invalid(
            "background is [0.0, 1.0], but it must have one value, or one for each channel (3)",
            composite([2, 3], vec![0.0, 1.0]),
        ),
    ]
}

fn bad_cameras() -> Vec<Call> {
    let camera = |camera: Camera, message: &str| {
        invalid(message, move |engine| engine.project(points([2, 3]), &camera))
    };
    vec![
        camera(
            Camera::pinhole(IMAGE, [0.0, 1.0], [0.0; 2]),
            "the camera's focal length is [0.0, 1.0], but it must be positive and finite as an f32",
        ),
        camera(
            Camera::orthographic(IMAGE, [1.0; 2], [0.0, f64::NAN]),
            "the camera's principal point is [0.0, NaN], but it must be finite as an f32",
        ),
        camera(
            Camera::pinhole(IMAGE, [1.0; 2], [0.0; 2]).pose([[0.0, 0.0, 0.0, 1e39]; 3]),
            "the camera's pose is [[0.0, 0.0, 0.0, 1e39], [0.0, 0.0, 0.0, 1e39], [0.0, 0.0, 0.0, \
             1e39]], but it must be finite as an f32",
        ),
    ]
}
