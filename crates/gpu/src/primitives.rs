//! The steps in which blocks cooperate. Each backend has its own kernels for them.

use std::ops::{Deref, Range};

use pointmill_core::Result;

use crate::array::Array;
use crate::call::Call;
use crate::status::Scalar;

/// A call on a backend that can scan, select and sort. None of them waits for the device.
pub trait Primitives: Deref<Target = Call> {
    /// The exclusive sums of each of `arrays` arrays of `count` values, at most three.
    ///
    /// # Safety
    /// `values` has that many.
    unsafe fn scan(&self, values: &Array<u32>, arrays: usize, count: usize) -> Result<Scanned>;

    /// Those of `count` words, `stride` apart, that are not `NONE`, or their numbers, in order.
    ///
    /// # Safety
    /// `words` has that many, and at most `most` of them are selected.
    unsafe fn select(
        &self,
        words: &Array<u32>,
        stride: u32,
        count: usize,
        most: usize,
        listed: Listed,
    ) -> Result<Selected>;

    /// Sorts stably by a range of `bits` in each word of the key. It never writes to the input, and
    /// lets go of it after the first pass.
    ///
    /// # Safety
    /// Each column of `records` has its `count`, and there is a column of keys for each range.
    unsafe fn sort(&self, records: Records, bits: &[Range<u32>]) -> Result<Sorted>;

    /// Sorts stably by a key of one word, into a list for each value below the records' `limit`.
    ///
    /// # Safety
    /// Each column of `records` has its `count`.
    unsafe fn sort_by_whole_key(&self, records: Records) -> Result<Lists>;

    /// Finishes a sort that has left out the lowest digit, with a block for each bucket of keys that
    /// agree above it, and writes the result to `into`.
    ///
    /// # Safety
    /// `starts` says where each of `keys / digits + 1` buckets begins in `sorted`, and where the last
    /// ends. `into` has the same payloads, and `keys + 1` splits.
    unsafe fn sort_buckets(
        &self,
        sorted: &Sorted,
        starts: &Array<i64>,
        keys: usize,
        into: &Lists,
    ) -> Result<()>;
}

/// The result of a scan.
pub struct Scanned {
    /// For each array, its `count` starts and its total.
    pub starts: Array<i64>,
    /// Each array's total.
    pub totals: [Scalar<u64>; 3],
}

impl Scanned {
    /// Room for the result.
    pub fn new(call: &Call, arrays: usize, count: usize) -> Result<Self> {
        assert!(arrays <= 3);
        let totals = [call.scalar()?, call.scalar()?, call.scalar()?];
        Ok(Self { starts: call.array(&[arrays, count + 1])?, totals })
    }
}

/// What a selection lists.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Listed {
    /// The words that it keeps.
    Words,
    /// Their numbers among all.
    Positions,
}

/// The result of a selection.
pub struct Selected {
    /// What is listed.
    pub values: Array<u32>,
    /// How many there are.
    pub count: Scalar<u64>,
}

/// A column of 32-bit values that travels with the keys.
pub enum Payload {
    /// Each record's position in the input.
    Position,
    /// That position over a divisor. Only the first payload can be this.
    Quotient(u32),
    /// Any values.
    Values(Array<u32>),
}

impl Payload {
    /// The values, unless they are positions.
    pub fn into_array(self) -> Option<Array<u32>> {
        match self {
            Self::Values(values) => Some(values),
            _ => None,
        }
    }
}

/// The input of a sort.
pub struct Records {
    /// How many there are.
    pub count: usize,
    /// One or more columns of `count` words, the least significant first.
    pub keys: Array<u32>,
    /// Records whose first word is this or more are dropped.
    pub limit: u32,
    /// What travels with each key.
    pub first: Payload,
    /// What else does.
    pub second: Option<Payload>,
}

/// The result of a sort. Its columns are as far apart as the input's.
pub struct Sorted {
    /// The records that were not dropped.
    pub count: Scalar<u32>,
    /// Their keys.
    pub keys: Array<u32>,
    /// Their first payloads.
    pub first: Array<u32>,
    /// Their second payloads.
    pub second: Option<Array<u32>>,
}

/// The payloads of each key, in their input order.
pub struct Lists {
    /// The records that were not dropped.
    pub count: Scalar<u32>,
    /// Where each key's payloads begin.
    pub splits: Array<i64>,
    /// The first payloads.
    pub first: Array<u32>,
    /// The second payloads.
    pub second: Option<Array<u32>>,
}
