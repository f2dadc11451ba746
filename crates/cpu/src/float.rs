//! What generic code needs of f32 and f64.

use pointmill_core::Real;

use crate::simd;

pub trait Float: Real + num_traits::Float {
    /// Rounds to nearest.
    fn of(value: f64) -> Self;

    /// Rounds to nearest.
    fn of_index(index: i32) -> Self;

    /// Rounds to nearest.
    fn narrow(self) -> f32;

    fn widened_bits(self) -> u64;

    /// The number whose bits are the low ones of `bits`.
    fn of_bits(bits: u64) -> Self;

    /// Bit `n` is set where `values[n] <= limit`. There are up to 32, in fours.
    fn at_most<const N: usize>(values: &[Self; N], limit: Self) -> u32;

    /// Any NaN becomes the canonical one.
    fn canonical(self) -> Self;

    /// The next number towards negative infinity.
    fn below(self) -> Self;

    /// Rounds toward zero. It vectorises, as `as` does not.
    ///
    /// # Safety
    /// The value must be at least -2³¹ and less than 2³¹.
    unsafe fn to_i32_unchecked(self) -> i32;

    /// Whether this whole number fits an i32, and if so, its value.
    #[inline(always)]
    fn whole_to_i32(self) -> (bool, i32) {
        Wholes::between(i32::MIN, i32::MAX).find(self)
    }
}

macro_rules! float {
    ($type:ident, $nan:literal, $at_most:ident) => {
        impl Float for $type {
            #[inline(always)]
            fn of(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn of_index(index: i32) -> Self {
                index as Self
            }

            #[inline(always)]
            fn narrow(self) -> f32 {
                self as f32
            }

            #[inline(always)]
            fn widened_bits(self) -> u64 {
                self.to_bits().into()
            }

            #[inline(always)]
            fn of_bits(bits: u64) -> Self {
                Self::from_bits(bits as _)
            }

            #[inline(always)]
            fn at_most<const N: usize>(values: &[Self; N], limit: Self) -> u32 {
                simd::$at_most(values, limit)
            }

            #[inline(always)]
            fn canonical(self) -> Self {
                // The test is on the bits, because the compiler may exchange one NaN for another.
                let bits = self.to_bits();
                Self::from_bits(if bits << 1 > Self::INFINITY.to_bits() << 1 { $nan } else { bits })
            }

            #[inline(always)]
            fn below(self) -> Self {
                self.next_down()
            }

            #[inline(always)]
            unsafe fn to_i32_unchecked(self) -> i32 {
                // SAFETY: the caller vouches for the range.
                unsafe { self.to_int_unchecked() }
            }
        }
    };
}

float!(f32, 0x7fc0_0000, f32_at_most);
float!(f64, 0x7ff8_0000_0000_0000, f64_at_most);

/// A range of i32 values, in the form in which whole floats are tested against it.
#[derive(Clone, Copy)]
pub struct Wholes<T> {
    least: T,
    greatest: T,
}

impl<T: Float> Wholes<T> {
    #[inline(always)]
    pub fn between(least: i32, greatest: i32) -> Self {
        let at_most = |bound: f64| match T::of(bound) {
            rounded if rounded.into() > bound => rounded.below(),
            rounded => rounded,
        };
        Self { least: -at_most(-f64::from(least)), greatest: at_most(greatest.into()) }
    }

    /// Whether `whole` is in the range, and if so, its value.
    #[inline(always)]
    pub fn find(self, whole: T) -> (bool, i32) {
        let is_in = (whole >= self.least) & (whole <= self.greatest);
        // SAFETY: both bounds were rounded inward from an i32, and NaN failed both tests.
        (is_in, unsafe { if is_in { whole } else { T::zero() }.to_i32_unchecked() })
    }
}

/// One row of a 3 × 4 affine, in the order that every backend uses.
#[inline(always)]
pub fn transform<T: Float>(row: [T; 4], [x, y, z]: [T; 3]) -> T {
    ((row[0] * x + row[1] * y) + row[2] * z) + row[3]
}

/// `vector` over its largest magnitude and then over its length, and whether that is finite.
#[inline(always)]
pub fn unit<T: Float>([x, y, z]: [T; 3]) -> (bool, [T; 3]) {
    let largest = x.abs().max(y.abs()).max(z.abs());
    let (x, y, z) = (x / largest, y / largest, z / largest);
    let length = ((x * x + y * y) + z * z).sqrt();
    let (x, y, z) = (x / length, y / length, z / length);
    (x.is_finite() & y.is_finite() & z.is_finite(), [x, y, z])
}
