//! Cutting a stream at line ends, and parsing the blocks on all cores while the next are read.

use std::io::Read;

use rayon::prelude::*;

use crate::Result;
use crate::error::fail;

const BLOCK_LEN: usize = 1 << 20;

struct Cutter<R> {
    source: R,
    newline: u8,
    /// The start of a line that the last block ended in.
    rest: Vec<u8>,
    ended: bool,
}

impl<R: Read> Cutter<R> {
    /// Fills each block with whole lines. Blocks past the end of the stream are empty.
    fn fill(&mut self, blocks: &mut [Vec<u8>]) -> Result<()> {
        for block in blocks {
            // Resized and not cleared, so that the memory is not zeroed again for each read.
            block.resize(if self.ended { 0 } else { BLOCK_LEN }, 0);
            let mut len = self.rest.len();
            block[..len].copy_from_slice(&self.rest);
            self.rest.clear();
            while len < block.len() && !self.ended {
                let count = self.source.read(&mut block[len..])?;
                (len, self.ended) = (len + count, count == 0);
            }
            block.truncate(len);
            if !self.ended {
                let Some(end) = memchr::memrchr(self.newline, block) else {
                    fail!("a line is longer than {BLOCK_LEN} bytes");
                };
                self.rest.extend(block.drain(end + 1..));
            }
        }
        Ok(())
    }
}

pub(crate) struct Blocks<R> {
    cutter: Cutter<R>,
    next_line: u64,
    ready: Vec<Vec<u8>>,
    spare: Vec<Vec<u8>>,
}

impl<R: Read + Send> Blocks<R> {
    pub fn new(source: R, newline: u8, first_line: u64) -> Self {
        let cutter = Cutter { source, newline, rest: Vec::new(), ended: false };
        Self { cutter, next_line: first_line, ready: Vec::new(), spare: Vec::new() }
    }

    /// What `parse` makes of the next blocks, each with the number of its first line. None at the end.
    ///
    /// `parse` also gives a block's number of lines, and counts the line of an error from 0.
    pub fn parse_next<T: Send>(
        &mut self,
        parse: impl Fn(&[u8]) -> Result<(T, u64)> + Sync,
    ) -> Result<Vec<(T, u64)>> {
        let Self { cutter, next_line, ready, spare } = self;
        if ready.is_empty() {
            *ready = vec![Vec::new(); 4 * rayon::current_num_threads().min(16)];
            spare.clone_from(ready);
            cutter.fill(ready)?;
        }
        let (filled, parsed): (_, Vec<Result<_>>) = rayon::join(
            || cutter.fill(spare),
            || {
                ready
                    .par_iter()
                    .filter(|block| !block.is_empty())
                    .map(|block| parse(block))
                    .collect()
            },
        );
        let mut outcomes = Vec::new();
        for result in parsed {
            let (outcome, lines) = result.map_err(|error| match error.line() {
                Some(line) => error.at_line(*next_line + line),
                None => error,
            })?;
            outcomes.push((outcome, *next_line));
            *next_line += lines;
        }
        filled?;
        std::mem::swap(ready, spare);
        Ok(outcomes)
    }
}
