//! The point of each cell with the least or the greatest value of an attribute.
//!
//! The engine compares f32, in which the times and the identifiers of neighbouring points are equal.

use ndarray::ArrayViewMut2;
use pointmill_io::{Cloud, Piece, Values};
use rayon::prelude::*;

use crate::calls::Calls;
use crate::error::Result;
use crate::matrix::Float;
use crate::survivors::Marks;

const SIGN: u64 = 1 << 63;

/// `rows` are the coordinates of `pieces`.
pub fn winners<T: Float>(
    calls: &mut Calls,
    mut rows: ArrayViewMut2<T>,
    pieces: &[Piece],
    attribute: &str,
    is_highest: bool,
) -> Result<Marks> {
    let keys: Vec<_> =
        pieces.par_iter().flat_map_iter(|piece| ordered_keys(&piece.cloud, attribute)).collect();
    // The engine then leaves these points out, and counts them.
    for (x, _) in rows.column_mut(0).into_iter().zip(&keys).filter(|(_, key)| key.is_none()) {
        *x = T::round_from(f64::NAN);
    }
    let (groups, kept) = (calls.groups(rows.view())?, Marks::new(keys.len()));
    let score = |&&row: &&usize| keys[row].map(|key| if is_highest { !key } else { key });
    groups.cells.par_iter().for_each(|cell| {
        let best = groups.members[cell.clone()].iter().min_by_key(score);
        kept.set(*best.expect("an occupied cell has a point"));
    });
    Ok(kept)
}

/// Integers in the order of the values. A value that is missing or not finite has none.
fn ordered_keys(cloud: &Cloud, attribute: &str) -> Vec<Option<u64>> {
    let no_data = cloud.no_data(attribute);
    let of_whole = |whole: i128, key: u64| (Some(whole) != no_data).then_some(key);
    let of_real = |real: f64| {
        // Adding 0 makes -0 equal to 0.
        let bits = (real + 0.0).to_bits();
        real.is_finite().then_some(if bits & SIGN == 0 { bits | SIGN } else { !bits })
    };
    match cloud.attribute(attribute).as_deref() {
        Some(Values::U64(all)) => all.iter().map(|&one| of_whole(one.into(), one)).collect(),
        Some(Values::I64(all)) => {
            all.iter().map(|&one| of_whole(one.into(), one as u64 ^ SIGN)).collect()
        }
        _ => match cloud.numbers(attribute) {
            Some(all) => all.into_iter().map(of_real).collect(),
            None => vec![None; cloud.len()],
        },
    }
}
