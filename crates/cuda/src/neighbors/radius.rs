//! Radius lists. See `radius_packets.cu`, `radius_long.cu` and `radius_alone.cu`.

use pointmill_core::Result;
use pointmill_gpu::array::Array;
use pointmill_gpu::neighbors::{RadiusWalk, RowCounts, Walk};
use pointmill_gpu::status::Scalar;
use pointmill_kernels_cuda::radius_alone::RadiusAlone;
use pointmill_kernels_cuda::radius_long::RadiusLong;
use pointmill_kernels_cuda::radius_packets::{RadiusCount, RadiusFill};
use pointmill_kernels_cuda::tuning::{MOST_NOTES, SHORT_ROW, SORTED_RUN};

use super::plan::{WARP, alone_blocks, goes_in_packets, long_blocks, packet_blocks};
use crate::call::CudaCall;

/// # Safety
/// `output` has a count for each query or, with `splits`, all their entries. `deferred` has as many
/// positions of queries as it counts.
unsafe fn radius_alone(
    call: &CudaCall,
    walk: &Walk,
    report: &RowCounts,
    deferred: Option<(&Array<u32>, &Scalar<u32>)>,
    splits: Option<&Array<i64>>,
    output: &Array<u32>,
) -> Result<()> {
    call.takes("radius.alone");
    let kernel = RadiusAlone {
        f64: walk.tree.f64,
        search: walk.search,
        arranged: &walk.tree.arranged,
        nodes: &walk.tree.nodes,
        batch: walk.tree.batch.as_deref(),
        queries: &walk.queries.arranged,
        query_batch: walk.queries.batch.as_deref(),
        deferred: deferred.map(|(positions, _)| &**positions),
        deferred_count: deferred.map_or(&report.tally, |(_, count)| count),
        splits: splits.map(|splits| &**splits),
        output,
        tally: &report.tally,
        longest: &report.longest,
    };
    // SAFETY: the caller promises the same, and the walk describes its own trees.
    unsafe { call.launch(alone_blocks(call, walk), &kernel) }
}

/// What packets have noted of the points in their rows.
pub struct Notes {
    notes: Array<[u32; 2]>,
    spans: Array<[u32; 2]>,
}

// SAFETY: all these kernels take just the points whose `distance2` is within the radius.
unsafe impl RadiusWalk for CudaCall {
    type Notes = Option<Notes>;

    fn count(&self, walk: &Walk, report: &RowCounts) -> Result<(Array<u32>, Option<Notes>)> {
        let (counts, packets) = (self.array(&[walk.queries.count])?, packet_blocks(walk));
        if !goes_in_packets(&walk.search, self.own) {
            // SAFETY: there is a count for each query.
            unsafe { radius_alone(self, walk, report, None, None, &counts) }?;
            return Ok((counts, None));
        }
        self.takes("radius.packets");
        let room = (packets * self.own.notes_a_packet).max(self.own.fewest_notes);
        let room = room.min(packets * MOST_NOTES as usize);
        let notes = Notes { notes: self.array(&[room, WARP])?, spans: self.array(&[packets])? };
        let noted = &self.scalar()?;
        let kernel = RadiusCount {
            f64: walk.tree.f64,
            search: walk.search,
            arranged: &walk.tree.arranged,
            nodes: &walk.tree.nodes,
            batch: walk.tree.batch.as_deref(),
            queries: &walk.queries.arranged,
            query_batch: walk.queries.batch.as_deref(),
            counts: &counts,
            room: room as u32,
            notes: &notes.notes,
            spans: &notes.spans,
            noted,
            tally: &report.tally,
            longest: &report.longest,
        };
        // SAFETY: the arrays have just been made to fit, and the walk describes its own trees.
        unsafe { self.launch(packets, &kernel) }?;
        Ok((counts, Some(notes)))
    }

    unsafe fn fill(
        &self,
        walk: &Walk,
        report: &RowCounts,
        notes: Option<Notes>,
        longest: usize,
        splits: &Array<i64>,
        indices: &Array<u32>,
    ) -> Result<usize> {
        let Some(Notes { notes, spans }) = &notes else {
            // SAFETY: the caller promises the rows.
            unsafe { radius_alone(self, walk, report, None, Some(splits), indices) }?;
            return Ok(SORTED_RUN as usize);
        };
        let (deferred, deferred_count) = (&self.array(&[walk.queries.count])?, &self.scalar()?);
        let (long_packets, long_count) = (&self.array(&[packet_blocks(walk)])?, &self.scalar()?);
        let (f64, rows, queries) = (walk.tree.f64, walk.search.queries, &walk.queries.arranged);
        let kernel = RadiusFill {
            f64,
            rows,
            queries,
            notes,
            spans,
            splits,
            indices,
            deferred,
            deferred_count,
            long_packets,
            long_count,
        };
        // SAFETY: the caller promises the rows, and every query and every packet can be listed.
        unsafe { self.launch(packet_blocks(walk), &kernel) }?;
        if longest <= SHORT_ROW as usize {
            return Ok(SORTED_RUN as usize);
        }
        self.takes("radius.long");
        let kernel = RadiusLong {
            f64,
            search: walk.search,
            arranged: &walk.tree.arranged,
            nodes: &walk.tree.nodes,
            batch: walk.tree.batch.as_deref(),
            queries,
            query_batch: walk.queries.batch.as_deref(),
            long_packets,
            long_count,
            splits,
            indices,
            deferred,
            deferred_count,
        };
        let deferred = Some((deferred, deferred_count));
        // SAFETY: as above, and no query of a listed packet has been deferred yet.
        unsafe {
            self.launch(long_blocks(self, walk), &kernel)?;
            radius_alone(self, walk, report, deferred, Some(splits), indices)?;
        }
        Ok(SORTED_RUN as usize)
    }
}
