//! Points that can be gone through more than once.

use crate::cloud::Cloud;
use crate::error::Result;

pub(crate) trait Batches {
    /// No points, but the coordinate type, the attributes and the schema of every batch.
    fn empty(&self) -> Cloud;

    /// The number of points, if it is known without going through them.
    fn known_len(&self) -> Option<u64>;

    /// Whether every point is still where its LAS record says, by the schema's grid.
    fn is_unmoved(&self) -> bool;

    fn for_each(&mut self, visit: &mut dyn FnMut(&Cloud) -> Result<()>) -> Result<()>;
}

impl Batches for &Cloud {
    fn empty(&self) -> Cloud {
        self.select(&[])
    }

    fn known_len(&self) -> Option<u64> {
        Some(self.len() as u64)
    }

    fn is_unmoved(&self) -> bool {
        self.records.as_ref().zip(self.schema.grid).is_some_and(|(records, grid)| {
            records.positions(grid).enumerate().all(|(row, position)| {
                position == self.coordinates().get(row)
                    && position.iter().all(|value| value.is_finite())
            })
        })
    }

    fn for_each(&mut self, visit: &mut dyn FnMut(&Cloud) -> Result<()>) -> Result<()> {
        visit(self)
    }
}
