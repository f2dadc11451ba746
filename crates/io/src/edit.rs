//! Carrying what a file stated through edits and pickles, which see only columns.

use std::sync::Arc;

use crate::attribute::Attribute;
use crate::cloud::Cloud;
use crate::coordinates::Coordinates;
use crate::error::{Error, Result};
use crate::meaning::Schema;

impl Cloud {
    /// These columns, as a later state of this cloud. If no attribute differs, LAS records stay.
    #[doc(hidden)]
    pub fn edited(&self, coordinates: Coordinates, attributes: Vec<Attribute>) -> Result<Self> {
        let before = self.attributes();
        let is_unchanged = |new: &Attribute| {
            before.iter().any(|old| old.name == new.name && old.values.is_identical(&new.values))
        };
        let keeps_all = attributes.len() == before.len() && attributes.iter().all(is_unchanged);
        let mut cloud = Self::new(coordinates);
        cloud.schema = self.schema.clone();
        if keeps_all && self.records.is_some() && cloud.len() == self.len() {
            cloud.records = self.records.clone();
            return Ok(cloud);
        }
        for attribute in attributes {
            if is_unchanged(&attribute) && attribute.values.len() == cloud.len() {
                cloud.replace(attribute);
            } else {
                cloud.set_attribute(attribute)?;
            }
        }
        Ok(cloud)
    }

    /// All that is known of the points but their columns, in a form that later releases read.
    #[doc(hidden)]
    pub fn metadata(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        ciborium::into_writer(&self.schema, &mut bytes).expect("writing to memory cannot fail");
        bytes
    }

    /// Takes on the [`metadata`](Self::metadata) of a cloud that had these columns.
    #[doc(hidden)]
    pub fn set_metadata(&mut self, bytes: &[u8]) -> Result<()> {
        let schema: Schema = ciborium::from_reader(bytes).map_err(Error::damaged)?;
        self.schema = Arc::new(schema);
        Ok(())
    }
}
