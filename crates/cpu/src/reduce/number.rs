//! Elements of any type, as their bits.

use half::{bf16, f16};
use pointmill_core::{DType, Element};

/// An unsigned integer of an element's size.
pub trait Bits: Element + Into<u64> {
    fn cut(bits: u64) -> Self;
}

macro_rules! bits {
    ($($type:ident),*) => {$(
        impl Bits for $type {
            fn cut(bits: u64) -> Self {
                bits as Self
            }
        }
    )*};
}

bits!(u8, u16, u32, u64);

#[derive(Clone, Copy)]
pub struct Number {
    dtype: DType,
    /// 0 if it has none.
    sign: u64,
    all: u64,
    /// For an integer, more than any magnitude.
    infinity: u64,
}

impl Number {
    pub fn of(dtype: DType) -> Self {
        let (top, fraction) = (1 << (8 * dtype.size() - 1), dtype.fraction_bits());
        let infinity = if fraction > 0 { top - (1 << fraction) } else { u64::MAX };
        Self {
            dtype,
            sign: if dtype.is_signed() { top } else { 0 },
            all: top | (top - 1),
            infinity,
        }
    }

    #[inline]
    fn is_float(self) -> bool {
        self.infinity != u64::MAX
    }

    #[inline]
    fn is_nan(self, bits: u64) -> bool {
        bits & !self.sign > self.infinity
    }

    /// Any NaN becomes the canonical one.
    #[inline]
    pub fn canonical(self, bits: u64) -> u64 {
        if self.is_nan(bits) { self.infinity | self.infinity >> 1 } else { bits }
    }

    /// Turns the order round. NaN stays NaN.
    #[inline]
    pub fn opposite(self, bits: u64) -> u64 {
        bits ^ if self.is_float() { self.sign } else { self.all }
    }

    /// Bits that order as the numbers do, with -0 below 0 and all NaNs as one greatest value.
    #[inline]
    pub fn key(self, bits: u64) -> u64 {
        let flipped = if self.is_float() && bits & self.sign != 0 { self.all } else { self.sign };
        if self.is_nan(bits) { self.all } else { bits ^ flipped }
    }

    #[inline]
    pub fn of_key(self, key: u64) -> u64 {
        self.canonical(
            key ^ if self.is_float() && key & self.sign == 0 { self.all } else { self.sign },
        )
    }

    /// A float's value.
    #[inline]
    pub fn widened(self, bits: u64) -> f64 {
        match self.dtype {
            DType::F32 => f32::from_bits(bits as u32).into(),
            DType::F16 => f16::from_bits(bits as u16).into(),
            DType::BF16 => bf16::from_bits(bits as u16).into(),
            _ => f64::from_bits(bits),
        }
    }

    /// The value of a float, or of an integer of up to 32 bits.
    #[inline]
    pub fn value(self, bits: u64) -> f64 {
        if self.is_float() {
            self.widened(bits)
        } else {
            (bits ^ self.sign) as f64 - self.sign as f64
        }
    }

    /// The nearest float of this type.
    #[inline]
    pub fn narrowed(self, value: f64) -> u64 {
        self.canonical(match self.dtype {
            DType::F32 => (value as f32).to_bits().into(),
            DType::F16 => f16::from_f32(rounded_to_odd(value)).to_bits().into(),
            DType::BF16 => bf16::from_f32(rounded_to_odd(value)).to_bits().into(),
            _ => value.to_bits(),
        })
    }
}

/// An inexact result is odd, so rounding it again gives what rounding `value` once would.
fn rounded_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    let toward_zero = nearest.to_bits() - u32::from(f64::from(nearest).abs() > value.abs());
    f32::from_bits(toward_zero | u32::from(f64::from(nearest) != value))
}
