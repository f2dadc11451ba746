//! The usual row, read in one pass: unquoted numbers, delimiters and a line end.

use super::dialect::Dialect;
use crate::Decimal;

const POWERS: [i64; 9] = [1, 10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];

/// Fills `numbers`, `width` to a row, from the plain rows that `text` begins with.
/// Gives their number and their length.
#[inline(never)]
pub(super) fn rows(
    text: &[u8],
    dialect: Dialect,
    decimal: Decimal,
    width: usize,
    numbers: &mut [f64],
) -> (usize, usize) {
    let mark = if decimal == Decimal::Point { b'.' } else { b',' };
    let (mut rest, mut rows, mut len) = (text, 0, 0);
    for row in numbers.chunks_exact_mut(width) {
        for (index, number) in row.iter_mut().enumerate() {
            let end = if index + 1 == width { dialect.newline } else { dialect.delimiter };
            let Some((value, field_len)) =
                short_field(rest, mark, end).or_else(|| any_field(rest, dialect, mark, end))
            else {
                return (rows, len);
            };
            *number = value;
            rest = &rest[field_len..];
        }
        (rows, len) = (rows + 1, text.len() - rest.len());
    }
    (rows, len)
}

/// The number before `end`, and the length up to and with `end`.
#[inline(never)]
fn any_field(text: &[u8], dialect: Dialect, mark: u8, end: u8) -> Option<(f64, usize)> {
    let after_padding = |start: usize| {
        start + text[start..].iter().take_while(|&&byte| dialect.is_padding(byte)).count()
    };
    let start = after_padding(0);
    let (value, len) = match mark {
        b'.' => fast_float2::parse_partial(&text[start..]).ok()?,
        _ => short_number(text[start..].first_chunk()?, mark)?,
    };
    let stop =
        if *text.get(start + len)? == end { start + len } else { after_padding(start + len) };
    (*text.get(stop)? == end).then_some((value, stop + 1))
}

/// As [`any_field`], for a short number without padding.
#[inline(always)]
fn short_field(text: &[u8], mark: u8, end: u8) -> Option<(f64, usize)> {
    let text = text.first_chunk()?;
    let (value, len) = short_number(text, mark)?;
    if text[len] == end {
        return Some((value, len + 1));
    }
    (text[len] == b'\r' && text[len + 1] == end && end == b'\n').then_some((value, len + 2))
}

/// Up to 7 digits, and up to 8 more after the mark, with their length. Most coordinates are this short.
///
/// The digits and the power of ten are both exact in f64, so one division rounds correctly.
#[inline(always)]
fn short_number(text: &[u8; 24], mark: u8) -> Option<(f64, usize)> {
    let sign_len = usize::from(text[0] == b'-');
    let (mut whole, mut len) = (0, sign_len);
    while len < sign_len + 7 && text[len].is_ascii_digit() {
        whole = whole * 10 + i64::from(text[len] - b'0');
        len += 1;
    }
    if len == sign_len {
        return None;
    }
    let (fraction, decimals) = if text[len] == mark { digits(&text[len + 1..]) } else { (0, 0) };
    let magnitude = (whole * POWERS[decimals] + fraction as i64) as f64 / POWERS[decimals] as f64;
    let value = f64::from_bits(magnitude.to_bits() | (sign_len as u64) << 63);
    Some((value, len + decimals + usize::from(decimals > 0)))
}

/// The value and the number of the digits, at most 8, that `text` begins with.
#[inline]
fn digits(text: &[u8]) -> (u64, usize) {
    const EACH: u64 = u64::from_le_bytes([1; 8]);
    let word = text.first_chunk().map_or(u64::MAX, |&bytes| u64::from_le_bytes(bytes))
        ^ (EACH * u64::from(b'0'));
    let above_nine = (word.wrapping_add(EACH * (0x80 - 10)) | word) & (EACH * 0x80);
    let len = above_nine.trailing_zeros() / 8;
    // With the last digit in the top byte, join neighbours into pairs, then fours, then all eight.
    let ones = word.unbounded_shl(64 - 8 * len);
    let pairs = ones.wrapping_mul(10).wrapping_add(ones >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(100).wrapping_add(pairs >> 16) & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000).wrapping_add(fours >> 32) & 0xffff_ffff, len as usize)
}
