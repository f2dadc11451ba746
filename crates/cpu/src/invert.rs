//! Inverting neighbour lists: a stable sort by target that carries the row along.

use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use ndarray::{ArrayView1, Ix1};
use pointmill_core::{
    AnyElement, Buffer, DType, Dropped, Index, InvertJob, Inverted, Result, Rows, View,
};

use crate::copy::Flat;
use crate::cpu::Cpu;
use crate::links::check_splits;
use crate::memory::Array;
use crate::parallel::{Shared, for_each_segment, pieces};
use crate::simd::vectorized;
use crate::sort::{Buckets, Record, Value, bits_below};
use crate::take::take_rows;

/// Entries are read this many at a time.
const BLOCK: usize = 1024;

/// What moves with each entry beside its row.
#[derive(Clone, Copy)]
enum Cargo<'a> {
    /// The entry's position, by which any attributes are fetched afterwards.
    Position,
    /// Its one 4-byte attribute, which spares that scattered fetch.
    Attribute(Flat<'a, u32>),
}

/// The rows and the cargo in their new order, and the targets' splits.
type Lists = (Buffer, Array<u32>, Array<i64>);

pub fn invert(cpu: &Cpu, job: &InvertJob<'_>) -> Result<Inverted<AnyElement, AnyElement>> {
    cpu.paths.record("invert.sort");
    let width = job.attribute_width();
    let carried = |view: &&View<'_>| width == 1 && view.dtype().size() == 4;
    let carried = job.attributes().filter(carried).filter(|_| !job.wants_permutation());
    let cargo = match carried {
        Some(attributes) => Cargo::Attribute(Flat::of(attributes)?),
        None => Cargo::Position,
    };
    let (rows, moved, splits) = if job.attributes().is_some() || job.wants_permutation() {
        sort_by_target(
            cpu,
            job,
            Some(cargo),
            |row, cargo| [row, cargo],
            |[row, cargo]| (row, Some(cargo)),
        )
    } else {
        sort_by_target(cpu, job, None, |row, _| row, |row| (row, None))
    }?;
    let kept = rows.len();
    let (attributes, permutation) = match carried {
        Some(attributes) => (Some(moved.into_buffer_of(attributes.dtype(), &[kept, 1])), None),
        None => {
            let fetch = |view| take_rows(cpu, view, bytemuck::cast_slice(&moved), &[kept, width]);
            let attributes = job.attributes().map(fetch).transpose()?;
            (attributes, job.wants_permutation().then(|| moved.into_buffer_of(DType::I32, &[kept])))
        }
    };
    let mut dropped = Dropped::default();
    dropped.padding = job.indices().len() - kept;
    Ok(job.result(rows, splits.into_vector(), attributes, permutation, dropped.into()))
}

fn sort_by_target<V: Value>(
    cpu: &Cpu,
    job: &InvertJob<'_>,
    cargo: Option<Cargo<'_>>,
    pack: impl Fn(u32, u32) -> V + Copy + Sync,
    unpack: impl Fn(V) -> (u32, Option<u32>) + Copy + Sync,
) -> Result<Lists> {
    let is_wide = job.indices().dtype() == DType::I64;
    let buckets = match is_wide {
        true => bucket_entries::<i64, V>(cpu, job, cargo, pack),
        false => bucket_entries::<i32, V>(cpu, job, cargo, pack),
    }?;
    let (kept, targets) = (buckets.total(), job.num_targets());
    let mut moved = cpu.array::<u32>(&[cargo.map_or(0, |_| kept)])?;
    let cargo_slots = u32::shared(&mut moved);
    let unload = move |position: usize, value: V| {
        let (row, cargo) = unpack(value);
        if let Some(cargo) = cargo {
            cargo_slots[position].store(cargo, Relaxed);
        }
        row
    };
    macro_rules! list_rows_as {
        ($index:ty) => {{
            let mut rows = cpu.array::<$index>(&[kept])?;
            let slots = <$index>::shared(&mut rows);
            let splits = buckets.into_lists(cpu, targets, move |position, value| {
                slots[position].store(unload(position, value) as $index, Relaxed);
            })?;
            (rows.into_vector(), splits)
        }};
    }
    let (rows, splits) = if is_wide { list_rows_as!(i64) } else { list_rows_as!(i32) };
    Ok((rows, moved, splits))
}

fn bucket_entries<I: Index, V: Value>(
    cpu: &Cpu,
    job: &InvertJob<'_>,
    cargo: Option<Cargo<'_>>,
    pack: impl Fn(u32, u32) -> V + Copy + Sync,
) -> Result<Buckets<u32, V>> {
    let layout = RowLayout::checked(cpu, job)?;
    let indices = Flat::<I>::of(job.indices())?;
    let (targets, padding) = (job.num_targets() as u64, job.padding());
    let first_bad = AtomicUsize::new(usize::MAX);
    let make = |entries: Range<usize>, records: &mut [Record<u32, V>]| {
        let (mut spare, mut rows, mut loads) = ([I::zeroed(); BLOCK], [0; BLOCK], [0; BLOCK]);
        let mut made = 0;
        for block in pieces(entries, BLOCK) {
            layout.fill_rows(block.clone(), &mut rows);
            let loads = match &cargo {
                Some(Cargo::Attribute(values)) => values.stretch(block.clone(), &mut loads),
                _ => {
                    loads.iter_mut().zip(block.clone()).for_each(|(load, n)| *load = n as u32);
                    &loads
                }
            };
            let indices = indices.stretch(block.clone(), &mut spare);
            let is_target = move |index: I| (index.into() as u64) < targets;
            let entries = indices.iter().zip(&rows).zip(loads);
            let record = |index: I, row, load| Record::new(index.into() as u64, pack(row, load));
            let all_are_targets = vectorized(
                #[inline(always)]
                || indices.iter().fold(true, |all, &index| all & is_target(index)),
            );
            if all_are_targets {
                for (into, ((&index, &row), &load)) in records[made..].iter_mut().zip(entries) {
                    *into = record(index, row, load);
                }
                made += block.len();
                continue;
            }
            for ((&index, &row), &load) in entries {
                records[made] = record(index, row, load);
                made += usize::from(is_target(index));
            }
            let is_bad = |&index: &I| !is_target(index) && Some(index.into()) != padding;
            if let Some(offset) = indices.iter().position(is_bad) {
                first_bad.fetch_min(block.start + offset, Relaxed);
            }
        }
        made
    };
    let buckets = Buckets::new(cpu, job.indices().len(), 1, bits_below(targets), &make)?;
    match first_bad.into_inner() {
        usize::MAX => Ok(buckets),
        position => {
            let value = indices.stretch(position..position + 1, &mut [I::zeroed()])[0];
            Err(job.bad_index(position, value.into()))
        }
    }
}

/// Which row each entry is in.
enum RowLayout<'a> {
    Splits(ArrayView1<'a, i64>),
    Width(usize),
}

impl<'a> RowLayout<'a> {
    fn checked(cpu: &Cpu, job: &InvertJob<'a>) -> Result<Self> {
        let splits = match job.rows() {
            Rows::Splits(splits) => splits.host::<i64, Ix1>()?,
            &Rows::Width(width) => return Ok(Self::Width(width)),
        };
        check_splits(cpu, splits, job.indices().len(), |at, before, value| {
            job.bad_split(at, before, value)
        })?;
        Ok(Self::Splits(splits))
    }

    fn fill_rows(&self, entries: Range<usize>, rows: &mut [u32]) {
        let Range { start, end } = entries;
        let mut fill = |row: usize, part: Range<usize>| {
            rows[part.start - start..part.end - start].fill(row as u32)
        };
        match *self {
            Self::Splits(splits) => for_each_segment(splits, entries, fill),
            Self::Width(width) => (start / width..end.div_ceil(width))
                .for_each(|row| fill(row, start.max(row * width)..end.min((row + 1) * width))),
        }
    }
}
