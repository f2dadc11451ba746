//! The narrow types that a volume's samples can be stored in.

use std::fmt;

use half::{bf16, f16};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Narrow {
    U8,
    I8,
    U16,
    I16,
    F16,
    BF16,
}

impl Narrow {
    pub const ALL: [Self; 6] = [Self::U8, Self::I8, Self::U16, Self::I16, Self::F16, Self::BF16];

    /// A value of this type that is close to `value`.
    pub fn round(self, value: f32) -> f32 {
        match self {
            Self::U8 => (value as u8).into(),
            Self::I8 => (value as i8).into(),
            Self::U16 => (value as u16).into(),
            Self::I16 => (value as i16).into(),
            Self::F16 => f16::from_f32(value).into(),
            Self::BF16 => bf16::from_f32(value).into(),
        }
    }

    /// The 8-bit types take the low byte.
    pub fn value_of_bits(self, bits: u16) -> f32 {
        match self {
            Self::U8 => (bits as u8).into(),
            Self::I8 => (bits as i8).into(),
            Self::U16 => bits.into(),
            Self::I16 => (bits as i16).into(),
            Self::F16 => f16::from_bits(bits).into(),
            Self::BF16 => bf16::from_bits(bits).into(),
        }
    }
}

impl fmt::Display for Narrow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}
