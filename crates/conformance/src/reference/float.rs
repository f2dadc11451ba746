//! What f32 and f64 have in common.

use pointmill::{DType, Real};

use super::reduce::Feature;

/// `f32` or `f64`.
pub trait Float: Real + Feature + num_traits::Float {
    /// Whether this is `f64`.
    const IS_F64: bool = matches!(Self::DTYPE, DType::F64);

    /// The nearest value of this type.
    fn of(value: f64) -> Self;

    /// The bits, widened with zeros.
    fn bits(self) -> u64;

    /// The value whose bits are the low ones of `bits`.
    fn with_bits(bits: u64) -> Self;

    /// The same value as an f64.
    fn wide(self) -> f64 {
        self.into()
    }

    /// Turns any NaN into the canonical one.
    fn canonical(self) -> Self {
        let quiet = if Self::IS_F64 { 0x7ff8_0000_0000_0000 } else { 0x7fc0_0000 };
        if self.is_nan() { Self::with_bits(quiet) } else { self }
    }
}

impl Float for f32 {
    fn of(value: f64) -> Self {
        value as f32
    }

    fn bits(self) -> u64 {
        self.to_bits().into()
    }

    fn with_bits(bits: u64) -> Self {
        Self::from_bits(bits as u32)
    }
}

impl Float for f64 {
    fn of(value: f64) -> Self {
        value
    }

    fn bits(self) -> u64 {
        self.to_bits()
    }

    fn with_bits(bits: u64) -> Self {
        Self::from_bits(bits)
    }
}

/// One row of a 3 × 4 matrix, rounded to `T`, applied to a point.
pub(crate) fn apply<T: Float>(row: [f64; 4], [x, y, z]: [T; 3]) -> T {
    let [m0, m1, m2, m3] = row.map(T::of);
    ((m0 * x + m1 * y) + m2 * z) + m3
}

/// The 3 × 4 matrix that changes nothing.
pub(crate) const IDENTITY: [[f64; 4]; 3] =
    [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]];
