//! The commonest value of each list, by sorting. See `mode.c`.

use pointmill_core::Result;
use pointmill_kernels::abi::{NONE, Reduce};
use pointmill_kernels::cell_index::FlagRuns;
use pointmill_kernels::launch::Untyped;
use pointmill_kernels::mode::{ModeKeys, ModeRuns, ModeWrite};

use crate::array::Array;
use crate::bitmap::Bitmap;
use crate::call::bits_below;
use crate::links::Members;
use crate::primitives::{Payload, Primitives, Records};

/// Fills `rows`, with a call for as many columns as one sort takes.
///
/// # Safety
/// `job` describes the arrays.
pub unsafe fn write<P: Primitives>(
    begin: impl Fn() -> P,
    job: Reduce,
    features: &Array<Untyped>,
    lists: &Members,
    rows: &Array<Untyped>,
) -> Result<()> {
    let (members, splits) = (&lists.indices, &lists.splits);
    let value_bits: &[u32] = match job.number.size {
        1 => &[8],
        2 => &[16],
        4 => &[16, 16],
        _ => &[16, 32, 16],
    };
    let (value_words, mut first_column) = (value_bits.len() as u32, 0);
    while first_column < job.columns {
        let call = &begin();
        let fitting = call.tuning.most_mode_records / lists.count.max(job.lists as usize).max(1);
        let columns = fitting.clamp(1, (job.columns - first_column) as usize);
        let (records, slots) = (columns * lists.count, columns * job.lists as usize);
        let (count, keys) = (records as u32, call.array(&[value_bits.len() + 1, records])?);
        let bits = value_bits.iter().copied().chain([bits_below(slots)]);
        let bits: Vec<_> = bits.map(|bits| 0..bits).collect();
        let (longest, winners) = (&call.filled(&[slots], 0)?, &call.filled(&[slots], 0)?);
        // SAFETY: the caller promises the features, the lists and the rows. Each column of keys has
        // a word for each record, and the last of them holds slots.
        unsafe {
            let kernel = ModeKeys {
                job,
                features,
                members,
                splits,
                first_column,
                count,
                value_words,
                keys: &keys,
            };
            call.launch(call.looping(records), &kernel)?;
            let (first, second) = (Payload::Position, None);
            let sorted =
                call.sort(Records { count: records, keys, limit: NONE, first, second }, &bits)?;
            let (keys, key_words, kept) = (&sorted.keys, value_words + 1, &sorted.count);
            let heads = Bitmap::new(call, records, |blocks, bitmap, tile_counts| {
                let kernel = FlagRuns {
                    keys,
                    key_words,
                    capacity: count,
                    records: kept,
                    bitmap,
                    tile_counts,
                };
                call.launch(blocks, &kernel)
            })?;
            let (starts, runs) = &heads.positions(call)?;
            for winners in [None, Some(&**winners)] {
                let kernel = ModeRuns {
                    keys,
                    count,
                    value_words,
                    starts,
                    runs: *runs as u32,
                    longest,
                    winners,
                };
                call.launch(call.looping(*runs), &kernel)?;
            }
            let (blocks, slots, records) = (call.looping(slots), slots as u32, &sorted.first);
            let kernel =
                ModeWrite { job, features, members, first_column, slots, winners, records, rows };
            call.launch(blocks, &kernel)?;
        }
        first_column += columns as u32;
    }
    Ok(())
}
