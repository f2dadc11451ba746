//! Collecting the named cases of one operation.

use std::fmt::Display;

use pointmill::backend::Operation;

use super::rng::{BLOCKS, Rng};
use crate::case::{Call, Case};

pub(super) struct Suite {
    pub operation: Operation,
    pub cases: Vec<Case>,
}

pub(super) trait Build: Fn(&mut Rng) -> Vec<Call> + Send + Sync + 'static {}
impl<F: Fn(&mut Rng) -> Vec<Call> + Send + Sync + 'static> Build for F {}

impl Suite {
    pub fn add(&mut self, name: impl Display, small: bool, build: impl Build) {
        let name = format!("{}.{name}", self.operation);
        let case = Case::new(name.clone(), small, false, move || build(&mut Rng::named(&name)));
        self.cases.push(case);
    }

    /// A case that is quick even where every work-item is interpreted.
    pub fn small(&mut self, name: impl Display, build: impl Build) {
        self.add(name, true, build);
    }

    pub fn large(&mut self, name: impl Display, build: impl Build) {
        self.add(name, false, build);
    }

    /// A case for each of [`BLOCKS`], from the `calls` for each number of items around it.
    pub fn around_blocks(&mut self, name: &str, calls: fn(&mut Rng, usize) -> Vec<Call>) {
        for block in BLOCKS {
            self.large(format_args!("{name}-{block}"), move |rng| {
                (block - 1..=block + 1).flat_map(|items| calls(rng, items)).collect()
            });
        }
    }
}
