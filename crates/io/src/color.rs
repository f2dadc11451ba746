//! Red, green and blue, which formats name and scale differently.

use crate::cloud::find_attribute;
use crate::values::Scalar;
use crate::{Attribute, Cloud, Values};

pub(crate) const CHANNELS: [&str; 3] = ["red", "green", "blue"];
const SPELLINGS: [[&str; 3]; 5] = [
    CHANNELS,
    ["r", "g", "b"],
    ["diffuse_red", "diffuse_green", "diffuse_blue"],
    ["colors_0", "colors_1", "colors_2"],
    ["rgb_0", "rgb_1", "rgb_2"],
];

impl Cloud {
    /// The points' colours from 0 to 1, if they have any. The full scale is 1 for fractions,
    /// 255 if no channel exceeds that, and 65,535 otherwise.
    pub fn colors(&self) -> Option<Vec<[f32; 3]>> {
        let channels = |names: &[&str; 3]| {
            let [red, green, blue] = names.map(|name| self.attribute(name)?.to_f64());
            Some([red?, green?, blue?])
        };
        let channels = SPELLINGS.iter().find_map(channels)?;
        let greatest = channels.iter().flatten().fold(0.0, |greatest, &value| value.max(greatest));
        let full = [1.0, 255.0].into_iter().find(|&full| greatest <= full).unwrap_or(65535.0);
        Some(
            (0..self.len())
                .map(|row| [0, 1, 2].map(|i| (channels[i][row] / full) as f32))
                .collect(),
        )
    }
}

/// Gives the colour channels their usual names, and says where they are.
pub(crate) fn rename_channels(attributes: &mut [Attribute]) -> Option<[usize; 3]> {
    let channels = SPELLINGS.iter().find_map(|names| {
        let [red, green, blue] = names.map(|name| find_attribute(attributes, name));
        Some([red?, green?, blue?])
    })?;
    for (index, name) in channels.into_iter().zip(CHANNELS) {
        attributes[index].name = name.into();
    }
    Some(channels)
}

/// Makes the channels 8-bit, which is all that most viewers read, if that loses nothing.
/// Says where they are if it did.
pub(crate) fn to_eight_bits(attributes: &mut [Attribute]) -> Option<[usize; 3]> {
    let channels = rename_channels(attributes)?;
    // LAS stores an 8-bit colour times 256.
    let bytes = [1.0, 256.0].into_iter().find_map(|step| {
        let divide = |index: &usize| {
            let numbers = attributes[*index].values.to_f64()?;
            Values::F64(numbers.iter().map(|value| value / step).collect()).exactly_as(Scalar::U8)
        };
        channels.iter().map(divide).collect::<Option<Vec<_>>>()
    })?;
    for (index, values) in channels.into_iter().zip(bytes) {
        attributes[index].values = values;
    }
    Some(channels)
}
