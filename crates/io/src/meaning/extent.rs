//! What all the values of a column have in common, gathered a batch at a time.

use crate::values::{Number, Scalar, Values, on_numbers};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Extent {
    /// Of the values that are not missing; the wrong way round while there is none.
    pub min: f64,
    pub max: f64,
    pub missing: u64,
    pub is_whole: bool,
    fits_f32: bool,
    fits_f64: bool,
    /// `max` is rounded, so it cannot tell these near 2^63 and 2^64.
    fits_i64: bool,
    fits_u64: bool,
}

impl Default for Extent {
    fn default() -> Self {
        Self {
            min: f64::INFINITY,
            max: f64::NEG_INFINITY,
            missing: 0,
            is_whole: true,
            fits_f32: true,
            fits_f64: true,
            fits_i64: true,
            fits_u64: true,
        }
    }
}

impl Extent {
    /// Text has no extent.
    pub fn of(values: &Values, no_data: Option<i128>) -> Self {
        on_numbers!(values, numbers => Self::of_numbers(numbers, no_data), _ => Self::default())
    }

    fn of_numbers<T: Number>(numbers: &[T], no_data: Option<i128>) -> Self {
        const LAST_EXACT_INTEGER: f64 = (1_u64 << 53) as f64;
        let mut extent = Self::default();
        for &number in numbers {
            let wide = number.widen();
            if wide.is_nan() || (no_data.is_some() && number.whole() == no_data) {
                extent.missing += 1;
                continue;
            }
            extent.min = if wide < extent.min { wide } else { extent.min };
            extent.max = if wide > extent.max { wide } else { extent.max };
            extent.fits_f32 &= f64::from(wide as f32) == wide;
            if wide.abs() < LAST_EXACT_INTEGER {
                extent.is_whole &= wide as i64 as f64 == wide;
            } else {
                let whole = number.whole();
                extent.is_whole &= whole.is_some();
                extent.fits_f64 &= whole.is_none_or(|whole| wide as i128 == whole);
                extent.fits_i64 &= whole.is_some_and(|whole| i64::try_from(whole).is_ok());
                extent.fits_u64 &= whole.is_some_and(|whole| u64::try_from(whole).is_ok());
            }
        }
        extent
    }

    pub fn with(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            missing: self.missing + other.missing,
            is_whole: self.is_whole && other.is_whole,
            fits_f32: self.fits_f32 && other.fits_f32,
            fits_f64: self.fits_f64 && other.fits_f64,
            fits_i64: self.fits_i64 && other.fits_i64,
            fits_u64: self.fits_u64 && other.fits_u64,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.min > self.max
    }

    /// Whether every value is a whole number within these limits.
    pub fn is_within(&self, [least, greatest]: [f64; 2]) -> bool {
        self.is_whole && least <= self.min && self.max <= greatest
    }

    /// Whether the type holds every value that is not missing.
    pub fn fits(&self, scalar: Scalar) -> bool {
        match scalar {
            Scalar::F32 => self.fits_f32 && self.fits_f64,
            Scalar::F64 => self.fits_f64,
            Scalar::I64 => self.is_whole && self.fits_i64,
            Scalar::U64 => self.is_whole && self.fits_u64 && self.min >= 0.0,
            _ => self.is_within(scalar.limits()),
        }
    }
}
