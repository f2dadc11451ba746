//! The two loops of a counting sort.
//!
//! Both load a batch before they store any of it. Where the processor may not let a load pass a
//! store whose address is still unknown, as on many virtual machines, that is twice as fast.

const BATCH: usize = 8;

/// Adds each record to the count of its digit.
#[inline(always)]
pub fn count<R>(records: &[R], counts: &mut [u32], digit: impl Fn(&R) -> usize) {
    let (batches, rest) = records.as_chunks::<BATCH>();
    for batch in batches {
        for digit in digits(batch, &digit) {
            counts[digit] += 1;
        }
    }
    rest.iter().for_each(|record| counts[digit(record)] += 1);
}

/// Gives each record to `place` with the cursor of its digit, and advances that cursor.
#[inline(always)]
pub fn scatter<R>(
    records: &[R],
    cursors: &mut [u32],
    digit: impl Fn(&R) -> usize,
    mut place: impl FnMut(usize, &R),
) {
    let mut advance = |digit: usize| {
        let position = cursors[digit];
        cursors[digit] = position + 1;
        position as usize
    };
    let (batches, rest) = records.as_chunks::<BATCH>();
    for batch in batches {
        let mut positions = digits(batch, &digit);
        for slot in &mut positions {
            *slot = advance(*slot);
        }
        for n in 0..BATCH {
            place(positions[n], &batch[n]);
        }
    }
    rest.iter().for_each(|record| place(advance(digit(record)), record));
}

#[inline(always)]
fn digits<R>(batch: &[R; BATCH], digit: impl Fn(&R) -> usize) -> [usize; BATCH] {
    let mut digits = [0; BATCH];
    for n in 0..BATCH {
        digits[n] = digit(&batch[n]);
    }
    digits
}
