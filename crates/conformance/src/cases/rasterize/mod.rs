//! The cases of rasterize, composite, bin and project.

mod errors;
pub(super) mod layers;
pub(super) mod project;
mod reported;
pub(super) mod scenes;

use ndarray::{Array1, Axis as ArrayAxis};
use pointmill::Footprint;

use super::rng::Rng;
use super::suite::Suite;
use crate::case::Call;
use crate::layout::Layout;
use crate::problems::{Bin, Blending, Rasterize};
use crate::reference::rasterize::{Radius, Scene};
use scenes::{calls, coarse, coloured, draw, hostile, own_radii, padded, scatter, snapped, split};

pub(super) fn add(suite: &mut Suite) {
    reported::add(suite);
    errors::add(suite);
    project::add(suite);
    layers::add(suite);
    add_small(suite);
    add_sizes(suite);
    add_skew(suite);
    suite.large("layouts", |rng| {
        let laid_out = |layout: Layout| {
            let scene = scatter(rng, 700, [20, 30], 1.5);
            let mut scene = own_radii(rng, scene);
            scene.points = scene.points.select(ArrayAxis(1), &[0, 1, 2, 0, 1]);
            if layout == Layout::Broadcast {
                scene.points = scene.points.select(ArrayAxis(1), &[0; 3]);
                scene.radius = Radius::PerPoint(Array1::from_elem(700, 0.2));
            }
            let bins = Bin { layout, ..Bin::new(scene.clone(), 7) };
            [draw(Rasterize { layout, ..coloured(rng, scene, 3, 3) }), coarse(bins)]
        };
        Layout::ALL.into_iter().flat_map(laid_out).collect()
    });
    suite.large("channels", |rng| {
        let scene = scatter(rng, 500, [21, 19], 1.5);
        let scene = split(rng, scene, 2);
        [0, 1, 2, 3, 4, 5, 33]
            .map(|channels| draw(coloured(rng, scene.clone(), 5, channels)))
            .into()
    });
    suite.large("edges", |rng| {
        let sides = [[16, 16], [36, 61], [50, 27]];
        let pairs = sides.into_iter().flat_map(|side| [0.0, 0.5, 1.0, 5.0].map(|r| (side, r)));
        let on_edges = |(side, pixels)| {
            let scene = scatter(rng, 500, side, pixels);
            calls(&snapped(rng, scene), &[1, 4], &[1, 7, 8])
        };
        pairs.flat_map(on_edges).collect()
    });
    suite.large("edges-of-small-discs", |rng| {
        // Rounding makes some of these a pixel wider than their diameter.
        let on_edges = |pixels| {
            let scene = scatter(rng, 900, [36, 61], pixels);
            calls(&snapped(rng, scene), &[1, 2], &[])
        };
        [0.5, 1.0, 1.5, 2.0, 2.5, 4.0].into_iter().flat_map(on_edges).collect()
    });
    suite.large("bins-at-the-border", |rng| {
        // Whether a point on the image's edge is in a bin depends on how that edge rounds.
        let on_edges = |(height, width)| {
            let scene = scatter(rng, 300, [height, width], 0.0);
            calls(&snapped(rng, scene), &[], &[1, 2])
        };
        [(5, 3), (3, 5), (7, 3), (6, 11), (13, 7), (9, 10)].into_iter().flat_map(on_edges).collect()
    });
    suite.large("bin-sizes", |rng| {
        let scene = scatter(rng, 900, [33, 47], 2.0);
        let scene = hostile(rng, scene);
        let sizes = [1, 2, 3, 15, 16, 17, 33, 46, 47, 48, 1000, (1 << 24) + 1, i32::MAX as usize];
        sizes.map(|size| coarse(padded(scene.clone(), size, size % 2))).into()
    });
}

fn add_small(suite: &mut Suite) {
    suite.small("ordinary", |rng| calls(&scatter(rng, 300, [9, 18], 1.5), &[1, 2, 9], &[4]));
    suite.small("batch-with-own-radii", |rng| {
        let scene = scatter(rng, 200, [17, 6], 1.5);
        let batch_splits = Some(vec![0, 120, 120, 200]);
        let scene = Scene { batch_splits, near: 1.0, far: 6.0, ..own_radii(rng, scene) };
        let colours = [1, 4].map(|k| draw(coloured(rng, scene.clone(), k, 3)));
        colours.into_iter().chain([coarse(padded(scene, 5, 0))]).collect()
    });
    suite.small("hostile", |rng| {
        let scene = scatter(rng, 200, [7, 7], 1.0);
        let scene = hostile(rng, scene);
        let mut calls = calls(&scene, &[1], &[3]);
        calls.push(draw(coloured(rng, scene, 8, 2)));
        calls
    });
    suite.small("deep-pixels", |rng| calls(&scatter(rng, 400, [2, 3], 3.0), &[17, 256], &[]));
    suite.small("empty", |rng| {
        let nothing = scatter(rng, 0, [3, 2], 1.0);
        let no_clouds = Scene { batch_splits: Some(vec![0]), ..own_radii(rng, nothing.clone()) };
        let all_clipped = Scene { near: 50.0, ..scatter(rng, 9, [3, 2], 1.0) };
        let each =
            |scene: Scene| [draw(coloured(rng, scene.clone(), 2, 2)), coarse(padded(scene, 2, 1))];
        let scenes = [nothing, no_clouds, all_clipped];
        scenes.into_iter().flat_map(each).collect()
    });
    suite.small("depths", |rng| {
        let mut scene = scatter(rng, 60, [3, 3], 1.2);
        let depths = [0.0, -0.0, 1e-45, -1e-45, 1.0, 1.0, f32::MAX];
        scene.points.column_mut(2).mapv_inplace(|_| rng.pick(&depths));
        let flat = Scene { far: 0.0, ..scene.clone() };
        let deep = Scene { near: 1.0, far: f32::MAX, ..scene.clone() };
        [scene, flat, deep].iter().flat_map(|scene| calls(scene, &[1, 7], &[])).collect()
    });
}

fn add_sizes(suite: &mut Suite) {
    for k in [1, 2, 3, 4, 5, 7, 8, 9, 16, 17, 32, 33, 64, 65, 255, 256] {
        suite.large(format_args!("k-{k}"), move |rng| {
            let scene = scatter(rng, 40 * k + 200, [18, 21], 2.5);
            let (common, own) = (Rasterize::new(scene.clone(), k), own_radii(rng, scene));
            let own = split(rng, own, 2);
            vec![draw(common), draw(coloured(rng, own, k, 1))]
        });
    }
    suite.large("image-sizes", |rng| {
        let sides =
            [[1, 1], [1, 40], [40, 1], [15, 17], [16, 16], [17, 15], [31, 33], [32, 64], [65, 33]];
        sides
            .into_iter()
            .flat_map(|side| calls(&scatter(rng, 600, side, 1.7), &[1, 3], &[16]))
            .collect()
    });
    suite.large("longest-images", |rng| {
        let long = |side| {
            let scene = scatter(rng, 3000, side, 1.0);
            let scene = if rng.one_in(2) { snapped(rng, scene) } else { scene };
            calls(&scene, &[1, 2], &[37])
        };
        [[1, 16_384], [16_384, 3], [7, 16_383]].into_iter().flat_map(long).collect()
    });
    suite.around_blocks("points", |rng, count| {
        let one_tile = calls(&scatter(rng, count, [5, 4], 1.0), &[6], &[8]);
        one_tile
            .into_iter()
            .chain(calls(&scatter(rng, count, [40, 33], 1.2), &[1, 3], &[8]))
            .collect()
    });
    suite.large("tiny-clouds", |rng| {
        let scene = scatter(rng, 7000, [3, 5], 1.0);
        calls(&split(rng, scene, 4097), &[1, 2], &[2])
    });
    suite.large("300k", |rng| {
        let scene = scatter(rng, 300_007, [300, 421], 1.0);
        let scene = own_radii(rng, scene);
        calls(&split(rng, scene, 2), &[1, 4], &[8])
    });
    suite.large("1m", |rng| calls(&scatter(rng, 1_100_003, [270, 480], 0.8), &[1, 2], &[64]));
    suite.large("many-bins", |rng| calls(&scatter(rng, 9000, [1030, 1050], 2.0), &[1], &[1]));
}

fn add_skew(suite: &mut Suite) {
    suite.large("one-pixel", |rng| {
        let mut scene = scatter(rng, 20_000, [40, 40], 0.6);
        let tied = {
            scene.points.column_mut(0).fill(0.025);
            scene.points.column_mut(1).fill(0.025);
            let mut tied = scene.clone();
            tied.points.column_mut(2).fill(2.0);
            tied
        };
        [scene, tied].iter().flat_map(|scene| calls(scene, &[1, 8, 40], &[16])).collect()
    });
    suite.large("sorted-by-depth", |rng| {
        let sorted = |step: f32| {
            let mut scene = scatter(rng, 6000, [20, 20], 4.0);
            let depths = Array1::from_shape_fn(6000, |point| 7000.0 + step * point as f32);
            scene.points.column_mut(2).assign(&depths);
            calls(&scene, &[1, 8, 40], &[])
        };
        [1.0, -1.0].into_iter().flat_map(sorted).collect()
    });
    suite.large("all-cover-the-image", |rng| {
        calls(&scatter(rng, 4100, [35, 50], 90.0), &[1, 4, 20], &[16])
    });
    suite.large("a-few-huge-radii", |rng| {
        let scene = scatter(rng, 9000, [130, 200], 1.0);
        let scene = hostile(rng, scene);
        calls(&split(rng, scene, 2), &[1, 6], &[5])
    });
    suite.large("middling-radii", |rng| {
        let scene = scatter(rng, 700, [150, 110], 20.0);
        calls(&own_radii(rng, scene), &[1, 9], &[16])
    });
    suite.large("huge-discs-from-afar", |rng| {
        // At this distance rounding decides which pixels the rim covers.
        let rim = |distance: f32| {
            let mut scene = scatter(rng, 200, [40, 70], 1.0);
            scene.points.column_mut(0).mapv_inplace(|x| x + distance);
            calls(&Scene { radius: Radius::Uniform(distance.abs()), ..scene }, &[1, 5], &[3])
        };
        [30.0, -3e3, 1e6, -1.6e7, 1e12].into_iter().flat_map(rim).collect()
    });
}

pub(super) fn random(rng: &mut Rng, items: usize) -> Call {
    if rng.one_in(10) {
        return project::random(rng, items);
    }
    if rng.one_in(8) {
        let (problem, layout) = (layers::random(rng, items), rng.pick(&Layout::ALL));
        return layers::blend(Blending { layout, ..problem });
    }
    let longest = items.isqrt() / 2;
    let side = [(); 2].map(|()| rng.between(1, longest));
    let pixels = rng.pick(&[0.0, 0.5, 0.7, 1.0, 1.5, 3.0, 9.0, 200.0]);
    let count = rng.count(if pixels > 5.0 { items / 10 } else { items });
    let mut scene = scatter(rng, count, side, pixels);
    for change in [snapped, own_radii, hostile] {
        if rng.one_in(3) {
            scene = change(rng, scene);
        }
    }
    if let (Radius::PerPoint(radii), true) = (&mut scene.radius, count > 0 && rng.one_in(15)) {
        radii[rng.below(count)] = rng.pick(&[-1e-45, f32::NAN, 2e19]);
    }
    scene.batch_splits = rng.batch(count, 4);
    (scene.near, scene.far) = rng.pick(&[(0.0, f32::INFINITY), (0.0, f32::INFINITY), (2.0, 5.0)]);
    let layout = rng.pick(&Layout::ALL);
    if rng.one_in(3) {
        let bin_size = rng.pick(&[1, 2, 5, 8, 16, 100]);
        let mut problem = padded(scene, bin_size, 1);
        problem.slots = problem.slots.map(|slots| (slots - rng.below(3)).max(1));
        problem.slots = problem.slots.filter(|_| bin_size > 2);
        return coarse(Bin { layout, ..problem });
    }
    let k = rng.pick(&[1, 1, 1, 2, 3, 4, 7, 8, 9, 16, 17, 33, 100, 256]);
    let channels = rng.between(1, 4);
    scene.footprint = rng.pick(&[Footprint::Disc, Footprint::Disc, Footprint::Pixel]);
    draw(Rasterize { layout, ..coloured(rng, scene, k, channels) })
}
