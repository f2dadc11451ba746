//! One attribute of a whole file: its name, its type, what is stated of it and what it holds.

use super::extent::Extent;
use super::range::Range;
use super::schema::{Clock, Meaning, Schema};
use super::vocabulary::{CHANNELS, Standard, standards};
use crate::attribute::Attribute;
use crate::values::{Scalar, Values};

#[derive(Clone, Debug, Default)]
pub(crate) struct Profile {
    pub name: String,
    pub standard: Option<Standard>,
    /// `None` for text.
    pub scalar: Option<Scalar>,
    pub meaning: Meaning,
    pub extent: Extent,
}

impl Profile {
    /// The profiles of a file's attributes, before any value has been seen.
    pub fn all(attributes: &[Attribute], schema: &Schema) -> Vec<Self> {
        let numeric_names: Vec<_> = (attributes.iter())
            .map(|one| if one.values.scalar().is_some() { one.name.as_str() } else { "" })
            .collect();
        let profile = |(Attribute { name, values }, standard): (&Attribute, _)| Self {
            name: name.clone(),
            standard,
            scalar: values.scalar(),
            meaning: schema.meaning(name),
            extent: Extent::default(),
        };
        let mut all: Vec<_> =
            attributes.iter().zip(standards(&numeric_names)).map(profile).collect();
        // Away from a colour of its own type, `alpha` may as well be an angle.
        let red = all.iter().find(|profile| profile.is("red")).map(|red| red.scalar);
        for alpha in all.iter_mut().filter(|profile| profile.is("alpha")) {
            let is_opacity =
                red.is_some_and(|red| red == alpha.scalar || alpha.meaning.range.is_some());
            alpha.standard = alpha.standard.filter(|_| is_opacity);
        }
        all
    }

    pub fn is(&self, standard: &str) -> bool {
        self.standard.is_some_and(|own| own.name == standard)
    }

    pub fn is_channel(&self) -> bool {
        CHANNELS.iter().any(|channel| self.is(channel))
    }

    pub fn is_color(&self) -> bool {
        self.is_channel() || self.is("alpha")
    }

    pub fn is_intensity(&self) -> bool {
        self.is("intensity") || self.is("nir")
    }

    pub fn extent_of(&self, values: &Values) -> Extent {
        Extent::of(values, self.meaning.no_data)
    }

    /// The range that a reader would take each of `all` to have, knowing only their values.
    pub fn apparent_ranges(all: &[Self]) -> Vec<Option<Range>> {
        let channels = all.iter().filter(|profile| profile.is_channel());
        let color = channels.fold(Extent::default(), |color, channel| color.with(channel.extent));
        let range = |profile: &Self| {
            let scalar = profile.scalar?;
            let extent = if profile.is_channel() { &color } else { &profile.extent };
            match () {
                () if extent.is_empty() && scalar != Scalar::U8 => None,
                () if profile.is_color() => Some(Range::of_color(scalar, extent)),
                () if profile.is_intensity() => Range::of_intensity(scalar, extent),
                () => None,
            }
        };
        all.iter().map(range).collect()
    }

    /// Fills in the ranges and the clock that the file does not state, from the values seen.
    pub fn judge(all: &mut [Self]) {
        for (range, profile) in Self::apparent_ranges(all).into_iter().zip(all) {
            profile.meaning.range = profile.meaning.range.or(range);
            if profile.is("gps_time") && !profile.extent.is_empty() {
                let Extent { min, max, .. } = profile.extent;
                profile.meaning.clock.get_or_insert(Clock::of_times(min, max));
            }
        }
    }
}
