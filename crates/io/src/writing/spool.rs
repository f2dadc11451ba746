//! Turning batches of rows into whole columns, for formats that store one column after another.

use std::io::{Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;

use tempfile::SpooledTempFile;

use crate::error::Result;

/// More than this goes to a nameless file, which vanishes with the process.
const MOST_IN_MEMORY: usize = 1 << 26;

pub(crate) struct Spool {
    store: SpooledTempFile,
    /// The part of each column's place that has been filled.
    filled: Vec<Range<u64>>,
}

impl Spool {
    /// Room for columns of so many bytes each, in `folder` if memory is not enough.
    pub fn new(folder: &Path, lens: impl IntoIterator<Item = u64>) -> Result<Self> {
        let mut end = 0;
        let place = |len| {
            end += len;
            end - len..end - len
        };
        let filled = lens.into_iter().map(place).collect();
        let mut store = tempfile::spooled_tempfile_in(MOST_IN_MEMORY, folder);
        store.set_len(end)?;
        Ok(Self { store, filled })
    }

    pub fn append(&mut self, column: usize, bytes: &[u8]) -> Result<()> {
        self.store.seek(SeekFrom::Start(self.filled[column].end))?;
        self.filled[column].end += bytes.len() as u64;
        Ok(self.store.write_all(bytes)?)
    }

    pub fn column(&mut self, column: usize) -> Result<impl Read> {
        let Range { start, end } = self.filled[column];
        self.store.seek(SeekFrom::Start(start))?;
        Ok((&mut self.store).take(end - start))
    }
}
