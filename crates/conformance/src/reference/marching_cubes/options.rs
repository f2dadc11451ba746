//! What a caller chooses.

use pointmill::Inside;

use super::frame::Placement;

/// The fields of [`pointmill::MeshOptions`] that change the answer.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs)]
pub struct Options {
    pub level: f64,
    pub inside: Inside,
    pub min_weight: f64,
    pub placement: Placement,
    pub index_offset: [i64; 3],
    pub clean_up: bool,
}
