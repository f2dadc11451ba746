//! Parsers for the values of flags.

use pointmill::Image;
use pointmill::limits::{MAX_IMAGE_SIDE, MAX_NEIGHBORS};

/// Finite numbers with commas between them.
#[derive(Clone, Debug)]
pub struct List(pub Vec<f64>);

pub fn finite(text: &str) -> Result<f64, String> {
    let number = text.trim().parse().ok().filter(|number: &f64| number.is_finite());
    number.ok_or_else(|| format!("{text:?} is not a finite number"))
}

pub fn positive(text: &str) -> Result<f64, String> {
    Some(finite(text)?)
        .filter(|&number| number > 0.0)
        .ok_or_else(|| format!("{text} is not positive"))
}

pub fn count(text: &str) -> Result<usize, String> {
    let count = text.parse().ok().filter(|&count| count > 0);
    count.ok_or_else(|| "it must be a whole number, at least 1".into())
}

pub fn within<const LEAST: usize, const MOST: usize>(text: &str) -> Result<usize, String> {
    let count = text.parse().ok().filter(|count| (LEAST..=MOST).contains(count));
    count.ok_or_else(|| format!("it must be a whole number from {LEAST} to {MOST}"))
}

pub fn neighbors<const LEAST: usize>(text: &str) -> Result<usize, String> {
    within::<LEAST, MAX_NEIGHBORS>(text)
}

pub fn list(text: &str) -> Result<List, String> {
    text.split(',').map(finite).collect::<Result<_, _>>().map(List)
}

pub fn positive_list(text: &str) -> Result<List, String> {
    text.split(',').map(positive).collect::<Result<_, _>>().map(List)
}

pub fn exactly<const N: usize>(text: &str) -> Result<[f64; N], String> {
    let wrong = |found: Vec<f64>| {
        format!("it must be {N} numbers with commas between, not {}", found.len())
    };
    list(text)?.0.try_into().map_err(wrong)
}

/// One number for x, y and z, or one for each.
pub fn per_axis(text: &str) -> Result<[f64; 3], String> {
    if text.contains(',') { exactly(text) } else { Ok([finite(text)?; 3]) }
}

pub fn image(text: &str) -> Result<Image, String> {
    let side = |text: &str| text.parse().ok().filter(|side| (1..=MAX_IMAGE_SIDE).contains(side));
    let sides = text.split_once(['x', 'X']);
    let image = sides
        .and_then(|(width, height)| Some(Image { width: side(width)?, height: side(height)? }));
    image.ok_or_else(|| format!("it must be WIDTHxHEIGHT, each from 1 to {MAX_IMAGE_SIDE}"))
}

pub fn not_negative(text: &str) -> Result<f64, String> {
    Some(finite(text)?).filter(|&number| number >= 0.0).ok_or_else(|| format!("{text} is negative"))
}
