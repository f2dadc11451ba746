//! What a cloud's numbers stand for.

use std::sync::Arc;

use crate::attribute::Attribute;
use crate::cloud::Cloud;
use crate::meaning::vocabulary::{self, CHANNELS, Role};
use crate::meaning::{Conversion, Profile, Range, crs};
use crate::values::Values;

impl Cloud {
    /// The coordinate reference system, as WKT or `EPSG:n`.
    pub fn crs(&self) -> Option<&str> {
        self.schema.crs.as_deref()
    }

    /// The coordinate reference system in one line, with its EPSG code if it has one.
    pub fn crs_name(&self) -> Option<String> {
        self.crs().map(crs::name)
    }

    /// States the coordinate reference system, as WKT or `EPSG:n`. No point is moved.
    pub fn set_crs(&mut self, crs: Option<&str>) {
        if self.crs() != crs {
            let schema = Arc::make_mut(&mut self.schema);
            schema.in_degrees = crs.is_some_and(crs::is_geographic);
            schema.crs = crs.map(Into::into);
        }
    }

    /// An attribute's numbers, with NaN where one is missing. Integers beyond 2^53 are rounded.
    pub fn numbers(&self, name: &str) -> Option<Vec<f64>> {
        let index = self.position(name)?;
        self.column(index).numbers(self.meaning(index).no_data)
    }

    /// The value that stands for a missing one in an attribute of integers, if there is such a
    /// value. In an attribute of floats it is always NaN.
    pub fn no_data(&self, name: &str) -> Option<i128> {
        self.meaning(self.position(name)?).no_data
    }

    /// The points' colours from 0 to 1, if they have any. Unless the file states the full scale,
    /// that is 1 for fractions, 255 if no channel exceeds that, and 65,535 otherwise.
    pub fn colors(&self) -> Option<Vec<[f32; 3]>> {
        let all = self.profiles();
        let [red, green, blue] = CHANNELS.map(|name| all.iter().position(|one| one.is(name)));
        let indices = [red?, green?, blue?];
        let columns = indices.map(|index| self.column(index));
        let mut profiles = indices.map(|index| all[index].clone());
        for (profile, values) in profiles.iter_mut().zip(&columns) {
            profile.extent = profile.extent_of(values);
        }
        Profile::judge(&mut profiles);
        let [red, green, blue] = [0, 1, 2].map(|i| {
            let meaning = &profiles[i].meaning;
            let range = meaning.range.unwrap_or(Range::FRACTION);
            let numbers = columns[i].numbers(meaning.no_data).unwrap_or_default();
            let fraction = |number| range.convert(Range::FRACTION, number) as f32;
            numbers.into_iter().map(fraction).collect::<Vec<_>>()
        });
        Some((0..self.len()).map(|row| [red[row], green[row], blue[row]]).collect())
    }

    /// The name that this cloud has for an attribute.
    #[doc(hidden)]
    pub fn own_name(&self, name: &str) -> Option<&str> {
        Some(self.names()[self.position(name)?])
    }

    /// Whether x and y are longitude and latitude.
    #[doc(hidden)]
    pub fn is_in_degrees(&self) -> bool {
        self.schema.in_degrees
    }

    /// Each attribute's name and role.
    #[doc(hidden)]
    pub fn roles(&self) -> Vec<(String, Role)> {
        let role = |Profile { name, standard, scalar, .. }| {
            let role = vocabulary::role(&name, standard, scalar);
            (name, role)
        };
        self.profiles().into_iter().map(role).collect()
    }

    /// Replaces an attribute's values with the nearest to `means` that its type and steps have.
    ///
    /// # Panics
    /// Unless there is such an attribute, and a mean for each point.
    #[doc(hidden)]
    pub fn set_means(&mut self, name: &str, mut means: Vec<f64>) {
        assert_eq!(means.len(), self.len());
        let profile = self.profiles().swap_remove(self.position(name).expect("an attribute"));
        if let Some(steps) = profile.meaning.steps {
            means.iter_mut().for_each(|mean| *mean = steps.nearest(*mean));
        }
        let conversion = Conversion { no_data: None, ..Conversion::none(&profile) };
        let values = conversion.apply(&Values::F64(means)).0.into_owned();
        self.replace(Attribute::new(profile.name, values));
    }

    pub(crate) fn profiles(&self) -> Vec<Profile> {
        Profile::all(&self.select(&[]).attributes(), &self.schema)
    }
}
