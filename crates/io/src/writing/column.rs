//! One column of a file that is about to be written.

use crate::meaning::{Change, Conversion, Fill, Losses, Profile, Range};
use crate::values::Scalar;

#[derive(Clone)]
pub(crate) struct Column {
    /// In the file.
    pub name: String,
    /// Of the attribute.
    pub profile: Profile,
    pub conversion: Conversion,
    /// Whether every value lies on the steps that the attribute was read from.
    pub is_on_steps: bool,
    /// Whether the name is the format's own for this attribute, which is no cause for a warning.
    pub has_usual_name: bool,
    /// Whether another column is made from the same attribute, and stands for it in the account.
    pub is_copy: bool,
    /// The attribute's place in a batch.
    pub(super) source: usize,
    pub(super) losses: Losses,
}

impl Column {
    pub fn scalar(&self) -> Option<Scalar> {
        self.conversion.scalar
    }

    pub fn give_usual_name(&mut self, name: &str) {
        (self.name, self.has_usual_name) = (name.into(), true);
    }

    /// Stores the values in another type, if that holds them all.
    pub fn try_as(&mut self, scalar: Scalar) -> bool {
        let extent = &self.profile.extent;
        let fits = self.scalar().is_some()
            && (scalar.is_float() || extent.missing == 0)
            && (extent.fits(scalar) || self.conversion.change != Change::None);
        if fits {
            (self.conversion.scalar, self.conversion.fill) = (Some(scalar), Fill::Natural);
        }
        fits
    }

    /// Brings a colour or an intensity to another scale. A missing value becomes `default`.
    pub fn rescale(&mut self, from: Range, to: Range, scalar: Scalar, default: i128) {
        let is_as_wanted = from == to && self.profile.extent.is_within([to.low, to.high]);
        let change = if is_as_wanted { Change::None } else { Change::Rescale { from, to } };
        let fill = if scalar.is_float() { Fill::Natural } else { Fill::Default(default) };
        self.conversion = Conversion { change, scalar: Some(scalar), fill, ..self.conversion };
    }

    pub(super) fn losses_in_words(&self) -> impl Iterator<Item = String> {
        let Losses { filled, changed } = self.losses;
        let default = if let Fill::Default(default) = self.conversion.fill { default } else { 0 };
        let filled_in = format!("{filled} points have no value, and are written as {default}");
        let how_changed = match self.conversion.change {
            Change::Rescale { to, .. } if to == Range::BYTE => "colour is rounded to 8 bits".into(),
            Change::Rescale { from, .. } => format!("values beyond the range {from} are cut off"),
            Change::Within(_) => {
                format!("{changed} values do not fit the standard field, where they are {default}")
            }
            _ => format!("{changed} values equal the no-data value, and will read as missing"),
        };
        [(filled > 0).then_some(filled_in), (changed > 0).then_some(how_changed)]
            .into_iter()
            .flatten()
    }
}
