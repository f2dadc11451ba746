//! The cases of one-pixel footprints, and of compositing layers from anywhere.

use ndarray::{Array4, arr2, array};
use pointmill::{Blend, CompositeOptions, Footprint, Image};

use super::scenes::{coloured, draw, hostile, own_radii, scatter, snapped, split};
use crate::case::Call;
use crate::cases::refusals::invalid;
use crate::cases::rng::Rng;
use crate::cases::suite::Suite;
use crate::layout::Layout;
use crate::problems::{Blending, Rasterize};
use crate::reference::rasterize::{Layers, Radius, Scene};

pub(super) fn add(suite: &mut Suite) {
    suite.small("one-pixel-footprints", |rng| {
        // The middle of a pixel, the corner of four, the left edge, the right edge, and outside.
        let points = arr2(&[
            [0.5, 0.5, 1.0],
            [0.0, 0.0, 1.0],
            [1.0, -0.5, 1.0],
            [-1.0, 0.5, 1.0],
            [0.0, 3.0, 1.0],
        ]);
        let known = Scene::new(points, Radius::Uniform(9.0), Image { height: 2, width: 2 });
        let known = draw(Rasterize::new(Scene { footprint: Footprint::Pixel, ..known }, 1));
        let known = known.answer("indices", [0, -1, 2, 1]);
        let known = known.claim("the distances are the points' own", |output| {
            output.values("distance2") == [0.0, -1.0, 0.25, 0.5]
        });
        let scene = Scene { footprint: Footprint::Pixel, ..scatter(rng, 300, [7, 12], 2.0) };
        let scenes = [(snapped(rng, scene.clone()), 1), (hostile(rng, scene), 5)];
        scenes
            .map(|(scene, k)| draw(coloured(rng, scene, k, 2)))
            .into_iter()
            .chain([known])
            .collect()
    });
    suite.large("one-pixel-footprints-at-size", |rng| {
        let at_size = |(side, k)| {
            let scene = Scene { footprint: Footprint::Pixel, ..scatter(rng, 20_000, side, 0.0) };
            let scene = snapped(rng, scene);
            draw(Rasterize::new(split(rng, scene, 2), k))
        };
        [([3, 16_383], 2), ([16_384, 1], 3), ([61, 37], 9), ([1, 1], 1)].map(at_size).into()
    });
    suite.small("over-and-opacity", |rng| {
        let known = blend(half_covered());
        let known = known.claim("half of a grey point lies over white", |output| {
            output.values("over images") == [0.75, 1.0]
                && output.values("alpha images") == [0.25, 1.0]
                && output.values("nearest images") == [0.5, 1.0]
                && output.values("nearest coverage") == [0.5, 0.0]
        });
        let others = [(4, 3), (1, 0), (9, 6)]
            .map(|(k, channels)| blend(layered(rng, 90, [6, 9], k, channels)));
        others.into_iter().chain([known]).collect()
    });
    suite.large("layers-in-layouts", |rng| {
        Layout::ALL
            .map(|layout| blend(Blending { layout, ..layered(rng, 500, [19, 21], 5, 5) }))
            .into()
    });
    suite.small("bad-layers", |_| {
        let refused = |message, index: i32, k: usize, opacities: usize| {
            invalid(message, move |engine| {
                let (indices, distance2) = (array![[[[0, -1], [index, 7]]]], Array4::zeros((1, 1, 2, k)));
                let opacity = vec![1.0; opacities];
                let layers = pointmill::Layers::new(&indices, &distance2, 1.0).opacity(&opacity[..]);
                engine.composite_layers(layers, &array![[1.0], [2.0]], &CompositeOptions::new(Blend::Over))
            })
        };
        vec![
            refused("indices[0, 0, 1, 0] is 2, but it must be at least -1 and less than the rows of features, 2", 2, 2, 2),
            refused("indices[0, 0, 1, 0] is -2, but it must be at least -1 and less than the rows of features, 2", -2, 2, 2),
            refused("the shape of distance2 is [1, 1, 2, 3], but it must be that of indices, [1, 1, 2, 2]", 0, 3, 2),
            refused("the shape of opacity is [3], but it must be [2], one value for each point", 0, 2, 3),
        ]
    });
}

/// Two pixels on white. One has a grey point of weight 0.5, after an unused slot.
pub(crate) fn half_covered() -> Blending {
    let layers = Layers {
        indices: array![[[[-1, 0], [-1, -1]]]],
        distance2: array![[[[9.0, 0.5], [9.0, 9.0]]]],
        radius: Radius::Uniform(1.0),
        footprint: Footprint::Disc,
        opacity: None,
    };
    Blending {
        layers,
        features: array![[0.5]],
        background: vec![1.0],
        upstream: None,
        layout: Layout::Packed,
    }
}

/// Two images of `count` points, with holes among their slots and now and then an odd number.
pub(crate) fn layered(
    rng: &mut Rng,
    count: usize,
    side: [usize; 2],
    k: usize,
    channels: usize,
) -> Blending {
    let pixels = rng.pick(&[1.0, 2.5, 30.0]);
    let mut scene = scatter(rng, count, side, pixels);
    if rng.one_in(2) {
        scene = own_radii(rng, scene);
    }
    scene.footprint = rng.pick(&[Footprint::Disc, Footprint::Disc, Footprint::Pixel]);
    let (scene, odds) = (split(rng, scene, 2), rng.pick(&[50, usize::MAX, usize::MAX]));
    let mut layers = scene.layers(&scene.rasterize(k).expect("valid radii"));
    layers.indices = rng.spoil(layers.indices, 9, |_| -1);
    layers.opacity = rng.one_in(2).then(|| rng.signed(count, odds).mapv(f32::abs));
    let background = (0..channels).map(|_| rng.uniform(0.0, 1.0)).collect();
    Blending {
        layers,
        features: rng.signed((count, channels), odds),
        background,
        upstream: None,
        layout: Layout::Packed,
    }
}

pub(crate) fn random(rng: &mut Rng, items: usize) -> Blending {
    let side = [(); 2].map(|()| rng.between(1, items.isqrt() / 5));
    let (count, k) = (rng.count(items / 10), rng.pick(&[1, 2, 3, 8, 8, 13, 70, 256]));
    let channels = rng.below(10);
    layered(rng, count, if k > 50 { [2, side[1]] } else { side }, k, channels)
}

pub(crate) fn blend(problem: Blending) -> Call {
    let (Blending { layers, layout, .. }, (points, channels)) = (&problem, problem.features.dim());
    let (shape, footprint) = (layers.indices.shape(), layers.footprint);
    Call::new(
        format!("{points} points, {channels} channels, {shape:?}, {footprint:?}, {layout:?}"),
        problem,
    )
}
