//! Options, jobs and results of inverting neighbour lists.

use std::marker::PhantomData;

use ndarray::{Dimension, Ix1, Ix2};

use crate::batch::broken_split_rule;
use crate::{
    AnyElement, Buffer, DType, DeviceArray, DroppedCounts, Element, Error, Index, Input, Result,
    View, check_count,
};

/// For each row, the targets that it names, with indices of type `I` and attributes of type `A`.
#[derive(Clone, Debug)]
pub struct NeighborLists<'a, I, A = f32> {
    indices: View<'a>,
    row_splits: Option<View<'a>>,
    attributes: Option<View<'a>>,
    typed: PhantomData<(I, A)>,
}

impl<'a, I: Index> NeighborLists<'a, I> {
    /// Rows of any length: row `r` is `indices[row_splits[r]..row_splits[r + 1]]`.
    pub fn ragged(
        indices: impl Into<Input<'a, I, Ix1>>,
        row_splits: impl Into<Input<'a, i64, Ix1>>,
    ) -> Self {
        let (indices, row_splits) = (indices.into().into_view(), row_splits.into().into_view());
        Self { indices, row_splits: Some(row_splits), attributes: None, typed: PhantomData }
    }

    /// `[R, k]`, as a k-nearest-neighbour search returns it.
    pub fn dense(indices: impl Into<Input<'a, I, Ix2>>) -> Self {
        let indices = indices.into().into_view();
        Self { indices, row_splits: None, attributes: None, typed: PhantomData }
    }

    /// Values that move with the entries: the shape of `indices`, with or without a last axis `A`.
    pub fn attributes<A: Element, D: Dimension>(
        self,
        attributes: impl Into<Input<'a, A, D>>,
    ) -> NeighborLists<'a, I, A> {
        let Self { indices, row_splits, .. } = self;
        let attributes = Some(attributes.into().into_view());
        NeighborLists { indices, row_splits, attributes, typed: PhantomData }
    }
}

impl<'a, I, A> NeighborLists<'a, I, A> {
    #[doc(hidden)]
    pub fn job(self, options: &InvertOptions) -> Result<InvertJob<'a>> {
        InvertJob::new(self.indices, self.row_splits, self.attributes, options)
    }
}

/// How to invert.
#[derive(Clone, Debug)]
pub struct InvertOptions {
    num_targets: usize,
    padding: Option<i64>,
    permutation: bool,
}

impl InvertOptions {
    /// Every index must be at least 0 and less than `num_targets`.
    pub fn new(num_targets: usize) -> Self {
        Self { num_targets, padding: None, permutation: false }
    }

    /// Skips and counts the entries equal to `value`, which is no target: usually -1 or `num_targets`.
    pub fn padding(mut self, value: i64) -> Self {
        self.padding = Some(value);
        self
    }

    /// Also gives each output entry's position in the input.
    pub fn permutation(mut self, wanted: bool) -> Self {
        self.permutation = wanted;
        self
    }
}

/// Where the rows of the input begin.
#[doc(hidden)]
#[derive(Debug)]
pub enum Rows<'a> {
    /// i64 `[R + 1]`, not checked yet. `indices` is `[E]` and `attributes` is `[E, A]`.
    Splits(View<'a>),
    /// Every row has this many entries. `indices` is `[R, k]` and `attributes` is `[R, k, A]`.
    Width(usize),
}

/// A checked request to invert.
#[derive(Debug)]
pub struct InvertJob<'a> {
    indices: View<'a>,
    rows: Rows<'a>,
    attributes: Option<View<'a>>,
    options: InvertOptions,
}

impl<'a> InvertJob<'a> {
    /// Checks the shapes and `options`. Without `row_splits`, `indices` is a dense `[R, k]` array.
    pub fn new(
        indices: View<'a>,
        row_splits: Option<View<'a>>,
        attributes: Option<View<'a>>,
        options: &InvertOptions,
    ) -> Result<Self> {
        let axes: &[&str] = if row_splits.is_some() { &["E"] } else { &["R", "k"] };
        indices.expect("indices", &[DType::I32, DType::I64], axes)?;
        check_count("entries", indices.len() as u128)?;
        let rows = match row_splits {
            Some(splits) => {
                splits.expect("row_splits", &[DType::I64], &["R + 1"])?;
                if splits.is_empty() {
                    return Err(Error::invalid("row_splits", "empty", "it must start with 0"));
                }
                Rows::Splits(splits)
            }
            None => Rows::Width(indices.shape()[1]),
        };
        let targets = check_count("targets", options.num_targets as u128)? as i64;
        if let Some(padding) = options.padding.filter(|padding| (0..targets).contains(padding)) {
            let rule = format!("it must not be a target; use -1 or num_targets, {targets}");
            return Err(Error::invalid("padding", padding, rule));
        }
        let attributes = attributes.map(|view| with_attribute_axis(view, &indices)).transpose()?;
        let job = Self { indices, rows, attributes, options: options.clone() };
        check_count("rows", job.row_count() as u128)?;
        check_count("attributes of one entry", job.attribute_width() as u128)?;
        Ok(job)
    }
}

fn with_attribute_axis<'a>(attributes: View<'a>, indices: &View<'_>) -> Result<View<'a>> {
    match attributes.shape().strip_prefix(indices.shape()) {
        Some([]) => Ok(attributes.with_last_axis()),
        Some([_]) => Ok(attributes),
        _ => Err(attributes.wrong_shape(
            "attributes",
            format_args!("that of indices, {:?}, with at most one more axis", indices.shape()),
        )),
    }
}

#[doc(hidden)]
impl<'a> InvertJob<'a> {
    pub fn indices(&self) -> &View<'a> {
        &self.indices
    }

    pub fn rows(&self) -> &Rows<'a> {
        &self.rows
    }

    pub fn row_count(&self) -> usize {
        match &self.rows {
            Rows::Splits(splits) => splits.len() - 1,
            Rows::Width(_) => self.indices.shape()[0],
        }
    }

    pub fn attributes(&self) -> Option<&View<'a>> {
        self.attributes.as_ref()
    }

    /// `A`, or 0 without attributes.
    pub fn attribute_width(&self) -> usize {
        self.attributes.as_ref().map_or(0, |view| view.shape()[self.indices.shape().len()])
    }

    pub fn num_targets(&self) -> usize {
        self.options.num_targets
    }

    /// Never a valid target.
    pub fn padding(&self) -> Option<i64> {
        self.options.padding
    }

    pub fn wants_permutation(&self) -> bool {
        self.options.permutation
    }

    /// The error for the first split that is not 0 at the start, is less than the one before it, is
    /// more than E, or is not E at the end. It is reported before any bad index.
    pub fn bad_split(&self, position: usize, previous: i64, value: i64) -> Error {
        let end = self.indices.len() as i64;
        let rule = broken_split_rule(position, self.row_count(), previous, value, end, "entries")
            .expect("the backend found a broken rule");
        Error::invalid(format_args!("row_splits[{position}]"), value, rule)
    }

    /// The error for the first entry, counted row by row, that is neither a target nor padding.
    pub fn bad_index(&self, position: usize, value: i64) -> Error {
        let place = match self.rows {
            Rows::Splits(_) => position.to_string(),
            Rows::Width(width) => format!("{}, {}", position / width, position % width),
        };
        let targets = self.num_targets();
        let mut rule = format!("it must be at least 0 and less than num_targets, {targets}");
        if let Some(padding) = self.padding() {
            rule += &format!(", or be the padding value, {padding}");
        }
        Error::invalid(format_args!("indices[{place}]"), value, rule)
    }

    pub fn result(
        &self,
        indices: Buffer,
        row_splits: Buffer,
        attributes: Option<Buffer>,
        permutation: Option<Buffer>,
        dropped: DroppedCounts,
    ) -> Inverted<AnyElement, AnyElement> {
        Inverted {
            indices: DeviceArray::new(indices),
            row_splits: DeviceArray::new(row_splits),
            attributes: attributes.map(DeviceArray::new),
            permutation: permutation.map(DeviceArray::new),
            dropped,
        }
    }
}

/// For each target, the rows that name it, in input order.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Inverted<I, A = f32> {
    /// `[E]`, less any padding: the rows, target by target.
    pub indices: DeviceArray<I, Ix1>,
    /// `[num_targets + 1]`: where each target begins in `indices`.
    pub row_splits: DeviceArray<i64, Ix1>,
    /// `[E, A]`, if the input had attributes; `A` is 1 if they had no axis of their own.
    pub attributes: Option<DeviceArray<A, Ix2>>,
    /// `[E]`, on request: each entry's position in the input, counted row by row.
    pub permutation: Option<DeviceArray<i32, Ix1>>,
    /// The padding entries.
    pub dropped: DroppedCounts,
}

impl Inverted<AnyElement, AnyElement> {
    #[doc(hidden)]
    pub fn typed<I, A>(self) -> Inverted<I, A> {
        let Self { indices, row_splits, attributes, permutation, dropped } = self;
        let (indices, attributes) = (indices.retype(), attributes.map(DeviceArray::retype));
        Inverted { indices, row_splits, attributes, permutation, dropped }
    }
}
