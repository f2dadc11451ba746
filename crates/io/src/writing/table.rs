//! The columns of a file that is about to be written, and how each is made from an attribute.

use std::sync::Arc;

use rayon::prelude::*;

use super::batches::Batches;
use super::column::Column;
use super::written::Written;
use crate::cloud::Cloud;
use crate::coordinates::Coordinates;
use crate::error::{Result, fail};
use crate::meaning::vocabulary::{AXES, make_unique, without_unit};
use crate::meaning::{Clock, Conversion, Fill, Losses, Profile, Range, Schema};
use crate::options::WriteOptions;
use crate::values::{Scalar, Values};

pub(crate) struct Table {
    /// They follow x, y and z.
    pub columns: Vec<Column>,
    pub rows: u64,
    /// f32 or f64.
    pub coordinate_type: Scalar,
    pub schema: Arc<Schema>,
    pub dropped: Vec<String>,
    pub warnings: Vec<String>,
}

impl Table {
    /// Goes through all points. `visit` sees each batch as well.
    pub fn survey(
        source: &mut dyn Batches,
        options: &WriteOptions,
        mut visit: impl FnMut(&Cloud),
    ) -> Result<Self> {
        let empty = source.empty();
        let (mut profiles, mut rows) = (empty.profiles(), 0);
        let mut are_on_steps = vec![true; profiles.len()];
        source.for_each(&mut |batch| {
            rows += batch.len() as u64;
            visit(batch);
            let all = profiles.par_iter_mut().zip(&mut are_on_steps).enumerate();
            all.for_each(|(index, (profile, is_on_steps))| {
                let values = batch.column(index);
                profile.extent = profile.extent.with(profile.extent_of(&values));
                *is_on_steps &= profile.meaning.steps.is_some_and(|steps| {
                    let numbers = values.numbers(profile.meaning.no_data).unwrap_or_default();
                    numbers.iter().all(|&number| number.is_nan() || steps.holds(number))
                });
            });
            Ok(())
        })?;
        Profile::judge(&mut profiles);
        let column = |source: usize| Column {
            name: profiles[source].name.clone(),
            profile: profiles[source].clone(),
            conversion: Conversion::none(&profiles[source]),
            is_on_steps: are_on_steps[source],
            has_usual_name: false,
            is_copy: false,
            source,
            losses: Losses::default(),
        };
        let is_f32 = options.narrow || matches!(empty.coordinates(), Coordinates::F32(_));
        Ok(Self {
            columns: options.chosen_fields(&empty)?.into_iter().map(column).collect(),
            rows,
            coordinate_type: if is_f32 { Scalar::F32 } else { Scalar::F64 },
            schema: empty.schema,
            dropped: Vec::new(),
            warnings: Vec::new(),
        })
    }

    /// The column of a standard attribute.
    pub fn position(&self, standard: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.profile.is(standard))
    }

    /// Leaves out, and names, the columns that `keep` does not keep.
    pub fn retain(&mut self, mut keep: impl FnMut(&mut Column) -> bool) {
        self.columns.retain_mut(|column| {
            let is_kept = keep(column);
            self.dropped.extend((!is_kept).then(|| column.profile.name.clone()));
            is_kept
        });
    }

    pub fn drop_text(&mut self) {
        self.retain(|column| column.scalar().is_some());
    }

    /// For a format that states nothing but names and types.
    pub fn drop_metadata(&mut self) {
        self.dropped.extend(self.schema.crs.as_ref().map(|_| "CRS".into()));
        let described = self.columns.iter().filter(|column| column.profile.meaning.is_described);
        let names: Vec<_> = described.map(|column| column.name.as_str()).collect();
        if !names.is_empty() {
            self.warnings.push(format!("only LAS holds the descriptions of: {}", names.join(", ")));
        }
        let profiles: Vec<_> = self.columns.iter().map(|column| column.profile.clone()).collect();
        for (column, apparent) in self.columns.iter_mut().zip(Profile::apparent_ranges(&profiles)) {
            let Profile { name, meaning, extent, .. } = column.profile.clone();
            let is_untouched =
                column.conversion == Conversion::none(&column.profile) && !column.has_usual_name;
            // Fractions are the one scale that a reader cannot mistake.
            if let Some(range) = meaning.range.filter(|&range| Some(range) != apparent)
                && (range.is_stated || column.profile.is_color())
                && (is_untouched && !extent.is_empty() && (extent.min, extent.max) != (0.0, 0.0))
                && range != Range::FRACTION
            {
                column.rescale(range, Range::FRACTION, Scalar::F32, 0);
                self.warnings.push(format!("{name} is written as fractions of its range, {range}"));
            }
            if meaning.clock.is_some_and(|clock| {
                !extent.is_empty() && clock != Clock::of_times(extent.min, extent.max)
            }) {
                self.warnings.push(format!("only LAS holds the moment from which {name} counts"));
            }
            // Without a no-data value, NaN is the only way to say that a value is missing.
            if let Fill::NoData(no_data) = column.conversion.fill
                && extent.missing > 0
                && !(column.try_as(Scalar::F32) || column.try_as(Scalar::F64))
            {
                column.conversion.fill = Fill::Default(no_data);
            }
        }
    }

    /// Makes red, green, blue and alpha 8-bit, which is all that most viewers read.
    pub fn make_color_bytes(&mut self) {
        for column in self.columns.iter_mut().filter(|column| column.profile.is_color()) {
            let default = if column.profile.is("alpha") { 255 } else { 0 };
            let from = column.profile.meaning.range.unwrap_or(Range::BYTE);
            column.rescale(from, Range::BYTE, Scalar::U8, default);
            column.give_usual_name(column.profile.standard.map_or("", |standard| standard.name));
        }
    }

    /// Gives each column the name that `spell` makes of its own, unless a reader would then take it
    /// for another column, for a coordinate or for padding.
    pub fn rename(&mut self, spell: impl Fn(&str) -> String) {
        for (number, column) in (4..).zip(&mut self.columns) {
            column.name = spell(&column.name);
            if column.name.chars().all(|c| c == '_') {
                column.name = format!("column{number}");
            } else if AXES.contains(&without_unit(&column.name).as_str()) {
                column.name = format!("attribute_{}", column.name);
            }
        }
        self.make_names_unique();
    }

    /// A format's own name goes to the attribute that it is meant for.
    pub fn make_names_unique(&mut self) {
        let (usual, others): (Vec<_>, Vec<_>) =
            self.columns.iter_mut().partition(|column| column.has_usual_name);
        make_unique(usual.into_iter().chain(others).map(|column| &mut column.name));
    }

    /// x, y, z and the columns.
    pub fn names(&self) -> Vec<String> {
        let columns = self.columns.iter().map(|column| column.name.clone());
        AXES.map(String::from).into_iter().chain(columns).collect()
    }

    /// The types of x, y, z and the columns, of which none is text.
    pub fn scalars(&self) -> Vec<Scalar> {
        let columns = self.columns.iter().filter_map(Column::scalar);
        [self.coordinate_type; 3].into_iter().chain(columns).collect()
    }

    /// Gives `write` each batch with its values for the columns.
    pub fn for_each(
        &mut self,
        source: &mut dyn Batches,
        mut write: impl FnMut(&Cloud, &[&Values]) -> Result<()>,
    ) -> Result<()> {
        let mut rows = 0;
        source.for_each(&mut |batch| {
            rows += batch.len() as u64;
            let attributes = batch.attributes();
            let convert = |column: &mut Column| {
                let (values, losses) = column.conversion.apply(&attributes[column.source].values);
                column.losses.filled += losses.filled;
                column.losses.changed += losses.changed;
                values
            };
            let columns: Vec<_> = self.columns.par_iter_mut().map(convert).collect();
            write(batch, &columns.iter().map(|values| &**values).collect::<Vec<_>>())
        })?;
        if rows != self.rows {
            fail!("an input changed while it was being read");
        }
        Ok(())
    }

    /// Gives `write` each batch as x, y, z and the columns.
    pub fn for_each_with_axes(
        &mut self,
        source: &mut dyn Batches,
        mut write: impl FnMut(&[&Values]) -> Result<()>,
    ) -> Result<()> {
        let scalar = self.coordinate_type;
        self.for_each(source, |batch, columns| {
            let axes = batch.coordinates().as_type(scalar).columns();
            write(&axes.iter().chain(columns.iter().copied()).collect::<Vec<_>>())
        })
    }

    /// The account of a file that has these `fields`.
    pub fn written(self, fields: Vec<String>) -> Written {
        let Self { columns, dropped, mut warnings, .. } = self;
        let is_renamed = |column: &&Column| column.name != column.profile.name && !column.is_copy;
        let renamed = || columns.iter().filter(is_renamed);
        let forced = renamed().filter(|column| !column.has_usual_name);
        let forced: Vec<_> =
            forced.map(|one| format!("{} to {}", one.profile.name, one.name)).collect();
        if !forced.is_empty() {
            warnings.push(format!("renamed, as the format needs: {}", forced.join(", ")));
        }
        // Columns that lost the same way, as the channels of a colour do, share a sentence.
        let mut sentences: Vec<(Vec<&str>, String)> = Vec::new();
        for column in &columns {
            for loss in column.losses_in_words() {
                match sentences.iter_mut().find(|(_, other)| *other == loss) {
                    Some((names, _)) => names.push(&column.profile.name),
                    None => sentences.push((vec![&column.profile.name], loss)),
                }
            }
        }
        warnings
            .extend(sentences.iter().map(|(names, loss)| format!("{}: {loss}", names.join(", "))));
        let renamed = renamed().map(|one| (one.profile.name.clone(), one.name.clone())).collect();
        Written { fields, dropped, renamed, warnings }
    }
}

/// A name that is one word of ASCII, so that it cannot break the header it is written into.
pub(crate) fn one_word(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric() && !"-.()[]".contains(c), "_")
}

impl WriteOptions {
    /// The places of the attributes that are to be written.
    fn chosen_fields(&self, empty: &Cloud) -> Result<Vec<usize>> {
        let Some(names) = &self.fields else { return Ok((0..empty.names().len()).collect()) };
        let mut chosen = Vec::new();
        for name in
            names.iter().filter(|name| !AXES.iter().any(|axis| axis.eq_ignore_ascii_case(name)))
        {
            let index = empty.position(name).ok_or_else(|| empty.no_such_attribute(name))?;
            chosen.extend((!chosen.contains(&index)).then_some(index));
        }
        Ok(chosen)
    }

    /// Fails if [`fields`](Self::fields) names an attribute that these points do not have.
    pub fn check_fields(&self, cloud: &Cloud) -> Result<()> {
        self.chosen_fields(cloud).map(drop)
    }
}
