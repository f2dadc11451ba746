//! The score that each rule gives a point. The least of a cell wins.

use ndarray::ArrayView2;
use pointmill_core::exhaustive::Rule;

use crate::copy::load_column;
use crate::float::Float;
use crate::grid::{BLOCK, Located, Scorer};

/// The column, if any, that `rule` reads and that must be finite too.
pub fn scored_column(rule: Rule) -> Option<usize> {
    match rule {
        Rule::Lowest(column) | Rule::Highest(column) => Some(column),
        Rule::Center | Rule::Corner | Rule::First | Rule::Random(_) => None,
    }
}

impl Scorer for Rule {
    type Member = u64;

    #[inline(always)]
    fn target(&self) -> Option<f64> {
        match self {
            Rule::Center => Some(0.5),
            Rule::Corner => Some(0.0),
            Rule::First | Rule::Lowest(_) | Rule::Highest(_) | Rule::Random(_) => None,
        }
    }

    #[inline(always)]
    fn score<T: Float, K>(
        &self,
        points: ArrayView2<'_, T>,
        columns: &[[T; BLOCK]],
        distances: &[T; BLOCK],
        block: &mut Located<K>,
    ) {
        let scores = &mut block.scores;
        match *self {
            // Floats that are not negative are ordered as their bits are.
            Rule::Center | Rule::Corner => {
                (0..BLOCK).for_each(|n| scores[n] = distances[n].narrow().to_bits());
            }
            Rule::Lowest(column) | Rule::Highest(column) => {
                let sign = if *self == Rule::Lowest(column) { 1.0 } else { -1.0 };
                let mut values = [T::zero(); BLOCK];
                load_column(points, block.points.clone(), column, &mut values);
                (0..BLOCK).for_each(|n| scores[n] = ordered(values[n].narrow() * sign));
                block.require_finite(&values);
            }
            Rule::Random(seed) => {
                let mut hashes = [seed; BLOCK];
                for values in columns {
                    (0..BLOCK).for_each(|n| hashes[n] = mix(hashes[n] ^ values[n].widened_bits()));
                }
                (0..BLOCK).for_each(|n| scores[n] = (hashes[n] >> 40) as u32);
            }
            Rule::First => {}
        }
    }
}

/// An integer that is ordered as `score` is, with -0 equal to 0.
#[inline(always)]
fn ordered(score: f32) -> u32 {
    let bits = (score + 0.0).to_bits();
    bits ^ ((bits as i32 >> 31) as u32 | 1 << 31)
}

/// One step of [`pointmill_core::Rule::Random`].
#[inline(always)]
fn mix(state: u64) -> u64 {
    let z = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let z = (z ^ z >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ z >> 31
}
