//! Where a volume's samples lie, and what each holds.

/// The samples along each side of a block.
#[doc(hidden)]
pub const BLOCK_SIDE: usize = 8;

/// The samples of a block.
#[doc(hidden)]
pub const BLOCK_SAMPLES: usize = BLOCK_SIDE.pow(3);

/// The furthest that a sample of a TSDF may be from its origin along an axis, in spacings.
pub const MAX_SAMPLE_INDEX: usize = 1 << 23;

/// A volume's checked options.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Lattice {
    pub spacing: f32,
    pub truncation: f32,
    pub origin: [f32; 3],
    /// Infinity if there is none.
    pub max_weight: f32,
    pub color: bool,
}

impl Lattice {
    /// The numbers that one block has in each of the volume's arrays: the values and their weights,
    /// and then perhaps the colours and theirs.
    pub fn widths(&self) -> &'static [usize] {
        const ALL: [usize; 4] = [BLOCK_SAMPLES, BLOCK_SAMPLES, 3 * BLOCK_SAMPLES, BLOCK_SAMPLES];
        if self.color { &ALL } else { &ALL[..2] }
    }
}
