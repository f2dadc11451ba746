//! The named and the random cases of each operation.
//!
//! A case's inputs follow from its name, so adding one changes no other.

mod clouds;
mod fusion;
mod gradients;
mod grid_errors;
mod invert;
mod marching_cubes;
mod neighbors;
mod rasterize;
mod reduce;
mod refusals;
mod rng;
mod sample;
mod suite;
mod voxelize;

use pointmill::backend::Operation;

use crate::case::Case;
use rng::Rng;
use suite::Suite;

/// The most items in a random case that must be small, and in any other.
const RANDOM_ITEMS: [usize; 2] = [600, 20_000];

pub(crate) fn named(operation: Operation) -> Vec<Case> {
    let mut suite = Suite { operation, cases: Vec::new() };
    match operation {
        Operation::Voxelize => {
            voxelize::add(&mut suite);
            reduce::add(&mut suite);
        }
        Operation::Sample => sample::add(&mut suite),
        Operation::Invert => invert::add(&mut suite),
        Operation::Rasterize => rasterize::add(&mut suite),
        Operation::MarchingCubes => marching_cubes::add(&mut suite),
        Operation::Neighbors => neighbors::add(&mut suite),
        Operation::Gradients => gradients::add(&mut suite),
        Operation::Fusion => fusion::add(&mut suite),
    }
    suite.cases
}

pub(crate) fn random(operation: Operation, seed: u64, small: bool) -> Case {
    let (size, items) = if small { ("small-", RANDOM_ITEMS[0]) } else { ("", RANDOM_ITEMS[1]) };
    let name = format!("{operation}.random-{size}{seed}");
    let call = match operation {
        Operation::Voxelize => clouds::random::<voxelize::Calls>,
        Operation::Sample => clouds::random::<sample::Calls>,
        Operation::Invert => invert::random,
        Operation::Rasterize => rasterize::random,
        Operation::MarchingCubes => marching_cubes::random,
        Operation::Neighbors => neighbors::random,
        Operation::Gradients => gradients::random,
        Operation::Fusion => fusion::random,
    };
    Case::new(name.clone(), small, true, move || vec![call(&mut Rng::named(&name), items)])
}
