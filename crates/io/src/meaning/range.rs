//! The values that stand for none and for all of a colour or an intensity.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::extent::Extent;
use crate::values::Scalar;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Range {
    pub low: f64,
    pub high: f64,
    /// Whether the file says so. Otherwise it was judged from the values.
    pub is_stated: bool,
}

impl PartialEq for Range {
    fn eq(&self, other: &Self) -> bool {
        (self.low, self.high) == (other.low, other.high)
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} to {}", self.low, self.high)
    }
}

impl Range {
    pub const FRACTION: Self = Self::new(0.0, 1.0);
    pub const BYTE: Self = Self::new(0.0, 255.0);
    pub const WORD: Self = Self::new(0.0, 65535.0);
    const SIGNED_BYTE: Self = Self::new(-128.0, 127.0);
    /// That of Leica's scanners, and so of most pts files.
    const SIGNED_12_BITS: Self = Self::new(-2048.0, 2047.0);
    const SIGNED_WORD: Self = Self::new(-32768.0, 32767.0);

    pub const fn new(low: f64, high: f64) -> Self {
        Self { low, high, is_stated: false }
    }

    /// The type is no guide, since LAS and PLY files often hold 8-bit colour in 16-bit fields.
    pub fn of_color(scalar: Scalar, extent: &Extent) -> Self {
        // Computed colours overshoot a little.
        let greatest_fraction = if extent.is_whole { 1.0 } else { 2.0 };
        match scalar {
            Scalar::I8 if extent.min < 0.0 => Self::SIGNED_BYTE,
            Scalar::I16 if extent.min < 0.0 => Self::SIGNED_WORD,
            _ if scalar.is_float() && extent.max <= greatest_fraction => Self::FRACTION,
            _ if extent.max <= 255.0 => Self::BYTE,
            _ => Self::new(0.0, extent.max.clamp(65535.0, f64::MAX)),
        }
    }

    /// `None` for values on no usual scale, such as decibels.
    pub fn of_intensity(scalar: Scalar, extent: &Extent) -> Option<Self> {
        let usual: &[Self] = match scalar {
            _ if !extent.is_whole => &[Self::FRACTION],
            Scalar::I8 => &[Self::BYTE, Self::SIGNED_BYTE],
            _ => &[Self::BYTE, Self::WORD, Self::SIGNED_12_BITS, Self::SIGNED_WORD],
        };
        usual.iter().copied().find(|range| range.covers(extent))
    }

    pub fn covers(self, extent: &Extent) -> bool {
        self.low <= extent.min && extent.max <= self.high
    }

    /// Whether these are a sensor's own whole numbers, whose true limit nobody knows.
    pub fn is_counts(self) -> bool {
        !self.is_stated && (self == Self::BYTE || self == Self::WORD)
    }

    /// The value on another scale. Only fractions are left unrounded.
    pub fn convert(self, to: Self, value: f64) -> f64 {
        let value = value.clamp(self.low, self.high);
        // LAS defines 16 bits as 8 bits times 256. Dividing undoes a factor of 257 as well.
        if (self, to) == (Self::BYTE, Self::WORD) {
            return (value * 256.0).round();
        } else if (self, to) == (Self::WORD, Self::BYTE) {
            return (value / 256.0).floor();
        }
        let fraction = (value - self.low) / (self.high - self.low);
        let scaled = to.low + fraction * (to.high - to.low);
        if to == Self::FRACTION { scaled } else { scaled.round() }
    }

    /// Whether converting the value cuts it off, or rounds it visibly.
    pub fn loses(self, to: Self, value: f64) -> bool {
        let is_rounded = || {
            let byte = self.convert(to, value);
            let exact = (value - self.low) / (self.high - self.low) * 255.0;
            (exact - byte).abs() > 1e-3 && (self != Self::WORD || value != byte * 256.0)
        };
        value < self.low || value > self.high || (to == Self::BYTE && is_rounded())
    }
}
