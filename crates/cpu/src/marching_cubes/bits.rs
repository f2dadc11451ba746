//! One bit for each sample, in memory order and with no padding between rows.
//!
//! A neighbour is then a fixed number of bits away, whatever the volume's shape.

use std::ops::{BitAnd, BitOr, BitXor, Not};

use crate::simd::{mask_of, set_bits};
use crate::tuning::Tuning;

pub const WORD: usize = 64;

/// The words that are worked on at once.
pub const LANES: usize = 8;

/// The samples of one [`Bits`].
pub const GROUP: usize = WORD * LANES;

/// Most samples cost a fraction of what a point does, so a task takes more of them.
pub fn groups_per_task(tuning: &Tuning, groups: usize) -> usize {
    tuning.chunk_rows(groups, GROUP / 4)
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct Bits(pub [u64; LANES]);

impl Bits {
    pub const NONE: Self = Self([0; LANES]);

    #[inline(always)]
    pub fn any(self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) != 0
    }

    /// The lanes that have a bit set.
    #[inline(always)]
    pub fn occupied_lanes(self) -> impl Iterator<Item = usize> {
        let mut lanes = 0;
        for (lane, word) in self.0.into_iter().enumerate() {
            lanes |= u64::from(word != 0) << lane;
        }
        set_bits(lanes)
    }

    #[inline(always)]
    pub fn count(self) -> u64 {
        self.0.iter().map(|word| u64::from(word.count_ones())).sum()
    }

    #[inline(always)]
    pub fn clear(&mut self, bits: std::ops::Range<usize>) {
        for word in bits.start / WORD..bits.end.div_ceil(WORD) {
            let from = |bit: usize| u64::MAX.unbounded_shl(bit.saturating_sub(word * WORD) as u32);
            self.0[word] &= !from(bits.start) | from(bits.end);
        }
    }
}

macro_rules! lanewise {
    ($($trait:ident $method:ident),*) => {$(
        impl $trait for Bits {
            type Output = Self;

            #[inline(always)]
            fn $method(mut self, other: Self) -> Self {
                for lane in 0..LANES {
                    self.0[lane] = self.0[lane].$method(other.0[lane]);
                }
                self
            }
        }
    )*};
}

lanewise!(BitAnd bitand, BitOr bitor, BitXor bitxor);

impl Not for Bits {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        self ^ Self([u64::MAX; LANES])
    }
}

/// A bit for every sample. Bits before the first and after the last read as 0.
#[derive(Clone, Copy)]
pub struct Plane<'a>(&'a [u64]);

impl<'a> Plane<'a> {
    pub fn new(groups: &'a [Bits]) -> Self {
        Self(bytemuck::cast_slice(groups))
    }

    #[inline(always)]
    fn bit(self, sample: usize) -> bool {
        self.0[sample / WORD] >> (sample % WORD) & 1 == 1
    }

    /// The bits of `sample` and the next.
    #[inline(always)]
    pub fn pair(self, sample: usize) -> u8 {
        match sample % WORD {
            bit @ ..63 => (self.0[sample / WORD] >> bit) as u8 & 3,
            _ => u8::from(self.bit(sample)) | u8::from(self.bit(sample + 1)) << 1,
        }
    }

    /// The bits of the samples that lie `ahead` of those of `group`.
    #[inline(always)]
    pub fn ahead(self, group: usize, ahead: usize) -> Bits {
        self.starting_at((group * GROUP + ahead) as isize)
    }

    /// The bits of the samples that lie `behind` those of `group`.
    #[inline(always)]
    pub fn behind(self, group: usize, behind: usize) -> Bits {
        self.starting_at((group * GROUP) as isize - behind as isize)
    }

    #[inline(always)]
    fn starting_at(self, bit: isize) -> Bits {
        let (first, shift) = ((bit >> WORD.ilog2()) as usize, bit as u32 % u64::BITS);
        let at_an_end;
        let words = match self.0.get(first..).and_then(<[u64]>::first_chunk::<{ LANES + 1 }>) {
            Some(words) => words,
            None => {
                at_an_end = self.words_or_zeros(first);
                &at_an_end
            }
        };
        let mut bits = Bits::NONE;
        for lane in 0..LANES {
            bits.0[lane] = words[lane] >> shift | words[lane + 1] << 1 << (u64::BITS - 1 - shift);
        }
        bits
    }

    #[cold]
    fn words_or_zeros(self, first: usize) -> [u64; LANES + 1] {
        std::array::from_fn(|lane| self.0.get(first.wrapping_add(lane)).copied().unwrap_or(0))
    }
}

/// Bit `n` tells whether `values[n]` passes `test`.
#[inline(always)]
pub fn pack(values: &[f32; GROUP], test: impl Fn(f32) -> bool) -> Bits {
    let mut bits = Bits::NONE;
    for (word, values) in bits.0.iter_mut().zip(values.as_chunks::<WORD>().0) {
        let mut bytes = [0; WORD];
        for (byte, &value) in bytes.iter_mut().zip(values) {
            *byte = if test(value) { u8::MAX } else { 0 };
        }
        for (quarter, &bytes) in bytes.as_chunks().0.iter().enumerate() {
            *word |= u64::from(mask_of(bytes)) << (16 * quarter);
        }
    }
    bits
}
