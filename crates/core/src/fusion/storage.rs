//! A volume in the memory of one engine.

use std::any::Any;
use std::fmt;

use super::lattice::Lattice;
use crate::{Error, Result, View};

/// How a backend keeps a volume. Its blocks are in any order, and each has an observed sample.
#[doc(hidden)]
pub trait Store: Any + Send + Sync {
    /// i32 `[n, 3]`.
    fn coords(&self) -> View<'_>;

    /// The array that has position `number` in [`Lattice::widths`], as f32 of a `shape` that has as
    /// many elements.
    fn array(&self, number: usize, shape: &[usize]) -> View<'_>;
}

/// The samples of a TSDF, which only the engine that made them can use.
pub struct TsdfStorage {
    lattice: Lattice,
    store: Box<dyn Store>,
}

#[doc(hidden)]
impl TsdfStorage {
    pub fn new(lattice: &Lattice, store: impl Store) -> Self {
        Self { lattice: *lattice, store: Box::new(store) }
    }

    pub fn lattice(&self) -> &Lattice {
        &self.lattice
    }

    pub fn store(&self) -> &dyn Store {
        &*self.store
    }

    /// What the backend made, if it is an `S`, `is_own`, and lies on `lattice`.
    pub fn own<S: Store>(
        &mut self,
        lattice: &Lattice,
        is_own: impl FnOnce(&S) -> bool,
    ) -> Result<&mut S> {
        let store: &mut dyn Any = &mut *self.store;
        let own = store.downcast_mut().filter(|store| is_own(store) && self.lattice == *lattice);
        own.ok_or_else(|| {
            let rule = "an engine fuses only into its own, with a job that was made for it";
            Error::invalid("the volume", "another engine's or another job's", rule)
        })
    }
}

impl fmt::Debug for TsdfStorage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let blocks = self.store.coords().shape()[0];
        f.debug_struct("TsdfStorage")
            .field("lattice", &self.lattice)
            .field("blocks", &blocks)
            .finish()
    }
}
