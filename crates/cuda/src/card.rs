//! What plans know of a card.

/// The sizes that CUDA's own kernels are fitted to.
#[derive(Clone, Copy, Debug)]
pub struct Card {
    pub multiprocessors: usize,
    /// The most shared memory that one block can have.
    pub shared_bytes: usize,
    /// Whether it can start all the blocks of a launch at once.
    pub runs_together: bool,
}

#[cfg(test)]
impl Card {
    pub const H100: Self =
        Self { multiprocessors: 132, shared_bytes: 227 << 10, runs_together: true };
    pub const T4: Self = Self { multiprocessors: 40, shared_bytes: 64 << 10, runs_together: true };
}
