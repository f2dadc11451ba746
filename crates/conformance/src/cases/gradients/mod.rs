//! The cases of the backward passes.

mod errors;
mod inputs;
mod known;

use self::inputs::{Spread, distances, drawn, meshed, padded, projected, reduced, shaded};
use super::rasterize::layers::{self, layered};
use super::rng::Rng;
use super::suite::Suite;
use crate::case::Call;
use crate::reference::Float;

pub(super) fn add(suite: &mut Suite) {
    known::add(suite);
    errors::add(suite);
    add_typed::<f32>(suite);
    add_typed::<f64>(suite);
    suite.small("composite", |rng| {
        let kinds =
            [(4, 3, 0b11111), (1, 0, 0b11111), (7, 4, 0b00011), (3, 1, 0b00100), (256, 2, 0b11010)];
        let call = |(k, channels, wanted)| {
            let blending = layered(rng, 60, if k > 50 { [1, 3] } else { [5, 7] }, k, channels);
            shaded(rng, blending, wanted)
        };
        kinds.map(call).into()
    });
    suite.large("composite-wide-discs", |rng| {
        let call = |(count, wanted)| {
            let blending = layered(rng, count, [45, 50], 4, 3);
            shaded(rng, blending, wanted)
        };
        [(3, 0b11111), (6, 0b00001), (9, 0b01000), (900, 0b11111), (0, 0b11111)].map(call).into()
    });
    suite.small("rasterize", |rng| {
        (0..4).map(|given| drawn(rng, 80, [6, 9], 1.5, 3, given)).collect()
    });
    suite.large("rasterize-wide-discs", |rng| {
        (1..4).map(|given| drawn(rng, 9, [70, 41], 25.0, 2, given)).collect()
    });
}

fn add_typed<T: Float>(suite: &mut Suite) {
    use Spread::{Apart, Hubs, Random};
    let name = |name: &str| format!("{name}-{}", T::DTYPE);
    suite.small(name("reduce"), |rng| {
        let kinds = [
            (90, 20, 4, Apart),
            (90, 20, 3, Apart),
            (30, 40, 8, Random),
            (30, 40, 1, Random),
            (0, 3, 2, Apart),
            (5, 0, 2, Apart),
            (5, 4, 0, Random),
        ];
        kinds
            .map(|(rows, lists, columns, spread)| reduced::<T>(rng, rows, lists, columns, spread))
            .into()
    });
    suite.large(name("reduce-long-lists"), |rng| {
        let kinds = [
            (3000, 2, 4, Apart),
            (1100, 1, 3, Apart),
            (3, 1500, 4, Hubs),
            (40, 1500, 5, Hubs),
            (2000, 900, 64, Apart),
            (2, 3, 4, Hubs),
        ];
        kinds
            .map(|(rows, lists, columns, spread)| reduced::<T>(rng, rows, lists, columns, spread))
            .into()
    });
    suite.small(name("padded"), |rng| {
        [(200, 30, 3), (300, 1, 40), (4, 0, 2), (0, 2, 2)]
            .map(|(points, voxels, slots)| padded::<T>(rng, points, voxels, slots))
            .into()
    });
    suite.small(name("project"), |rng| {
        let kinds = [(40, 3, true), (90, 4, false), (5, 0, true), (0, 2, true), (300, 1, true)];
        kinds.map(|(count, cameras, shared)| projected::<T>(rng, count, cameras, shared)).into()
    });
    suite.large(name("project-long-sums"), |rng| {
        let kinds = [(3000, 3, true), (5000, 3, false), (7, 600, true)];
        kinds.map(|(count, cameras, shared)| projected::<T>(rng, count, cameras, shared)).into()
    });
    suite.small(name("distances"), |rng| {
        let kinds = [(50, None), (50, Some(20)), (9, Some(70)), (0, Some(3)), (4, Some(0))];
        kinds.map(|(points, queries)| distances::<T>(rng, points, queries, Random)).into()
    });
    suite.large(name("distances-long-lists"), |rng| {
        let kinds = [(1500, None, Hubs), (3000, Some(2), Apart), (3, Some(2000), Hubs)];
        kinds.map(|(points, queries, spread)| distances::<T>(rng, points, queries, spread)).into()
    });
    suite.small(name("mesh"), |rng| {
        [[4, 5, 6], [2, 2, 9], [7, 7, 7], [0, 3, 3], [3, 1, 3]]
            .map(|shape| meshed::<T>(rng, shape))
            .into()
    });
}

pub(super) fn random(rng: &mut Rng, items: usize) -> Call {
    let makers = [random_as::<f32>, random_as::<f32>, random_as::<f64>];
    rng.pick(&makers)(rng, items)
}

fn random_as<T: Float>(rng: &mut Rng, items: usize) -> Call {
    let [count, other] = [(); 2].map(|()| rng.count(items / 5));
    let (spread, few) =
        (rng.pick(&[Spread::Apart, Spread::Random, Spread::Hubs]), rng.between(1, 9));
    let (side, either) = ([(); 2].map(|()| rng.between(1, items.isqrt() / 3)), rng.one_in(2));
    match rng.below(8) {
        0 | 1 => reduced::<T>(rng, count, other, if either { few } else { 4 * (few % 3) }, spread),
        2 => padded::<T>(rng, count, other / 4, few),
        3 => projected::<T>(rng, count, few, either),
        4 => distances::<T>(rng, count, either.then_some(other), spread),
        5 => meshed::<T>(rng, [few, side[0] / 2 + 1, side[1] / 2 + 1]),
        6 => drawn(rng, count, side, if either { 1.5 } else { 12.0 }, few, other % 4),
        _ => {
            let (blending, wanted) = (layers::random(rng, items), rng.between(1, 31));
            shaded(rng, blending, wanted)
        }
    }
}
