//! Invert, once or twice in a chain.

use std::marker::PhantomData;

use ndarray::{Array1, Array2, ArrayD, IxDyn};
use pointmill::{Element, Engine, InvertOptions, Inverted, NeighborLists};

use super::builders::set;
use crate::case::Problem;
use crate::layout::Layout;
use crate::output::{Outcome, Output};
use crate::reference::invert::{Lists, Rows, invert};
use crate::reference::sample::gather;

/// `i32` or `i64`.
pub(crate) trait Index: pointmill::Index + TryFrom<i64> {}
impl Index for i32 {}
impl Index for i64 {}

fn narrow<I: Index>(values: impl IntoIterator<Item = i64>) -> Array1<I> {
    values.into_iter().map(|value| I::try_from(value).ok().expect("it fits the type")).collect()
}

#[derive(Clone)]
pub(crate) struct Invert<I, A = f32> {
    pub lists: Lists,
    /// `[E, A]`. A single column is passed without an axis of its own.
    pub attributes: Option<Array2<A>>,
    pub permutation: bool,
    /// Also inverts the result, without copying it from the device.
    pub twice: bool,
    pub layout: Layout,
    index: PhantomData<I>,
}

impl<I: Index, A: Element> Invert<I, A> {
    /// Asks for the permutation.
    pub fn new(lists: Lists, attributes: Option<Array2<A>>) -> Self {
        let layout = Layout::Packed;
        Self { lists, attributes, permutation: true, twice: false, layout, index: PhantomData }
    }

    fn row_count(&self) -> usize {
        match &self.lists.rows {
            Rows::Splits(splits) => splits.len() - 1,
            Rows::Dense([rows, _]) => *rows,
        }
    }

    fn shaped_attributes(&self) -> Option<ArrayD<A>> {
        let attributes = self.attributes.as_ref()?;
        let mut shape = match self.lists.rows {
            Rows::Splits(_) => vec![attributes.nrows()],
            Rows::Dense(shape) => shape.to_vec(),
        };
        shape.extend(Some(attributes.ncols()).filter(|&width| width != 1));
        Some(attributes.to_shape(IxDyn(&shape)).expect("a row for each entry").into_owned())
    }

    fn invert(&self, engine: &Engine, lists: NeighborLists<'_, I>) -> Outcome {
        let options = InvertOptions::new(self.lists.num_targets).permutation(self.permutation);
        let options = set(options, self.lists.padding, InvertOptions::padding);
        match self.shaped_attributes() {
            Some(attributes) => {
                let attributes = self.layout.place(&attributes, engine)?;
                self.fetch(
                    engine,
                    engine.invert_neighbors(lists.attributes(attributes.input()), &options)?,
                )
            }
            None => self.fetch(engine, engine.invert_neighbors(lists, &options)?),
        }
    }

    fn fetch<B: Element>(&self, engine: &Engine, inverted: Inverted<I, B>) -> Outcome {
        let mut output = Output::default();
        output.fetch("row_splits", &inverted.row_splits)?;
        output.fetch("indices", &inverted.indices)?;
        output.fetch("permutation", &inverted.permutation)?;
        output.fetch("attributes", &inverted.attributes)?;
        output.push_dropped("dropped", inverted.dropped.read()?);
        if self.twice {
            let lists = NeighborLists::ragged(&inverted.indices, &inverted.row_splits);
            let again = engine.invert_neighbors(lists, &InvertOptions::new(self.row_count()))?;
            output.fetch("again.row_splits", &again.row_splits)?;
            output.fetch("again.indices", &again.indices)?;
        }
        Ok(output)
    }
}

impl<I: Index, A: Element> Problem for Invert<I, A> {
    fn needs_f64(&self) -> bool {
        false
    }

    fn reference(&self) -> Outcome {
        let inverted = invert(&self.lists)?;
        let mut output = Output::default();
        output.push("row_splits", &inverted.row_splits);
        output.push("indices", &narrow::<I>(inverted.indices.to_vec()));
        if self.permutation {
            output.push("permutation", &inverted.permutation);
        }
        if let Some(attributes) = &self.attributes {
            output.push("attributes", &gather(attributes, &inverted.permutation)?);
        }
        output.push_dropped("dropped", inverted.dropped);
        if self.twice {
            let again = invert(&Lists {
                indices: inverted.indices.to_vec(),
                rows: Rows::Splits(inverted.row_splits.to_vec()),
                num_targets: self.row_count(),
                padding: None,
            })?;
            output.push("again.row_splits", &again.row_splits);
            output.push("again.indices", &narrow::<I>(again.indices));
        }
        Ok(output)
    }

    fn run(&self, engine: &Engine) -> Outcome {
        let indices = narrow::<I>(self.lists.indices.iter().copied());
        match &self.lists.rows {
            Rows::Splits(splits) => {
                let splits = Array1::from(splits.clone());
                let indices = self.layout.place(&indices, engine)?;
                let splits = self.layout.place(&splits, engine)?;
                self.invert(engine, NeighborLists::ragged(indices.input(), splits.input()))
            }
            &Rows::Dense(shape) => {
                let indices = indices.into_shape_with_order(shape).expect("R times k entries");
                let indices = self.layout.place(&indices, engine)?;
                self.invert(engine, NeighborLists::dense(indices.input()))
            }
        }
    }
}
