//! The definition of one field of extra bytes.

use std::ops::Range;

use super::bytes::{get, padded_text, put};
use crate::meaning::{Fill, Steps};
use crate::values::Scalar;

pub(super) const LEN: usize = 192;
pub(super) const LONGEST_NAME: usize = NAME.end - NAME.start;

const TYPE: usize = 2;
const OPTIONS: usize = 3;
const NAME: Range<usize> = 4..36;
const DESCRIPTION: Range<usize> = 160..192;
const BOUNDS: Range<usize> = 64..112;
const HAS_BOUNDS: u8 = 0b110;

/// The bit that says a value is there, and where its three slots of 8 bytes begin.
const NO_DATA: (u8, usize) = (1, 40);
const SCALE: (u8, usize) = (1 << 3, 112);
const OFFSET: (u8, usize) = (1 << 4, 136);

#[derive(Clone, PartialEq)]
pub(super) struct Descriptor(pub [u8; LEN]);

impl Descriptor {
    pub fn new(name: &str, scalar: Scalar) -> Self {
        let mut bytes = [0; LEN];
        bytes[TYPE] = 1 + scalar as u8;
        let name = &name.as_bytes()[..name.len().min(LONGEST_NAME)];
        bytes[NAME][..name.len()].copy_from_slice(name);
        Self(bytes)
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        Some(Self(bytes.try_into().ok()?))
    }

    pub fn name(&self) -> String {
        padded_text(&self.0[NAME])
    }

    /// The type and the number of its elements, unless the type is unknown.
    pub fn shape(&self) -> Option<(Scalar, usize)> {
        match usize::from(self.0[TYPE]) {
            0 => Some((Scalar::U8, self.0[OPTIONS].into())),
            code @ 1..=30 => Some((Scalar::ALL[(code - 1) % 10], code.div_ceil(10))),
            _ => None,
        }
    }

    /// Undocumented bytes have their number in place of options.
    fn has_options(&self) -> bool {
        self.0[TYPE] != 0
    }

    fn slot<T: bytemuck::Pod>(&self, (bit, at): (u8, usize), element: usize) -> Option<T> {
        (self.has_options() && self.0[OPTIONS] & bit != 0).then(|| get(&self.0, at + 8 * element))
    }

    pub fn steps(&self, element: usize) -> Option<Steps> {
        let (scale, offset) = (self.slot(SCALE, element), self.slot(OFFSET, element));
        scale
            .or(offset)
            .map(|_| Steps { scale: scale.unwrap_or(1.0), offset: offset.unwrap_or(0.0) })
    }

    /// What is stored for a missing value.
    pub fn fill(&self, element: usize) -> Fill {
        let fill = self.shape().and_then(|(scalar, _)| match scalar.letter() {
            'f' => {
                let value: f64 = self.slot(NO_DATA, element)?;
                Some(Fill::RealNoData(if scalar == Scalar::F32 {
                    f64::from(value as f32)
                } else {
                    value
                }))
            }
            // Some writers fill only as many bytes as the type has.
            letter => {
                let unused_bits = 64 - 8 * scalar.size();
                let high = self.slot::<u64>(NO_DATA, element)? << unused_bits;
                let whole = if letter == 'i' { i128::from(high as i64) } else { i128::from(high) };
                Some(Fill::NoData(whole >> unused_bits))
            }
        });
        fill.unwrap_or(Fill::Natural)
    }

    /// Gives every element this no-data value, if the kind of field allows one.
    pub fn set_no_data(&mut self, no_data: i128) {
        if let Some((_, count)) = self.shape().filter(|_| self.has_options()) {
            self.0[OPTIONS] |= NO_DATA.0;
            (0..count)
                .for_each(|element| put(&mut self.0, NO_DATA.1 + 8 * element, no_data as u64));
        }
    }

    /// Some writers repeat the name for want of a description.
    pub fn is_described(&self) -> bool {
        let description = padded_text(&self.0[DESCRIPTION]);
        !description.is_empty() && description != self.name()
    }

    pub fn take_description(&mut self, other: &Self) {
        self.0[DESCRIPTION].copy_from_slice(&other.0[DESCRIPTION]);
    }

    /// Takes out the least and the greatest value, which no longer cover every point.
    pub fn forget_bounds(&mut self) {
        if self.has_options() {
            self.0[OPTIONS] &= !HAS_BOUNDS;
            self.0[BOUNDS].fill(0);
        }
    }
}
