//! Turning one file's values into another's. Every writer and every merge goes through here.

use std::borrow::Cow;

use super::profile::Profile;
use super::range::Range;
use super::schema::Steps;
use crate::values::{Scalar, Values};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Change {
    None,
    Rescale {
        from: Range,
        to: Range,
    },
    /// To the number of each value's step.
    ToSteps(Steps),
    /// Only whole numbers within these limits are kept. The rest count as changed.
    Within([f64; 2]),
    /// Takes off the noise that computing a number of so many decimals has left.
    Decimals(u8),
}

/// What is stored for a missing value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fill {
    /// NaN, or empty text.
    Natural,
    /// A value that will read as missing.
    NoData(i128),
    RealNoData(f64),
    /// An ordinary value, where there is no way to say that one is missing.
    Default(i128),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Conversion {
    /// In the values that are given.
    pub no_data: Option<i128>,
    pub change: Change,
    /// `None` for text.
    pub scalar: Option<Scalar>,
    pub fill: Fill,
}

/// How many values did not come through as they were meant.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Losses {
    /// Missing ones that became an ordinary value.
    pub filled: u64,
    /// Ones that were rounded, cut off or replaced.
    pub changed: u64,
}

impl Conversion {
    /// Leaves an attribute as it is.
    pub fn none(profile: &Profile) -> Self {
        let no_data = profile.meaning.no_data;
        let fill = no_data.map_or(Fill::Natural, Fill::NoData);
        Self { no_data, change: Change::None, scalar: profile.scalar, fill }
    }

    pub fn apply<'a>(&self, values: &'a Values) -> (Cow<'a, Values>, Losses) {
        let is_unchanged = self.change == Change::None
            && values.scalar() == self.scalar
            && match self.fill {
                Fill::Natural => self.no_data.is_none(),
                Fill::NoData(fill) => self.no_data == Some(fill),
                Fill::RealNoData(_) => false,
                Fill::Default(_) => {
                    self.no_data.is_none() && !self.scalar.is_some_and(Scalar::is_float)
                }
            };
        let mut losses = Losses::default();
        let converted = match self.scalar {
            _ if is_unchanged => return (Cow::Borrowed(values), losses),
            None => values.to_text(self.no_data),
            Some(scalar @ (Scalar::I64 | Scalar::U64)) if self.change == Change::None => {
                let wholes = values.wholes(self.no_data).into_iter();
                Values::from_wholes(wholes.map(|whole| self.filled(whole, &mut losses)), scalar)
            }
            Some(scalar) => {
                let mut numbers = values.numbers(self.no_data).unwrap_or_default();
                for number in &mut numbers {
                    *number = self.number(*number, &mut losses);
                }
                Values::rounded(&numbers, scalar)
            }
        };
        (Cow::Owned(converted), losses)
    }

    /// As [`apply`](Self::apply), where nothing can be lost.
    pub fn apply_owned(&self, values: Values) -> Values {
        match self.apply(&values).0 {
            Cow::Owned(converted) => converted,
            Cow::Borrowed(_) => values,
        }
    }

    /// For integers that f64 would round.
    fn filled(&self, whole: Option<i128>, losses: &mut Losses) -> i128 {
        match (whole, self.fill) {
            (Some(whole), fill) => {
                losses.changed += u64::from(fill == Fill::NoData(whole));
                whole
            }
            (None, Fill::NoData(fill)) => fill,
            (None, fill) => {
                losses.filled += 1;
                if let Fill::Default(fill) = fill { fill } else { 0 }
            }
        }
    }

    fn number(&self, number: f64, losses: &mut Losses) -> f64 {
        let (fill, reads_as_missing) = match self.fill {
            Fill::Natural => (f64::NAN, true),
            Fill::NoData(fill) => (fill as f64, true),
            Fill::RealNoData(fill) => (fill, true),
            Fill::Default(fill) => (fill as f64, false),
        };
        if number.is_nan() {
            losses.filled += u64::from(!reads_as_missing);
            return fill;
        }
        let (changed, is_lost) = match self.change {
            Change::None => (number, false),
            Change::Rescale { from, to } => (from.convert(to, number), from.loses(to, number)),
            Change::ToSteps(steps) if self.scalar.is_some_and(Scalar::is_float) => {
                (steps.step(number), false)
            }
            Change::ToSteps(steps) => (steps.step(number).round(), false),
            Change::Within([least, greatest]) => {
                let fits = number.fract() == 0.0 && (least..=greatest).contains(&number);
                (if fits { number } else { fill }, !fits)
            }
            Change::Decimals(decimals) => (without_noise(number, decimals), false),
        };
        losses.changed += u64::from(is_lost || (reads_as_missing && changed == fill));
        changed
    }
}

fn without_noise(number: f64, decimals: u8) -> f64 {
    let power = 10_f64.powi(decimals.into());
    let short = (number * power).round() / power;
    // Near 0, the noise is that of the offset which was added.
    let noise = (4.0 * f64::EPSILON * number.abs()).max(1e-6 / power);
    if (short - number).abs() <= noise { short } else { number }
}
