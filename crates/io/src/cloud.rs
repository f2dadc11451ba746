//! Points with their attributes.

use std::borrow::Cow;
use std::sync::Arc;

use crate::attribute::Attribute;
use crate::coordinates::Coordinates;
use crate::error::{Error, Result, fail};
use crate::meaning::vocabulary::{AXES, find_meant, find_name, make_unique};
use crate::meaning::{Meaning, Schema};
use crate::packed::Records;
use crate::values::Values;

/// Points with their attributes: a whole file or a batch of it.
///
/// A cloud remembers what its file states: the coordinate system, the scale of its colours and so
/// on. One read from LAS or LAZ also carries the file's header and each point's record, so writing
/// it to one of these formats keeps them exactly.
#[derive(Clone, Debug)]
pub struct Cloud {
    coordinates: Coordinates,
    attributes: Vec<Attribute>,
    /// Stands in for `attributes`.
    pub(crate) records: Option<Records>,
    pub(crate) schema: Arc<Schema>,
}

impl Cloud {
    /// Points without attributes.
    pub fn new(coordinates: Coordinates) -> Self {
        Self { coordinates, attributes: Vec::new(), records: None, schema: Arc::default() }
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
        match &self.records {
            Some(records) => Cow::Owned(records.attributes()),
            None => Cow::Borrowed(&self.attributes),
        }
    }

    /// The attribute of this name or, failing that, one that differs only in case and punctuation,
    /// or that has another program's name for it.
    pub fn attribute(&self, name: &str) -> Option<Cow<'_, Values>> {
        Some(self.column(self.position(name)?))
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
        if let Some(meaning) = Arc::make_mut(&mut self.schema).meanings.get_mut(&attribute.name) {
            meaning.forget_values();
        }
        self.replace(attribute);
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
        let select =
            |attribute: &Attribute| Attribute::new(&attribute.name, attribute.values.select(rows));
        Self {
            coordinates: self.coordinates.select(rows),
            attributes: self.attributes.iter().map(select).collect(),
            records: self.records.as_ref().map(|records| records.select(rows)),
            schema: self.schema.clone(),
        }
    }

    /// Appends the points of `others`, and returns the attributes that were dropped because not
    /// every cloud has them. Types that differ become one that holds both.
    ///
    /// The numbers stay as they are. [`PointFiles`](crate::PointFiles) merges by their meaning.
    pub fn append(&mut self, others: impl IntoIterator<Item = Self>) -> Vec<String> {
        let others: Vec<_> = others.into_iter().collect();
        self.coordinates.append(&others.iter().map(Self::coordinates).collect::<Vec<_>>());
        if let Some(records) = &mut self.records {
            let more = others.iter().filter_map(|other| other.records.as_ref());
            records.bytes.reserve(more.map(|records| records.bytes.len()).sum());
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
        if !Arc::ptr_eq(&self.schema, &other.schema) {
            keep_what_holds_for_both(Arc::make_mut(&mut self.schema), &other.schema);
        }
        if let (Some(ours), Some(theirs)) = (&mut self.records, &other.records)
            && ours.layout == theirs.layout
        {
            ours.bytes.extend_from_slice(&theirs.bytes);
            return Vec::new();
        }
        self.decode_records();
        other.decode_records();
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
        columns.retain(|column| column.name != "_");
        Ok(Self::with_attributes(coordinates, columns))
    }

    pub(crate) fn with_attributes(
        coordinates: Coordinates,
        mut attributes: Vec<Attribute>,
    ) -> Self {
        make_unique(attributes.iter_mut().map(|attribute| &mut attribute.name));
        Self { attributes, ..Self::new(coordinates) }
    }

    pub(crate) fn into_coordinates(self) -> Coordinates {
        self.coordinates
    }

    pub(crate) fn names(&self) -> Vec<&String> {
        match &self.records {
            Some(records) => records.layout.fields.iter().map(|field| &field.name).collect(),
            None => self.attributes.iter().map(|attribute| &attribute.name).collect(),
        }
    }

    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        find_meant(&self.names(), name)
    }

    pub(crate) fn no_such_attribute(&self, name: &str) -> Error {
        let names: Vec<_> =
            AXES.into_iter().chain(self.names().into_iter().map(|name| &**name)).collect();
        Error::new(format!(
            "the points have no attribute {name:?}; they have: {}",
            names.join(", ")
        ))
    }

    pub(crate) fn column(&self, index: usize) -> Cow<'_, Values> {
        match &self.records {
            Some(records) => Cow::Owned(records.column(index)),
            None => Cow::Borrowed(&self.attributes[index].values),
        }
    }

    pub(crate) fn meaning(&self, index: usize) -> Meaning {
        self.schema.meaning(self.names()[index])
    }

    /// Sets an attribute of the right length, and leaves what is known of it.
    pub(crate) fn replace(&mut self, attribute: Attribute) {
        self.decode_records();
        match self.attributes.iter_mut().find(|other| other.name == attribute.name) {
            Some(other) => *other = attribute,
            None => self.attributes.push(attribute),
        }
    }

    /// The attributes, without a copy where they are not in records.
    pub(crate) fn take_attributes(&mut self) -> Vec<Attribute> {
        self.decode_records();
        std::mem::take(&mut self.attributes)
    }

    fn decode_records(&mut self) {
        if let Some(records) = self.records.take() {
            self.attributes = records.attributes();
        }
    }
}

fn find_attribute(attributes: &[Attribute], name: &str) -> Option<usize> {
    find_name(attributes.iter().map(|attribute| &attribute.name), name)
}

fn keep_what_holds_for_both(ours: &mut Schema, theirs: &Schema) {
    ours.viewpoint = ours.viewpoint.filter(|_| ours.viewpoint == theirs.viewpoint);
    ours.grid = ours.grid.filter(|_| ours.grid == theirs.grid);
    ours.decimals = ours.decimals.zip(theirs.decimals).map(|(ours, theirs)| ours.max(theirs));
    let headers = ours.las.as_ref().zip(theirs.las.as_ref());
    ours.is_merged |= headers.is_some_and(|(ours, theirs)| ours.block != theirs.block);
    ours.las = ours.las.take().or_else(|| theirs.las.clone());
    ours.crs = ours.crs.take().or_else(|| theirs.crs.clone());
    for (name, meaning) in &mut ours.meanings {
        let other = theirs.meaning(name);
        if *meaning != other {
            meaning.forget_values();
            meaning.range = meaning.range.filter(|_| meaning.range == other.range);
            meaning.no_data = meaning.no_data.filter(|_| meaning.no_data == other.no_data);
        }
    }
}
