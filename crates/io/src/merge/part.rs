//! What is known of one file of a merge.

use crate::cloud::Cloud;
use crate::meaning::{Extent, Profile};
use crate::values::Scalar;

pub(crate) struct Part {
    /// What messages call the file.
    pub label: String,
    pub empty: Cloud,
    /// A file without points has no say in what the attributes are.
    pub has_points: bool,
    pub profiles: Vec<Profile>,
    /// The attributes whose values must be seen before they can be merged.
    pub watched: Vec<usize>,
}

impl Part {
    pub fn new(label: String, empty: Cloud, has_points: bool) -> Self {
        Self { label, profiles: empty.profiles(), empty, has_points, watched: Vec::new() }
    }

    /// The extents of the watched attributes in a batch.
    pub fn measure(&self, batch: &Cloud) -> Vec<(usize, Extent)> {
        let extent = |&index: &usize| (index, self.profiles[index].extent_of(&batch.column(index)));
        self.watched.iter().map(extent).collect()
    }

    /// Takes in what was measured, and stops watching what no further value can change.
    pub fn learn(&mut self, extents: Vec<(usize, Extent)>) {
        for (index, extent) in extents {
            self.profiles[index].extent = self.profiles[index].extent.with(extent);
        }
        let has_16_bits = |one: &Profile| one.scalar == Some(Scalar::U16) && one.extent.max > 255.0;
        let is_color_known = self.profiles.iter().any(|one| one.is_channel() && has_16_bits(one));
        self.watched.retain(|&index| {
            let profile = &self.profiles[index];
            !(has_16_bits(profile) || (is_color_known && profile.is_channel()))
        });
    }
}
