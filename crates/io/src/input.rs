//! An open file that several readers can go through at once, and that knows how much was read.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use crate::error::fail;
use crate::{Error, Result};

/// A position in a file. Clones move independently.
#[derive(Clone)]
pub(crate) struct Input {
    shared: Arc<Shared>,
    position: u64,
}

struct Shared {
    file: Mutex<File>,
    len: u64,
    bytes_read: AtomicU64,
    warnings: Mutex<Vec<String>>,
}

impl Input {
    pub fn open(path: &Path) -> Result<Self> {
        // Asked before opening, which would block on a named pipe.
        let metadata = path.metadata()?;
        if !metadata.is_file() {
            fail!("this is not a regular file");
        }
        let shared = Shared {
            file: Mutex::new(File::open(path)?),
            len: metadata.len(),
            bytes_read: AtomicU64::new(0),
            warnings: Mutex::default(),
        };
        Ok(Self { shared: Arc::new(shared), position: 0 })
    }

    pub fn len(&self) -> u64 {
        self.shared.len
    }

    pub fn remaining(&self) -> u64 {
        self.len().saturating_sub(self.position)
    }

    pub fn bytes_read(&self) -> u64 {
        self.shared.bytes_read.load(Ordering::Relaxed)
    }

    /// Starts the count of bytes anew, for a reader that has looked through the file first.
    pub fn forget_bytes_read(&self) {
        self.shared.bytes_read.store(0, Ordering::Relaxed);
    }

    /// Notes something about the file that its user should know.
    pub fn warn(&self, warning: impl Into<String>) {
        self.shared.warnings.lock().unwrap_or_else(PoisonError::into_inner).push(warning.into());
    }

    pub fn warnings(&self) -> Vec<String> {
        self.shared.warnings.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Warns if a whole further row follows here that is more than padding.
    pub fn warn_of_more_rows(&self, counted: u64, row_len: usize) -> Result<()> {
        let rest = read_bytes(&mut self.clone(), self.remaining().min(1 << 16))?;
        let is_padding = |byte: &u8| *byte == 0 || byte.is_ascii_whitespace();
        if rest.len() >= row_len && !rest.iter().all(is_padding) {
            self.warn(format!(
                "the header counts {counted} points, but {} more bytes follow, which are not read",
                self.remaining()
            ));
        }
        Ok(())
    }

    pub fn at(&self, position: u64) -> Self {
        Self { shared: self.shared.clone(), position }
    }

    /// Fails unless `count` items of `size` bytes follow.
    pub fn expect(&self, count: u64, size: usize, items: &str) -> Result<()> {
        expect_room(self.remaining(), count, size, items)
    }
}

pub(crate) fn expect_room(available: u64, count: u64, size: usize, items: &str) -> Result<()> {
    let needed = u128::from(count) * size as u128;
    if needed > u128::from(available) {
        return Err(Error::damaged(format!(
            "the header promises {count} {items}, which take {needed} bytes, but {available} follow"
        )));
    }
    Ok(())
}

/// Reads exactly `len` bytes. Memory grows with what arrives, so a false `len` is harmless.
pub(crate) fn read_bytes(source: &mut impl Read, len: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(len.min(1 << 24) as usize);
    source.take(len).read_to_end(&mut bytes)?;
    if (bytes.len() as u64) < len {
        return Err(Error::damaged(format!(
            "{len} more bytes were expected, but {} follow",
            bytes.len()
        )));
    }
    Ok(bytes)
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.remaining() == 0 {
            return Ok(0);
        }
        let mut file = self.shared.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.position))?;
        let count = file.read(buffer)?;
        self.position += count as u64;
        self.shared.bytes_read.fetch_add(count as u64, Ordering::Relaxed);
        Ok(count)
    }
}

impl Seek for Input {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.len().checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
