//! Points with their attributes.

use std::borrow::Cow;
use std::sync::Arc;

use rayon::prelude::*;

use crate::error::fail;
use crate::points::LasHeader;
use crate::{Coordinates, Result, Values};

/// One named value for each point.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Attribute {
    /// The name, as the file spells it.
    pub name: String,
    /// The values, in the order of the points.
    pub values: Values,
}

impl Attribute {
    /// Names a column of values.
    pub fn new(name: impl Into<String>, values: impl Into<Values>) -> Self {
        Self { name: name.into(), values: values.into() }
    }
}

/// Points with their attributes: a whole file or a batch of it.
///
/// A cloud read from LAS or LAZ carries the file's header and each point's record, so writing it
/// to one of these formats keeps them exactly.
#[derive(Clone, Debug)]
pub struct Cloud {
    coordinates: Coordinates,
    attributes: Vec<Attribute>,
    pub(crate) las_header: Option<Arc<LasHeader>>,
    /// Stands in for `attributes`, laid out as `las_header` says.
    pub(crate) las_records: Option<Vec<u8>>,
    /// A PCD file's sensor position and quaternion.
    pub(crate) viewpoint: Option<[f64; 7]>,
}

impl Cloud {
    /// Points without attributes.
    pub fn new(coordinates: Coordinates) -> Self {
        Self {
            coordinates,
            attributes: Vec::new(),
            las_header: None,
            las_records: None,
            viewpoint: None,
        }
    }

    /// The number of points.
    pub fn len(&self) -> usize {
        self.coordinates.len()
    }

    /// Whether there are no points.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Where the points are.
    pub fn coordinates(&self) -> &Coordinates {
        &self.coordinates
    }

    /// Everything but the coordinates. LAS records are decoded on each call.
    pub fn attributes(&self) -> Cow<'_, [Attribute]> {
        match self.records() {
            Some((header, records)) => header
                .fields
                .par_iter()
                .map(|field| field.decode(records, header.record_len))
                .collect(),
            None => Cow::Borrowed(&self.attributes),
        }
    }

    /// The attribute of this name or, failing that, one that differs only in case and punctuation.
    pub fn attribute(&self, name: &str) -> Option<Cow<'_, Values>> {
        match self.records() {
            Some((header, records)) => {
                let field =
                    &header.fields[find_name(header.fields.iter().map(|field| &field.name), name)?];
                Some(Cow::Owned(field.decode(records, header.record_len).values))
            }
            None => Some(Cow::Borrowed(
                &self.attributes[find_attribute(&self.attributes, name)?].values,
            )),
        }
    }

    /// Adds an attribute, or replaces the one of the same name. It must have a value for each point.
    pub fn set_attribute(&mut self, attribute: Attribute) -> Result<()> {
        if attribute.values.len() != self.len() {
            fail!(
                "{:?} has {} values for {} points",
                attribute.name,
                attribute.values.len(),
                self.len()
            );
        }
        self.decode_records();
        match self.attributes.iter_mut().find(|other| other.name == attribute.name) {
            Some(other) => *other = attribute,
            None => self.attributes.push(attribute),
        }
        Ok(())
    }

    /// Moves the points. There must be a position for each.
    pub fn set_coordinates(&mut self, coordinates: Coordinates) -> Result<()> {
        if coordinates.len() != self.len() {
            fail!("{} positions were given for {} points", coordinates.len(), self.len());
        }
        self.coordinates = coordinates;
        Ok(())
    }

    /// The points at `rows`, in that order.
    ///
    /// # Panics
    /// If a row is out of bounds.
    pub fn select(&self, rows: &[usize]) -> Self {
        let las_records = self.records().map(|(header, records)| {
            let len = header.record_len;
            let mut chosen = vec![0; rows.len() * len];
            let copy = |(record, &row): (&mut [u8], &usize)| {
                record.copy_from_slice(&records[row * len..][..len])
            };
            chosen.par_chunks_exact_mut(len).zip(rows).for_each(copy);
            chosen
        });
        let select =
            |attribute: &Attribute| Attribute::new(&attribute.name, attribute.values.select(rows));
        Self {
            coordinates: self.coordinates.select(rows),
            attributes: self.attributes.iter().map(select).collect(),
            las_header: self.las_header.clone(),
            las_records,
            viewpoint: self.viewpoint,
        }
    }

    /// Appends the points of `others`, and returns the attributes that were dropped because not
    /// every cloud has them. Types that differ become one that holds both.
    pub fn append(&mut self, others: impl IntoIterator<Item = Self>) -> Vec<String> {
        let others: Vec<_> = others.into_iter().collect();
        self.coordinates.append(&others.iter().map(Self::coordinates).collect::<Vec<_>>());
        if let Some(records) = &mut self.las_records {
            records.reserve(others.iter().filter_map(Self::records).map(|(_, r)| r.len()).sum());
        }
        let mut dropped = Vec::new();
        for name in others.into_iter().flat_map(|other| self.append_attributes(other)) {
            if !dropped.contains(&name) {
                dropped.push(name);
            }
        }
        dropped
    }

    fn append_attributes(&mut self, mut other: Self) -> Vec<String> {
        if self.viewpoint != other.viewpoint {
            self.viewpoint = None;
        }
        if let (Some(ours), Some(theirs)) = (&mut self.las_header, &other.las_header)
            && let Some(merged) = ours.merged_with(theirs)
        {
            *ours = Arc::new(merged);
        }
        if let (Some((ours, _)), Some((theirs, more))) = (self.records(), other.records())
            && ours.same_records(theirs)
        {
            self.las_records.get_or_insert_default().extend_from_slice(more);
            return Vec::new();
        }
        self.decode_records();
        other.decode_records();
        self.las_header = self.las_header.take().or(other.las_header);
        let mut dropped = Vec::new();
        self.attributes.retain_mut(|attribute| {
            let twin = find_attribute(&other.attributes, &attribute.name);
            match twin {
                Some(twin) => attribute.values.append(other.attributes.remove(twin).values),
                None => dropped.push(attribute.name.clone()),
            }
            twin.is_some()
        });
        dropped.extend(other.attributes.into_iter().map(|attribute| attribute.name));
        dropped
    }

    /// A cloud from columns of equal length, three of which are called x, y and z.
    pub(crate) fn from_columns(mut columns: Vec<Attribute>) -> Result<Self> {
        let names: Vec<_> = columns.iter().map(|column| column.name.clone()).collect();
        let mut take = |axis| match find_attribute(&columns, axis) {
            Some(index) => Ok(columns.remove(index).values),
            None => fail!("the points have no {axis}; their fields are: {}", names.join(", ")),
        };
        let coordinates = Coordinates::from_axes([&take("x")?, &take("y")?, &take("z")?])?;
        Ok(Self::with_attributes(coordinates, columns))
    }

    pub(crate) fn with_attributes(
        coordinates: Coordinates,
        mut attributes: Vec<Attribute>,
    ) -> Self {
        attributes.retain(|attribute| attribute.name != "_");
        make_unique(attributes.iter_mut().map(|attribute| &mut attribute.name));
        Self { attributes, ..Self::new(coordinates) }
    }

    pub(crate) fn records(&self) -> Option<(&LasHeader, &[u8])> {
        Some((self.las_header.as_ref()?, self.las_records.as_ref()?))
    }

    fn decode_records(&mut self) {
        if self.las_records.is_some() {
            self.attributes = self.attributes().into_owned();
            self.las_records = None;
        }
    }
}

/// `GpsTime`, `gps_time` and `GPS time` are one name.
pub(crate) fn plain_name(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

pub(crate) fn find_name<'a>(
    mut names: impl Iterator<Item = &'a String> + Clone,
    name: &str,
) -> Option<usize> {
    names.clone().position(|other| other == name).or_else(|| {
        let plain = plain_name(name);
        names.position(|other| plain_name(other) == plain)
    })
}

pub(crate) fn find_attribute(attributes: &[Attribute], name: &str) -> Option<usize> {
    find_name(attributes.iter().map(|attribute| &attribute.name), name)
}

/// Numbers the names that repeat an earlier one.
pub(crate) fn make_unique<'a>(names: impl Iterator<Item = &'a mut String>) {
    let mut seen = std::collections::HashSet::new();
    for (position, name) in names.enumerate() {
        while !seen.insert(name.clone()) {
            *name = format!("{name}_{}", position + 1);
        }
    }
}
