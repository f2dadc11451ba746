//! The choices that jobs hand to backends.
//!
//! The public enums may gain variants, so other crates must match them with a wildcard. These twins
//! need none: a new variant does not compile until every backend handles it.
#![allow(missing_docs, reason = "each variant is documented on its public twin")]

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    Center,
    Corner,
    First,
    Lowest(usize),
    Highest(usize),
    Random(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    Mean,
    Sum,
    Min,
    Max,
    First,
    Mode,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blend {
    Alpha,
    Normalized,
    Nearest,
    Over,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Footprint {
    Disc,
    Pixel,
}

/// The [`DType`](crate::DType)s that a volume's samples can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SampleType {
    F32,
    U8,
    I8,
    U16,
    I16,
    F16,
    BF16,
}
