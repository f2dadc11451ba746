//! Making an input larger or smaller.

/// About `factor` times `count`, and at least 1.
pub fn times(count: usize, factor: f64) -> usize {
    ((count as f64 * factor).round() as usize).max(1)
}
