//! What the frames held. A wrong unit of depth is the usual fault, and it shows here.

use std::fmt;

use pointmill::Integrated;
use pointmill_io::Frame;

/// The least and the greatest reading of some depth images. There is none if `least > greatest`.
#[derive(Clone, Copy)]
pub struct Readings {
    least: u16,
    greatest: u16,
    scale: f64,
}

impl Default for Readings {
    fn default() -> Self {
        Self { least: u16::MAX, greatest: 0, scale: 1.0 }
    }
}

impl Readings {
    pub fn of(frame: &Frame) -> Self {
        // 0 and 65,535 are no readings. Wrapping sends each to the end at which it changes nothing.
        let least = frame.depth.fold(u16::MAX, |least, raw| least.min(raw.wrapping_sub(1)));
        let greatest = frame.depth.fold(0, |greatest: u16, raw| greatest.max(raw.wrapping_add(1)));
        let (least, greatest) = (least.saturating_add(1), greatest.saturating_sub(1));
        Self { least, greatest, scale: frame.depth_scale }
    }
}

impl fmt::Display for Readings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let &Self { least, greatest, scale } = self;
        if least > greatest {
            return f.write_str("no pixel has a reading");
        }
        let [nearest, furthest] = [least, greatest].map(|raw| (f64::from(raw) * scale) as f32);
        write!(f, "with --depth-scale {scale} the readings run from {nearest} to {furthest}")
    }
}

#[derive(Default)]
pub struct Tally {
    readings: Readings,
    pub missing: u64,
    pub clipped: u64,
}

impl Tally {
    pub fn add(&mut self, readings: Readings, done: &Integrated) {
        let least = readings.least.min(self.readings.least);
        let greatest = readings.greatest.max(self.readings.greatest);
        self.readings = Readings { least, greatest, ..readings };
        self.missing += done.missing as u64;
        self.clipped += done.clipped as u64;
    }

    pub fn no_surface(&self, spacing: f32, min_weight: f64) -> String {
        let mut words =
            format!("the mesh is empty: the spacing is {spacing}, and {}", self.readings);
        if self.clipped > 0 {
            words += &format!("; --near and --far leave out {} of them", self.clipped);
        }
        if min_weight > 0.0 {
            words += &format!("; --min-weight keeps only what more than {min_weight} frames saw");
        }
        words
    }
}
