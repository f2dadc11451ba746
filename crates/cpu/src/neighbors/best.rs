//! The closest neighbours that a query has met so far.

use super::tree::{Neighbor, greater, lesser};

pub trait Best<T> {
    /// An empty list that takes only what is closer than `beyond`.
    fn new(k: usize, beyond: Neighbor<T>) -> Self;

    /// Nothing that is not closer than this can get in.
    fn limit(&self) -> Neighbor<T>;

    fn offer(&mut self, found: Neighbor<T>);

    /// After a walk, whether the limit was a guess that fell short. It is then empty, with a wider one.
    fn widens(&mut self) -> bool {
        false
    }

    /// Gives all k in order, with `beyond` for those that are missing, and is then empty again.
    fn drain(&mut self, take: impl FnMut(usize, Neighbor<T>));
}

/// A sorted list of up to `SLOTS`. The bits of an f32 and of an index make an f64 that orders as they
/// do, so an insertion is a few vector minima and maxima.
pub struct Few<const SLOTS: usize> {
    keys: [f64; SLOTS],
    /// Slots that are not needed come first, and are never displaced.
    empty: [f64; SLOTS],
    spare: usize,
}

/// Keeps keys from being subnormal, which a process may have set to count as 0.
const BIAS: u64 = 1 << 52;

#[inline(always)]
fn key_of(found: Neighbor<f32>) -> f64 {
    f64::from_bits((u64::from(found.distance2.to_bits()) << 32 | u64::from(found.index)) + BIAS)
}

#[inline(always)]
fn neighbor_of(key: f64) -> Neighbor<f32> {
    let bits = key.to_bits() - BIAS;
    Neighbor { distance2: f32::from_bits((bits >> 32) as u32), index: bits as u32 }
}

impl<const SLOTS: usize> Best<f32> for Few<SLOTS> {
    fn new(k: usize, beyond: Neighbor<f32>) -> Self {
        let empty = std::array::from_fn(|slot| if slot < SLOTS - k { 0.0 } else { key_of(beyond) });
        Self { keys: empty, empty, spare: SLOTS - k }
    }

    #[inline(always)]
    fn limit(&self) -> Neighbor<f32> {
        neighbor_of(self.keys[SLOTS - 1])
    }

    #[inline(always)]
    fn offer(&mut self, found: Neighbor<f32>) {
        let (key, mut before) = (key_of(found), [0.0; SLOTS]);
        before[1..].copy_from_slice(&self.keys[..SLOTS - 1]);
        for (own, before) in self.keys.iter_mut().zip(before) {
            *own = lesser(*own, greater(before, key));
        }
    }

    #[inline(always)]
    fn drain(&mut self, mut take: impl FnMut(usize, Neighbor<f32>)) {
        let keys = std::mem::replace(&mut self.keys, self.empty);
        keys[self.spare..].iter().enumerate().for_each(|(slot, &key)| take(slot, neighbor_of(key)));
    }
}
