//! What a file states once, for all of its points.
//!
//! Python's pickles store a [`Schema`] by the names of its fields: add fields, but rename none.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::range::Range;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Schema {
    /// By the attributes' names.
    pub meanings: BTreeMap<String, Meaning>,
    pub crs: Option<String>,
    /// The GeoTIFF keys and their numbers, by which systems without a name are told apart.
    pub geo_keys: Vec<u8>,
    /// Whether x and y are longitude and latitude.
    pub in_degrees: bool,
    /// The steps of x, y and z, while all points come from files that agree on them.
    pub grid: Option<[Steps; 3]>,
    /// The decimals that the coordinates' steps have, if they lie on decimal steps.
    pub decimals: Option<u8>,
    /// A PCD file's sensor position and quaternion.
    pub viewpoint: Option<[f64; 7]>,
    pub las: Option<Arc<LasHeader>>,
    /// Whether the points come from more files than the one that `las` describes.
    pub is_merged: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Meaning {
    /// Of a colour or an intensity.
    pub range: Option<Range>,
    /// The integer that stands for a missing value. In floats that is always NaN.
    pub no_data: Option<i128>,
    /// The steps on which the file stored these numbers.
    pub steps: Option<Steps>,
    /// Of a GPS time.
    pub clock: Option<Clock>,
    pub las: Option<LasOrigin>,
    /// Whether its LAS definition has a description, which is also where a unit is given.
    pub is_described: bool,
}

/// A number is `step * scale + offset`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Steps {
    pub scale: f64,
    pub offset: f64,
}

/// The moment from which GPS time counts.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Clock {
    /// The start of a week that the file does not name.
    Week,
    /// So many seconds after the start of GPS time.
    Since(u64),
}

/// The field of a LAS file that an attribute comes from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum LasOrigin {
    Standard,
    Extra {
        /// The definition as the file has it, with the type, the description and the unit.
        descriptor: Vec<u8>,
        /// The place in an array.
        element: usize,
        /// Whether the values may have left the bounds that the descriptor states.
        is_changed: bool,
    },
}

/// All of a LAS file but its points, its compression and its spatial index. Only that format's
/// module looks inside.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct LasHeader {
    pub block: Vec<u8>,
    pub vlrs: Vec<Vlr>,
    /// What stands between the last record and the points.
    pub padding: Vec<u8>,
    pub evlrs: Vec<Vlr>,
}

/// A variable-length record of a LAS file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Vlr {
    pub head: Vec<u8>,
    pub data: Vec<u8>,
}

impl Schema {
    pub fn meaning(&self, name: &str) -> Meaning {
        self.meanings.get(name).cloned().unwrap_or_default()
    }
}

impl Meaning {
    /// Gives up what held only for the values that were read.
    pub fn forget_values(&mut self) {
        self.range = self.range.filter(|range| range.is_stated);
        // A file without times has this clock too, so new ones are judged afresh.
        self.clock = self.clock.filter(|&clock| clock != Clock::Week);
        if let Some(LasOrigin::Extra { is_changed, .. }) = &mut self.las {
            *is_changed = true;
        }
    }
}

impl Clock {
    /// What LAS calls adjusted standard time.
    pub const STANDARD: Self = Self::Since(1_000_000_000);

    /// A flight may run a day past the end of its week.
    pub fn of_times(earliest: f64, latest: f64) -> Self {
        const EIGHT_DAYS: f64 = 8.0 * 86_400.0;
        if earliest < 0.0 || latest > EIGHT_DAYS { Self::STANDARD } else { Self::Week }
    }
}

impl Steps {
    /// The unit of `scan_angle`, in the degrees of `scan_angle_rank`.
    pub const SCAN_ANGLE: Self = Self { scale: 0.006, offset: 0.0 };

    pub fn step(self, value: f64) -> f64 {
        (value - self.offset) / self.scale
    }

    pub fn value(self, step: f64) -> f64 {
        step * self.scale + self.offset
    }

    pub fn nearest(self, value: f64) -> f64 {
        self.value(self.step(value).round())
    }

    /// Whether the value is on a step, but for the rounding of a few sums.
    pub fn holds(self, value: f64) -> bool {
        let rounding = 4.0 * f64::EPSILON * value.abs().max(self.offset.abs());
        (self.nearest(value) - value).abs() <= rounding.max(1e-9 * self.scale.abs())
    }

    /// How many decimals the value of any step has, unless they do not end.
    pub fn decimals(self) -> Option<u8> {
        let ends = |number: f64, decimals: u8| {
            let power = 10_f64.powi(decimals.into());
            (number * power).round() / power == number
        };
        (0..=12).find(|&decimals| ends(self.scale, decimals) && ends(self.offset, decimals))
    }
}
