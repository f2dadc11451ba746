//! Comparisons that give bit masks, one value at a time, for every other processor.

#[inline(always)]
pub fn prefetch_line<const FIRST_LEVEL: bool>(_line: *const u8) {}

#[inline(always)]
fn mask_where<T: Copy>(values: &[T], holds: impl Fn(T) -> bool) -> u32 {
    values.iter().enumerate().fold(0, |mask, (n, &value)| mask | u32::from(holds(value)) << n)
}

#[inline(always)]
pub fn mask_of(bytes: [u8; 16]) -> u16 {
    mask_where(&bytes, |byte| byte != 0) as u16
}

#[inline(always)]
pub fn mask_below(values: [f32; 8], limit: f32) -> u8 {
    mask_where(&values, |value| value < limit) as u8
}

#[inline(always)]
pub fn f32_at_most<const N: usize>(values: &[f32; N], limit: f32) -> u32 {
    mask_where(values, |value| value <= limit)
}

#[inline(always)]
pub fn f64_at_most<const N: usize>(values: &[f64; N], limit: f64) -> u32 {
    mask_where(values, |value| value <= limit)
}
