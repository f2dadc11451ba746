//! Cutting a stream at line ends, and parsing the blocks on all cores while the next are read.

use std::io::Read;

use rayon::prelude::*;

use super::rows::Table;
use crate::error::fail;
use crate::{Attribute, Cloud, Result};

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

pub(super) struct Blocks<R> {
    cutter: Cutter<R>,
    table: Table,
    next_line: u64,
    ready: Vec<Vec<u8>>,
    spare: Vec<Vec<u8>>,
}

impl<R: Read + Send> Blocks<R> {
    pub fn new(source: R, table: Table, first_line: u64) -> Self {
        let cutter =
            Cutter { source, newline: table.dialect.newline, rest: Vec::new(), ended: false };
        Self { cutter, table, next_line: first_line, ready: Vec::new(), spare: Vec::new() }
    }

    /// The next batches, each with the sum of the counts that stand in it. None at the end.
    pub fn parse_next(
        &mut self,
        finish: impl Fn(Vec<Attribute>) -> Result<Cloud> + Sync,
    ) -> Result<Vec<(Cloud, u64)>> {
        let Self { cutter, table, next_line, ready, spare } = self;
        if ready.is_empty() {
            *ready = vec![Vec::new(); 4 * rayon::current_num_threads().min(16)];
            spare.clone_from(ready);
            cutter.fill(ready)?;
        }
        let parse = |block: &Vec<u8>| {
            let rows = table.parse(block)?;
            Ok((finish(rows.columns)?, rows.counts, rows.lines))
        };
        let (filled, parsed): (_, Vec<Result<_>>) = rayon::join(
            || cutter.fill(spare),
            || ready.par_iter().filter(|block| !block.is_empty()).map(parse).collect(),
        );
        let mut batches = Vec::new();
        for result in parsed {
            let (cloud, counts, lines) = result.map_err(|error| match error.line() {
                Some(line) => error.at_line(*next_line + line),
                None => error,
            })?;
            *next_line += lines;
            batches.push((cloud, counts));
        }
        filled?;
        std::mem::swap(ready, spare);
        Ok(batches)
    }
}
