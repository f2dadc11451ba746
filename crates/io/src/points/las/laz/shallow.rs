//! Stopping the decoder of point formats 0 to 5 before it overflows its stack.
//!
//! It calls itself for each "switch to another sequence" among GPS times. An encoder never writes
//! two of those running, but damaged bytes can stand for millions.

use std::io::{self, Read, Seek, SeekFrom};

/// Far more than decoding a point takes. The depth grows at most sixfold between two reads, which
/// still fits a thread's stack.
const MOST_STACK_BYTES: usize = 128 << 10;

/// A source that fails when it is read from deep within a recursion.
pub(super) struct Shallow<R> {
    source: R,
    start: usize,
}

impl<R> Shallow<R> {
    pub fn new(source: R) -> Self {
        Self { source, start: stack_position() }
    }

    /// Measures from here on, as is needed on another thread.
    pub fn restart(&mut self) {
        self.start = stack_position();
    }

    pub fn into_inner(self) -> R {
        self.source
    }

    #[inline]
    fn check_depth(&self) -> io::Result<()> {
        if stack_position().abs_diff(self.start) > MOST_STACK_BYTES {
            return Err(io::Error::other("the compressed GPS times never end"));
        }
        Ok(())
    }
}

#[inline(always)]
fn stack_position() -> usize {
    let local = 0_u8;
    (&raw const local).addr()
}

impl<R: Read> Read for Shallow<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.check_depth()?;
        self.source.read(into)
    }

    #[inline]
    fn read_exact(&mut self, into: &mut [u8]) -> io::Result<()> {
        self.check_depth()?;
        self.source.read_exact(into)
    }
}

impl<R: Seek> Seek for Shallow<R> {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.source.seek(position)
    }
}
