//! The closest neighbours of a query, for a large k or in f64.
//!
//! Queries come in the order of their tree, so the last one's reach predicts the next one's. All that
//! lies within that guess is gathered and then sorted once, which costs less than keeping a list in order.

use super::best::Best;
use super::tree::{NONE, Neighbor, greater};
use crate::float::Float;
use crate::simd::vectorized;

/// Up to this many are ranked by comparing every pair, which has no branch to mispredict.
const MOST_COMPARED: usize = 256;
/// A key is a coarse distance above a slot of this many bits, so no two keys are equal.
const SLOT_BITS: u32 = 12;
const LANES: usize = 16;

pub struct Gathered<T> {
    distances: Vec<T>,
    indices: Vec<u32>,
    count: usize,
    /// The count at which all but the closest k are dropped.
    full: usize,
    keys: Vec<i32>,
    sorted: Vec<Neighbor<T>>,
    k: usize,
    /// A guess is the last squared reach times this, which is less for the steadier reach of a large k.
    margin: T,
    limit: Neighbor<T>,
    beyond: Neighbor<T>,
    /// A second guess that falls short is followed by none.
    has_widened: bool,
}

impl<T: Float> Gathered<T> {
    fn guess(&mut self, distance2: T) {
        let is_tighter = distance2 < self.beyond.distance2;
        self.limit = if is_tighter { Neighbor { distance2, index: NONE } } else { self.beyond };
        self.count = 0;
        // With no limit, or among identical points, only the first k will narrow the walk.
        self.full = if is_tighter && distance2 > T::zero() { self.distances.len() } else { self.k };
    }

    /// Fills the start of `sorted`.
    #[inline(always)]
    fn sort(&mut self) {
        let (count, padded) = (self.count, self.count.next_multiple_of(LANES));
        let (distances, indices) = (&self.distances[..count], &self.indices[..count]);
        let most = distances.iter().fold(0, |most, each| each.widened_bits().max(most));
        let top = T::of_index(1 << (30 - SLOT_BITS));
        let scale = top / T::of_bits(most);
        let keys = &mut self.keys[..padded];
        for (slot, (key, &distance2)) in keys.iter_mut().zip(distances).enumerate() {
            *key = (distance2 * scale).whole_to_i32().1 << SLOT_BITS | slot as i32;
        }
        keys[count..].fill(i32::MAX);
        let sorted = &mut self.sorted[..count];
        let at = |slot: usize| Neighbor { distance2: distances[slot], index: indices[slot] };
        if count <= MOST_COMPARED {
            for (first, own) in (0..).step_by(LANES).zip(keys.as_chunks::<LANES>().0) {
                let mut ranks = [0i32; LANES];
                for &other in &keys[..count] {
                    for lane in 0..LANES {
                        ranks[lane] += i32::from(other < own[lane]);
                    }
                }
                for (slot, rank) in (first..count).zip(ranks) {
                    sorted[rank as usize] = at(slot);
                }
            }
        } else {
            keys.sort_unstable();
            for (into, &key) in sorted.iter_mut().zip(&*keys) {
                *into = at(key as usize % (1 << SLOT_BITS));
            }
        }
        // Keys are coarse, so ties and near ties may be out of order.
        if !sorted.is_sorted_by(|a, b| a.is_closer(*b)) {
            sorted.sort_by_key(|each| (each.distance2.widened_bits(), each.index));
        }
    }

    #[cold]
    fn cut_back(&mut self) {
        vectorized(
            #[inline(always)]
            || self.sort(),
        );
        for (slot, kept) in self.sorted[..self.k].iter().enumerate() {
            (self.distances[slot], self.indices[slot]) = (kept.distance2, kept.index);
        }
        (self.count, self.limit) = (self.k, self.sorted[self.k - 1]);
        self.full = self.distances.len();
    }
}

impl<T: Float> Best<T> for Gathered<T> {
    fn new(k: usize, beyond: Neighbor<T>) -> Self {
        let room = (2 * k + 64).next_multiple_of(LANES);
        assert!(room < 1 << SLOT_BITS, "a job's k has been checked");
        Self {
            distances: vec![T::zero(); room],
            indices: vec![NONE; room],
            count: 0,
            full: k,
            keys: vec![0; room],
            sorted: vec![beyond; room],
            k,
            margin: T::of(1.0 + 1.5 / (k as f64).sqrt()),
            limit: beyond,
            beyond,
            has_widened: false,
        }
    }

    #[inline(always)]
    fn limit(&self) -> Neighbor<T> {
        self.limit
    }

    #[inline(always)]
    fn offer(&mut self, found: Neighbor<T>) {
        (self.distances[self.count], self.indices[self.count]) = (found.distance2, found.index);
        self.count += usize::from(found.is_closer(self.limit));
        if self.count == self.full {
            self.cut_back();
        }
    }

    #[inline(always)]
    fn widens(&mut self) -> bool {
        if self.count >= self.k || !self.limit.is_closer(self.beyond) {
            return false;
        }
        // On a line, which is the worst case, the squared reach grows as the square of the count.
        let lacking =
            T::of_index(self.k as i32) / greater(T::of_index(self.count as i32), T::of(0.25));
        let wider = self.limit.distance2 * lacking * lacking * self.margin;
        self.guess(if self.has_widened { T::infinity() } else { wider });
        self.has_widened = true;
        true
    }

    #[inline(always)]
    fn drain(&mut self, mut take: impl FnMut(usize, Neighbor<T>)) {
        self.sort();
        if let Some(missing) = self.sorted.get_mut(self.count..self.k) {
            missing.fill(self.beyond);
        }
        self.sorted[..self.k].iter().enumerate().for_each(|(slot, &each)| take(slot, each));
        self.guess(self.sorted[self.k - 1].distance2 * self.margin);
        self.has_widened = false;
    }
}
