//! What is sorted: an integer key, and a value that moves with it.

use bytemuck::{Pod, Zeroable};

pub trait Key: Pod + Send + Sync + Into<u64> {
    /// The low bits of `key`.
    fn of(key: u64) -> Self;

    /// `self + count * step`, wrapping.
    fn advanced(self, count: u32, step: Self) -> Self;
}

macro_rules! key {
    ($($integer:ident),*) => {$(
        impl Key for $integer {
            #[inline(always)]
            fn of(key: u64) -> Self {
                key as Self
            }

            #[inline(always)]
            fn advanced(self, count: u32, step: Self) -> Self {
                self.wrapping_add(step.wrapping_mul(count as Self))
            }
        }
    )*};
}

key!(u32, u64);

pub trait Value: Pod + Send + Sync {}
impl<V: Pod + Send + Sync> Value for V {}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Record<K, V> {
    key: K,
    value: V,
}

impl<K: Key, V: Value> Record<K, V> {
    #[inline(always)]
    pub fn new(key: u64, value: V) -> Self {
        Self { key: K::of(key), value }
    }

    #[inline(always)]
    pub fn key(self) -> u64 {
        { self.key }.into()
    }

    #[inline(always)]
    pub fn value(self) -> V {
        self.value
    }
}

/// The bits that the numbers below `count` need.
pub fn bits_below(count: u64) -> u32 {
    u64::BITS - count.saturating_sub(1).leading_zeros()
}
