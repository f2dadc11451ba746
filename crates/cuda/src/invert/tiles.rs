//! What both ways of splitting begin and end with. See `invert_split.cu` and `invert_settle.cu`.

use pointmill_core::Result;
use pointmill_gpu::array::Array;
use pointmill_gpu::device::Shape;
use pointmill_gpu::invert::Entries;
use pointmill_gpu::primitives::{Lists, Payload, Primitives};
use pointmill_gpu::status::Scalar;
use pointmill_kernels::launch::Memory;
use pointmill_kernels_cuda::invert_settle::InvertSettle;
use pointmill_kernels_cuda::invert_split::{InvertFindRows, InvertTranspose};
use pointmill_kernels_cuda::tuning::{INVERT_BUCKET, INVERT_STEP, INVERT_TILE, INVERT_WINDOW};

use crate::call::CudaCall;

pub const TILE: usize = INVERT_TILE as usize;
pub const WINDOW: usize = INVERT_WINDOW as usize;
/// The tiles whose starts are turned round together.
const GROUP: usize = 32;
/// Blocks enough to fill a card, for the transposition.
const TRANSPOSING_BLOCKS: usize = 2048;

/// Tiles of records, each in the order of its buckets.
pub struct Tiles {
    pub count: usize,
    pub records: Array<[u32; 2]>,
    pub starts: Array<u16>,
    pub windows: Array<[u32; 2]>,
    /// Set once the tiles have proved useless.
    pub too_wide: Scalar<u32>,
    /// Whether that can happen, and so must be waited for.
    may_fail: bool,
}

impl Tiles {
    pub fn new(
        call: &CudaCall,
        count: usize,
        too_wide: Scalar<u32>,
        may_fail: bool,
    ) -> Result<Self> {
        let (records, starts) = (call.array(&[count, TILE])?, call.array(&[count, WINDOW])?);
        Ok(Self { count, records, starts, windows: call.array(&[count])?, too_wide, may_fail })
    }

    pub fn have_failed(&self) -> Result<bool> {
        Ok(self.may_fail && self.too_wide.read()? != 0)
    }
}

/// Entries that are to be split into `buckets` of 2 to the `low_bits` targets.
pub struct Splitting<'a> {
    pub call: &'a CudaCall,
    pub entries: &'a Entries,
    pub low_bits: u32,
    pub buckets: usize,
    pub step_rows: Option<Array<u32>>,
}

impl<'a> Splitting<'a> {
    pub fn new(call: &'a CudaCall, entries: &'a Entries, low_bits: u32) -> Result<Self> {
        let buckets = (entries.limit as usize).div_ceil(1 << low_bits);
        Ok(Self { call, entries, low_bits, buckets, step_rows: step_rows(call, entries)? })
    }

    pub fn attributes(&self) -> Option<&Memory<u32>> {
        match &self.entries.second {
            Some(Payload::Values(values)) => Some(values),
            _ => None,
        }
    }

    /// Gives nothing if the targets of neighbouring tiles lie too far apart.
    pub fn settle(&self, tiles: &Tiles) -> Result<Option<Lists>> {
        let Self { call, entries: &Entries { count, limit, .. }, low_bits, buckets, .. } = *self;
        let Tiles { records, starts, windows, too_wide, .. } = tiles;
        let groups = tiles.count.div_ceil(GROUP);
        let lanes = TRANSPOSING_BLOCKS.div_ceil(groups).min(GROUP);
        let (sizes, reaches) = (&call.zeroed(buckets)?, &call.zeroed(buckets)?);
        let group_windows = &call.array(&[groups])?;
        let pieces = &call.array(&[buckets.min(WINDOW), groups, GROUP])?;
        let transpose = InvertTranspose {
            starts,
            windows,
            tiles: tiles.count as u32,
            groups: groups as u32,
            lanes: lanes as u32,
            pieces,
            group_windows,
            sizes,
            reaches,
            too_wide,
        };
        // SAFETY: each tile has its starts and window, and each bucket its pieces and a size.
        let bucket_starts = &unsafe {
            call.launch(groups * lanes, &transpose)?;
            call.scan(sizes, 1, buckets)?.starts
        };
        let lists = Lists {
            count: call.scalar()?,
            splits: call.array(&[limit as usize + 1])?,
            first: call.array(&[count])?,
            second: call.optional(self.entries.second.is_some(), &[count])?,
        };
        let settle = InvertSettle {
            records,
            pieces,
            group_windows,
            groups: groups as u32,
            reaches,
            bucket_starts,
            most_at_once: if call.tuning.tiny { 1000 } else { INVERT_BUCKET },
            limit,
            low_bits,
            too_wide,
            rows: &lists.first,
            attributes: lists.second.as_deref(),
            splits: &lists.splits,
            kept: &lists.count,
        };
        // SAFETY: the buckets' sizes count their pieces, and add up to no more than the entries.
        unsafe { call.launch(Shape::sharing(buckets, 8 * INVERT_BUCKET as usize), &settle) }?;
        Ok((!tiles.have_failed()?).then_some(lists))
    }
}

fn step_rows(call: &CudaCall, entries: &Entries) -> Result<Option<Array<u32>>> {
    let Some(splits) = &entries.splits else { return Ok(None) };
    let steps = entries.count.next_multiple_of(TILE) / INVERT_STEP as usize + 1;
    let step_rows = call.array(&[steps])?;
    let kernel = InvertFindRows {
        splits,
        rows: entries.rows as u32,
        entries: entries.count as u32,
        step_rows: &step_rows,
        fault: &entries.bad_split,
    };
    // SAFETY: there are `rows + 1` splits, and nothing is addressed with their values.
    unsafe { call.launch(call.looping(steps.max(entries.rows + 1)), &kernel) }?;
    Ok(Some(step_rows))
}
