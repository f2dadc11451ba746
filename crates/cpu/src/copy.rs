//! Copies that keep every bit: whole arrays, and stretches and columns of them.

use std::ops::{Deref, Range};

use ndarray::{ArrayView2, ArrayView3, ArrayViewMutD, Axis, Dimension, IxDyn, Zip};
use pointmill_core::{Buffer, Element, Result, View};

use crate::cpu::Cpu;
use crate::memory::{Array, copy_in_parallel};
use crate::simd::{prefetch, prefetch_one};

/// Calls a function that is generic over an unsigned integer with the one of `$dtype`'s size.
macro_rules! by_size {
    ($dtype:expr, $function:ident($($argument:expr),*)) => {
        match $dtype.size() {
            1 => $function::<u8>($($argument),*),
            2 => $function::<u16>($($argument),*),
            4 => $function::<u32>($($argument),*),
            _ => $function::<u64>($($argument),*),
        }
    };
}
pub(crate) use by_size;

/// The elements of a result of this backend.
pub fn elements<'a, T: Element>(result: &View<'a>) -> Result<&'a [T]> {
    Ok(result.host::<T, IxDyn>()?.to_slice().expect("results are row-major"))
}

pub fn row_major(cpu: &Cpu, view: &View<'_>) -> Result<Buffer> {
    by_size!(view.dtype(), row_major_as(cpu, view))
}

fn row_major_as<T: Element>(cpu: &Cpu, view: &View<'_>) -> Result<Buffer> {
    Ok(copied::<T>(cpu, view)?.into_buffer_of(view.dtype(), view.shape()))
}

fn copied<T: Element>(cpu: &Cpu, view: &View<'_>) -> Result<Array<T>> {
    let from = view.host::<T, IxDyn>()?;
    let mut copy = cpu.array::<T>(view.shape())?;
    match from.as_slice() {
        Some(from) => copy_in_parallel(from, &mut copy),
        None => {
            let into = ArrayViewMutD::from_shape(view.shape(), &mut copy).expect("its own shape");
            Zip::from(into).and(from).par_for_each(|into, from| *into = *from);
        }
    }
    Ok(copy)
}

/// Elements in row-major order.
pub enum Packed<'a, T> {
    Given(&'a [T]),
    Made(Array<T>),
}

impl<'a, T: Element> Packed<'a, T> {
    /// It copies only an array that lies otherwise.
    pub fn of(cpu: &Cpu, view: &View<'a>) -> Result<Self> {
        match view.host::<T, IxDyn>()?.to_slice() {
            Some(elements) => Ok(Self::Given(elements)),
            None => copied(cpu, view).map(Self::Made),
        }
    }
}

impl<T: Element> Deref for Packed<'_, T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match self {
            Self::Given(elements) => elements,
            Self::Made(elements) => elements,
        }
    }
}

/// An array of up to three axes with any strides, whose elements are counted in row-major order.
#[derive(Clone, Copy)]
pub struct Flat<'a, T> {
    array: ArrayView3<'a, T>,
    contiguous: Option<&'a [T]>,
}

impl<'a, T: Element> Flat<'a, T> {
    pub fn new(array: ArrayView3<'a, T>) -> Self {
        Self { array, contiguous: array.to_slice() }
    }

    pub fn of(view: &View<'a>) -> Result<Self> {
        let mut array = view.host::<T, IxDyn>()?;
        while array.raw_dim().ndim() < 3 {
            array = array.insert_axis(Axis(0));
        }
        Ok(Self::new(array.into_dimensionality().expect("at most three axes")))
    }

    /// The elements of `range`: where they lie if they are contiguous, or else copied to `spare`.
    #[inline(always)]
    pub fn stretch<'s>(&'s self, range: Range<usize>, spare: &'s mut [T]) -> &'s [T] {
        match self.contiguous {
            Some(elements) => &elements[range],
            None => {
                self.copy_strided(range.start, &mut spare[..range.len()]);
                &spare[..range.len()]
            }
        }
    }

    #[inline(always)]
    pub fn prefetch(&self, range: Range<usize>) {
        prefetch(self.contiguous.and_then(|elements| elements.get(range)).unwrap_or_default());
    }

    #[inline(always)]
    pub fn prefetch_one(&self, element: usize) {
        if let Some(elements) = self.contiguous {
            prefetch_one(elements, element);
        }
    }

    /// Fills `into` with the elements from `start` on.
    #[inline(always)]
    pub fn copy(&self, start: usize, into: &mut [T]) {
        match self.contiguous {
            Some(elements) => copy_short(&elements[start..][..into.len()], into),
            None => self.copy_strided(start, into),
        }
    }

    /// Copies each of `rows`, which have `width` elements, to its place among the rows of `into`.
    #[inline(always)]
    pub fn copy_rows(&self, width: usize, rows: &[usize], into: &mut [T], places: &[usize]) {
        #[inline(always)]
        fn fixed<T: Copy, const WIDTH: usize>(
            from: &[T],
            into: &mut [T],
            moves: impl Iterator<Item = (usize, usize)>,
        ) {
            let (from, into) = (from.as_chunks::<WIDTH>().0, into.as_chunks_mut().0);
            moves.for_each(|(row, place)| into[place] = from[row]);
        }
        let moves = rows.iter().copied().zip(places.iter().copied());
        match (self.contiguous, width) {
            (Some(from), 3) => fixed::<T, 3>(from, into, moves),
            (Some(from), 4) => fixed::<T, 4>(from, into, moves),
            (Some(from), 5) => fixed::<T, 5>(from, into, moves),
            _ => moves.for_each(|(row, place)| {
                self.copy(row * width, &mut into[place * width..][..width])
            }),
        }
    }

    fn copy_strided(&self, start: usize, mut into: &mut [T]) {
        let array = self.array;
        let (_, rows, width) = array.dim();
        let (mut plane, mut row) = (start / width / rows, start / width % rows);
        let mut first = start % width;
        while !into.is_empty() {
            let (part, rest) = into.split_at_mut(into.len().min(width - first));
            for (into, column) in part.iter_mut().zip(first..width) {
                *into = array[[plane, row, column]];
            }
            (plane, row) = if row + 1 < rows { (plane, row + 1) } else { (plane + 1, 0) };
            (into, first) = (rest, 0);
        }
    }
}

/// Copies `column` of some `rows` to the start of `into`.
#[inline(always)]
pub fn load_column<T: Copy>(
    array: ArrayView2<'_, T>,
    rows: Range<usize>,
    column: usize,
    into: &mut [T],
) {
    match array.column(column).to_slice() {
        Some(planar) => into[..rows.len()].copy_from_slice(&planar[rows]),
        None => into.iter_mut().zip(rows).for_each(|(into, row)| *into = array[[row, column]]),
    }
}

/// Copies the leading columns of some `rows` to the starts of `columns`.
#[inline(always)]
pub fn load_columns<T: Copy, const ROWS: usize>(
    array: ArrayView2<'_, T>,
    rows: Range<usize>,
    columns: &mut [[T; ROWS]],
) {
    /// With a constant width the loop becomes loads and shuffles.
    #[inline(always)]
    fn xyz<T: Copy, const WIDTH: usize, const ROWS: usize>(
        all: &[T],
        rows: Range<usize>,
        [x, y, z]: &mut [[T; ROWS]; 3],
    ) {
        let (wanted, later) = all.as_chunks::<WIDTH>().0[rows.start..].split_at(rows.len());
        prefetch(&later[..later.len().min(ROWS)]);
        for (((x, y), z), row) in x.iter_mut().zip(y).zip(z).zip(wanted) {
            (*x, *y, *z) = (row[0], row[1], row[2]);
        }
    }
    match (array.as_slice(), array.ncols(), (&mut *columns).try_into()) {
        (Some(all), 3, Ok(three)) => xyz::<T, 3, ROWS>(all, rows, three),
        (Some(all), 4, Ok(three)) => xyz::<T, 4, ROWS>(all, rows, three),
        _ => {
            for (column, into) in columns.iter_mut().enumerate() {
                load_column(array, rows.clone(), column, into);
            }
        }
    }
}

/// The usual rows are too short to pay for a call to `memcpy`.
#[inline(always)]
fn copy_short<T: Copy>(from: &[T], into: &mut [T]) {
    match from.len() {
        1 => into[0] = from[0],
        2 => into[..2].copy_from_slice(&from[..2]),
        3 => into[..3].copy_from_slice(&from[..3]),
        4 => into[..4].copy_from_slice(&from[..4]),
        _ => into.copy_from_slice(from),
    }
}
