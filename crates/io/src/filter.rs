//! Choosing points by their values and their place.

use std::cmp::Ordering;
use std::str::FromStr;

use crate::cloud::Cloud;
use crate::coordinates::Coordinates;
use crate::error::{Error, Result, fail};
use crate::meaning::Steps;
use crate::meaning::vocabulary::AXES;
use crate::values::{Scalar, Values};

/// Which points to read. The default is all.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    conditions: Vec<Condition>,
    clip: Vec<Condition>,
    pub(crate) needs_finite: bool,
}

/// `NAME OP VALUE[,VALUE...]`, as in `classification=2,9` or `z<120.5`.
///
/// The name is x, y, z or an attribute. `=` asks for one of the values and `!=` for none of them;
/// `<`, `<=`, `>` and `>=` take one number. A missing value equals `nan` and is in no order.
#[derive(Clone, Debug)]
pub struct Condition {
    name: String,
    operator: Operator,
    values: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Operator {
    Equal,
    Unequal,
    Order(Ordering, bool),
}

/// How many points were read, and how many of those a [`Filter`] left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Filtered {
    /// All points, with those left out.
    pub points: u64,
    /// Those beyond the box.
    pub outside_clip: u64,
    /// Those within it that fail a condition.
    pub unmatched: u64,
    /// Those that pass both, but were bound for a format that holds only finite coordinates.
    pub non_finite: u64,
}

impl Filtered {
    /// The points that were not left out.
    pub fn kept(&self) -> u64 {
        self.points - self.outside_clip - self.unmatched - self.non_finite
    }

    pub(crate) fn add(&mut self, other: Self) {
        self.points += other.points;
        self.outside_clip += other.outside_clip;
        self.unmatched += other.unmatched;
        self.non_finite += other.non_finite;
    }
}

impl FromStr for Condition {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        use Operator::*;
        const OPERATORS: [(&str, Operator); 7] = [
            ("==", Equal),
            ("!=", Unequal),
            ("<=", Order(Ordering::Less, true)),
            (">=", Order(Ordering::Greater, true)),
            ("=", Equal),
            ("<", Order(Ordering::Less, false)),
            (">", Order(Ordering::Greater, false)),
        ];
        let (name, rest) = text.split_at(text.find(['=', '!', '<', '>']).unwrap_or(0));
        let parts = OPERATORS.iter().find_map(|&(sign, one)| Some((one, rest.strip_prefix(sign)?)));
        let Some((operator, values)) = parts.filter(|_| !name.trim().is_empty()) else {
            fail!("{text:?} is not NAME OP VALUE, where OP is one of = != < <= > >=");
        };
        let values: Vec<String> = values.split(',').map(|value| value.trim().into()).collect();
        let is_one_number = matches!(&values[..], [value] if value.parse::<f64>().is_ok());
        if matches!(operator, Order(..)) && !is_one_number {
            fail!("{text:?} must end in one number, whose decimal mark is a point");
        }
        Ok(Self { name: name.trim().into(), operator, values })
    }
}

impl Condition {
    fn axis(&self) -> Option<usize> {
        AXES.iter().position(|axis| axis.eq_ignore_ascii_case(&self.name))
    }

    /// Fails unless the points of `empty` can be asked this.
    fn check(&self, empty: &Cloud) -> Result<()> {
        let name = &self.name;
        let is_text = match empty.attribute(name) {
            _ if self.axis().is_some() => false,
            Some(values) => values.scalar().is_none(),
            None => return Err(empty.no_such_attribute(name)),
        };
        match self.values.iter().find(|value| value.parse::<f64>().is_err()) {
            Some(value) if !is_text => fail!("{name} holds numbers, and {value:?} is none"),
            _ if is_text && matches!(self.operator, Operator::Order(..)) => {
                fail!("{name} holds text, which takes only = and !=")
            }
            _ => Ok(()),
        }
    }

    /// Clears `passes` where a point fails.
    fn apply(&self, cloud: &Cloud, passes: &mut [bool]) {
        if let Some(axis) = self.axis() {
            let is_f32 = matches!(cloud.coordinates(), Coordinates::F32(_));
            let numbers = cloud.coordinates().iter().map(|point| point[axis]);
            let steps = cloud.schema.grid.map(|grid| grid[axis]);
            return self.on_numbers(numbers, is_f32, steps, passes);
        }
        let Some(index) = cloud.position(&self.name) else {
            return self.on_numbers(std::iter::repeat(f64::NAN), false, None, passes);
        };
        let (values, meaning) = (cloud.column(index), cloud.meaning(index));
        let wholes: Option<Vec<_>> =
            self.values.iter().map(|text| text.parse().ok().map(Some)).collect();
        match (&*values, wholes) {
            (Values::Text(texts), _) => {
                let compare = |text: &&String, value: &String| Some((*text).cmp(value));
                self.test(texts.iter(), &self.values, compare, passes)
            }
            // f64 would take neighbouring identifiers and times for one.
            (Values::I64(_) | Values::U64(_), Some(wholes)) => {
                let compare = |own: &Option<i128>, value: &_| own.and(Some(own.cmp(value)));
                self.test(values.wholes(meaning.no_data).into_iter(), &wholes, compare, passes)
            }
            _ => {
                let numbers = values.numbers(meaning.no_data).unwrap_or_default().into_iter();
                self.on_numbers(
                    numbers,
                    values.scalar() == Some(Scalar::F32),
                    meaning.steps,
                    passes,
                )
            }
        }
    }

    fn on_numbers(
        &self,
        numbers: impl Iterator<Item = f64>,
        is_f32: bool,
        steps: Option<Steps>,
        passes: &mut [bool],
    ) {
        // A value is rounded as the file's are, so that 0.1 finds the 0.1 that was stored.
        let as_stored = |value: f64| match steps {
            Some(steps) if steps.holds(value) => steps.nearest(value),
            _ if is_f32 => f64::from(value as f32),
            _ => value,
        };
        let values: Vec<_> =
            self.values.iter().filter_map(|text| text.parse().ok()).map(as_stored).collect();
        let compare = |own: &f64, value: &f64| {
            own.partial_cmp(value).or((own.is_nan() && value.is_nan()).then_some(Ordering::Equal))
        };
        self.test(numbers, &values, compare, passes)
    }

    fn test<T, V>(
        &self,
        column: impl Iterator<Item = T>,
        values: &[V],
        compare: impl Fn(&T, &V) -> Option<Ordering>,
        passes: &mut [bool],
    ) {
        for (passes, own) in passes.iter_mut().zip(column) {
            let is = |order| values.iter().any(|value| compare(&own, value) == Some(order));
            *passes &= match self.operator {
                Operator::Equal => is(Ordering::Equal),
                Operator::Unequal => !is(Ordering::Equal),
                Operator::Order(order, or_equal) => is(order) || (or_equal && is(Ordering::Equal)),
            };
        }
    }
}

impl Filter {
    /// Keeps only the points that meet this condition too.
    pub fn condition(mut self, condition: Condition) -> Self {
        self.conditions.push(condition);
        self
    }

    /// Keeps only the points in a box, its faces included: `[x0, y0, x1, y1]` or
    /// `[x0, y0, z0, x1, y1, z1]`.
    pub fn clip(mut self, corners: &[f64]) -> Result<Self> {
        if !matches!(corners.len(), 4 | 6) {
            fail!("a box is X0,Y0,X1,Y1 or X0,Y0,Z0,X1,Y1,Z1, not {} numbers", corners.len());
        }
        let (lows, highs) = corners.split_at(corners.len() / 2);
        for ((low, high), axis) in lows.iter().zip(highs).zip(AXES) {
            if low.partial_cmp(high).is_none_or(Ordering::is_gt) {
                fail!("a box has its low corner first, but {low} is above {high}");
            }
            self.clip
                .extend([format!("{axis}>={low}").parse()?, format!("{axis}<={high}").parse()?]);
        }
        Ok(self)
    }

    /// Whether it keeps every point.
    pub fn is_empty(&self) -> bool {
        self.conditions.is_empty() && self.clip.is_empty() && !self.needs_finite
    }

    pub(crate) fn check(&self, empty: &Cloud) -> Result<()> {
        self.conditions.iter().try_for_each(|condition| condition.check(empty))
    }

    /// The rows that pass, or `None` if this keeps every point.
    pub(crate) fn rows(&self, cloud: &Cloud) -> (Option<Vec<usize>>, Filtered) {
        let points = cloud.len() as u64;
        if self.is_empty() {
            return (None, Filtered { points, ..Filtered::default() });
        }
        let mut passes = vec![true; cloud.len()];
        let [inside, matched] = [&self.clip, &self.conditions].map(|conditions| {
            conditions.iter().for_each(|condition| condition.apply(cloud, &mut passes));
            passes.iter().filter(|&&passes| passes).count() as u64
        });
        let is_usable = |row: usize| {
            !self.needs_finite || cloud.coordinates().get(row).iter().all(|value| value.is_finite())
        };
        let rows: Vec<_> = (0..cloud.len()).filter(|&row| passes[row] && is_usable(row)).collect();
        let non_finite = matched - rows.len() as u64;
        let (outside_clip, unmatched) = (points - inside, inside - matched);
        (Some(rows), Filtered { points, outside_clip, unmatched, non_finite })
    }
}
