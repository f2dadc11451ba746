//! The files of real data, in the folder that `POINTMILL_DATA` names.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result};

/// A file whose contents are read at most once by a process.
pub struct DataFile<T> {
    name: &'static str,
    read: fn(&Path) -> Result<T>,
    contents: OnceLock<T>,
}

impl<T> DataFile<T> {
    pub const fn new(name: &'static str, read: fn(&Path) -> Result<T>) -> Self {
        Self { name, read, contents: OnceLock::new() }
    }

    fn path(&self) -> Option<PathBuf> {
        let folder = PathBuf::from(std::env::var_os("POINTMILL_DATA")?);
        Some(folder.join(self.name)).filter(|path| path.is_file())
    }

    pub fn is_missing(&self) -> bool {
        self.path().is_none()
    }

    pub fn contents(&self) -> Result<&T> {
        if let Some(contents) = self.contents.get() {
            return Ok(contents);
        }
        let path = self.path().with_context(|| format!("POINTMILL_DATA has no {}", self.name))?;
        let contents = (self.read)(&path).with_context(|| format!("reading {}", path.display()))?;
        Ok(self.contents.get_or_init(|| contents))
    }
}
