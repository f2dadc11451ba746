//! The named and the random cases of each operation.
//!
//! A case's inputs follow from its name, so adding one changes no other.

mod clouds;
mod grid_errors;
mod invert;
mod marching_cubes;
mod rasterize;
mod rng;
mod sample;
mod voxelize;

use std::fmt::Display;

use pointmill::{Engine, ErrorKind};

use crate::case::Call;
use crate::output::Refusal;
use crate::problems::BadCall;
use crate::{Case, Operation};
use rng::Rng;

/// Sizes of warps, groups and tiles. Cases have one item fewer, as many, and one more.
const BLOCKS: [usize; 9] = [32, 64, 256, 512, 1024, 2048, 4096, 8192, 16384];

/// The most items in a random case that must be small, and in any other.
const RANDOM_ITEMS: [usize; 2] = [600, 20_000];

/// One more than a call takes.
const TOO_MANY: usize = 1 << 31;

pub(crate) fn named(operation: Operation) -> Vec<Case> {
    let mut suite = Suite { operation, cases: Vec::new() };
    match operation {
        Operation::Voxelize => voxelize::add(&mut suite),
        Operation::Sample => sample::add(&mut suite),
        Operation::Invert => invert::add(&mut suite),
        Operation::Rasterize => rasterize::add(&mut suite),
        Operation::MarchingCubes => marching_cubes::add(&mut suite),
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
    };
    Case::new(name.clone(), small, true, move || vec![call(&mut Rng::named(&name), items)])
}

struct Suite {
    operation: Operation,
    cases: Vec<Case>,
}

trait Build: Fn(&mut Rng) -> Vec<Call> + Send + Sync + 'static {}
impl<F: Fn(&mut Rng) -> Vec<Call> + Send + Sync + 'static> Build for F {}

impl Suite {
    fn add(&mut self, name: impl Display, small: bool, build: impl Build) {
        let name = format!("{}.{name}", self.operation);
        let case = Case::new(name.clone(), small, false, move || build(&mut Rng::named(&name)));
        self.cases.push(case);
    }

    /// A case that is quick even where every work-item is interpreted.
    fn small(&mut self, name: impl Display, build: impl Build) {
        self.add(name, true, build);
    }

    fn large(&mut self, name: impl Display, build: impl Build) {
        self.add(name, false, build);
    }

    /// A case for each of [`BLOCKS`], from the `calls` for each number of items around it.
    fn around_blocks(&mut self, name: &str, calls: fn(&mut Rng, usize) -> Vec<Call>) {
        for block in BLOCKS {
            self.large(format_args!("{name}-{block}"), move |rng| {
                (block - 1..=block + 1).flat_map(|items| calls(rng, items)).collect()
            });
        }
    }
}

fn refused<R>(
    kind: ErrorKind,
    message: &str,
    call: impl Fn(&Engine) -> pointmill::Result<R> + 'static,
) -> Call {
    let expected = Refusal { kind, message: message.into() };
    let call = Box::new(move |engine: &Engine| call(engine).map(drop));
    Call::new("refused", BadCall { expected, call })
}

/// A call whose parameters break a rule.
fn invalid<R>(message: &str, call: impl Fn(&Engine) -> pointmill::Result<R> + 'static) -> Call {
    refused(ErrorKind::InvalidArgument, message, call)
}

/// A call with `amount`, such as `2147483648 points`, past the limit on counts.
fn too_many<R>(amount: &str, call: impl Fn(&Engine) -> pointmill::Result<R> + 'static) -> Call {
    let message = format!("{amount} are more than the 2147483647 that one call allows");
    refused(ErrorKind::TooLarge, &message, call)
}

/// A view of any shape that takes no memory.
fn repeated<T, D: ndarray::Dimension>(
    value: &T,
    shape: impl ndarray::IntoDimension<Dim = D>,
) -> ndarray::ArrayView<'_, T, D> {
    use ndarray::ShapeBuilder;
    let shape = shape.into_dimension();
    let strides = D::zeros(shape.ndim());
    ndarray::ArrayView::from_shape(shape.strides(strides), std::slice::from_ref(value))
        .expect("strides of 0 reach one element")
}
