//! Elements of any type, as their bits.

use half::{bf16, f16};
use num_traits::PrimInt;
use pointmill_core::{DType, Element};

/// An unsigned integer of an element's size.
pub trait Bits: Element + PrimInt + Into<u64> {
    fn cut(bits: u64) -> Self;
}

macro_rules! bits {
    ($($type:ident),*) => {$(
        impl Bits for $type {
            #[inline(always)]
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

    #[inline(always)]
    fn is_nan<B: Bits>(self, bits: B) -> bool {
        bits & !B::cut(self.sign) > B::cut(self.infinity)
    }

    /// Any NaN becomes the canonical one.
    #[inline(always)]
    pub fn canonical<B: Bits>(self, bits: B) -> B {
        if self.is_nan(bits) { B::cut(self.infinity | self.infinity >> 1) } else { bits }
    }

    /// Turns the order round. NaN stays NaN.
    #[inline(always)]
    pub fn opposite<B: Bits>(self, bits: B) -> B {
        bits ^ B::cut(if self.is_float() { self.sign } else { self.all })
    }

    /// Bits that order as the numbers do, with -0 below 0 and all NaNs as one greatest value.
    #[inline(always)]
    pub fn key<B: Bits>(self, bits: B) -> B {
        let key = bits ^ self.flips(!(bits & B::cut(self.sign)).is_zero());
        if self.is_nan(bits) { B::max_value() } else { key }
    }

    #[inline(always)]
    pub fn of_key<B: Bits>(self, key: B) -> B {
        self.canonical(key ^ self.flips((key & B::cut(self.sign)).is_zero()))
    }

    /// The bits in which a number and its key differ.
    #[inline(always)]
    fn flips<B: Bits>(self, is_negative: bool) -> B {
        let of_negative = B::cut(if self.is_float() { self.all } else { self.sign });
        if is_negative { of_negative } else { B::cut(self.sign) }
    }

    /// A float's value. The size decides where it can, so that loops over it vectorise.
    #[inline(always)]
    pub fn widened<B: Bits>(self, bits: B) -> f64 {
        let bits: u64 = bits.into();
        match (size_of::<B>(), self.dtype) {
            (4, _) => f32::from_bits(bits as u32).into(),
            (8, _) => f64::from_bits(bits),
            (_, DType::F16) => f16::from_bits(bits as u16).into(),
            _ => bf16::from_bits(bits as u16).into(),
        }
    }

    /// The value of a float, or of an integer of up to 32 bits.
    #[inline]
    pub fn value<B: Bits>(self, bits: B) -> f64 {
        if self.is_float() {
            self.widened(bits)
        } else {
            (bits.into() ^ self.sign) as f64 - self.sign as f64
        }
    }

    /// The nearest float of this type.
    #[inline(always)]
    pub fn narrowed<B: Bits>(self, value: f64) -> B {
        self.canonical(B::cut(match (size_of::<B>(), self.dtype) {
            (4, _) => (value as f32).to_bits().into(),
            (8, _) => value.to_bits(),
            (_, DType::F16) => f16::from_f32(rounded_to_odd(value)).to_bits().into(),
            _ => bf16::from_f32(rounded_to_odd(value)).to_bits().into(),
        }))
    }
}

/// An inexact result is odd, so rounding it again gives what rounding `value` once would.
fn rounded_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    let toward_zero = nearest.to_bits() - u32::from(f64::from(nearest).abs() > value.abs());
    f32::from_bits(toward_zero | u32::from(f64::from(nearest) != value))
}
