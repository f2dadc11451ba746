//! Run-time choice of the instruction set.

/// Runs `work` with the widest vectors that this processor has.
///
/// Only what is inlined into it gains, so mark the closure and its callees `#[inline(always)]`.
#[multiversion::multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
pub fn vectorized<R, F: FnOnce() -> R>(work: F) -> R {
    work()
}

/// The positions of the set bits, ascending.
#[inline(always)]
pub fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(position)
    })
}
