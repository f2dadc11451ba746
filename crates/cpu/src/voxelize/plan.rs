//! Choosing how to find padded voxels. Lists always come from a sort.

use crate::tuning::Tuning;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grouping {
    Hash,
    Sort,
}

#[derive(Clone, Copy)]
pub struct Sizes {
    /// The points of the largest cloud.
    pub largest_cloud: usize,
    /// The bits that tell the cells of one cloud apart.
    pub key_bits: u32,
    pub first_seen: bool,
}

/// Hashing gives first-seen order with less work than sorting, but a cloud gets only one thread.
/// Its table keeps one 32-bit key to mean no cell.
pub fn plan(Sizes { largest_cloud, key_bits, first_seen }: Sizes, tuning: &Tuning) -> Grouping {
    let can_hash = first_seen && key_bits < u32::BITS;
    if can_hash && largest_cloud <= tuning.most_hashed { Grouping::Hash } else { Grouping::Sort }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_clouds_in_first_seen_order_are_hashed() {
        let sweep = Sizes { largest_cloud: 1 << 18, key_bits: 31, first_seen: true };
        let large = Sizes { largest_cloud: 300_000, ..sweep };
        let others = [large, Sizes { key_bits: 32, ..sweep }, Sizes { first_seen: false, ..sweep }];
        assert_eq!(plan(sweep, &Tuning::DEFAULT), Grouping::Hash);
        assert_eq!(others.map(|sizes| plan(sizes, &Tuning::DEFAULT)), [Grouping::Sort; 3]);
        let forced = Tuning { most_hashed: usize::MAX, ..Tuning::DEFAULT };
        assert_eq!(plan(large, &forced), Grouping::Hash);
    }
}
