//! What attributes mean, and how their values change when two files mean them differently.
//!
//! A reader states what its file says in a [`Schema`]. A [`Profile`] adds what an attribute's name
//! and all of its values show. Writers and merges choose a [`Conversion`] from profiles, and never
//! from the batch at hand, so a value's fate does not depend on where in a file it stands.

mod conversion;
pub(crate) mod crs;
mod extent;
mod profile;
mod range;
mod schema;
pub(crate) mod vocabulary;

pub(crate) use conversion::{Change, Conversion, Fill, Losses};
pub(crate) use extent::Extent;
pub(crate) use profile::Profile;
pub(crate) use range::Range;
pub(crate) use schema::{Clock, LasHeader, LasOrigin, Meaning, Schema, Steps, Vlr};
