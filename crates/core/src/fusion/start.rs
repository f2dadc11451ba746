//! Starting a volume, empty or from saved blocks.

use std::borrow::Cow;
use std::collections::HashMap;

use ndarray::IxDyn;

use super::blocks::{NAMES, SavedBlocks, is_readable};
use super::lattice::{BLOCK_SAMPLES, BLOCK_SIDE, Lattice, MAX_SAMPLE_INDEX};
use super::options::TsdfOptions;
use crate::error::position_in;
use crate::{Element, Error, Result, View, host_room, host_vec};

/// A checked request for a new volume.
#[derive(Debug)]
pub struct TsdfJob<'a> {
    lattice: Lattice,
    coords: Cow<'a, [i32]>,
    arrays: Vec<Cow<'a, [f32]>>,
}

impl<'a> TsdfJob<'a> {
    /// An empty volume.
    pub fn new(options: &TsdfOptions) -> Result<Self> {
        let lattice = options.check()?;
        let arrays = vec![Cow::default(); lattice.widths().len()];
        Ok(Self { lattice, coords: Cow::default(), arrays })
    }

    /// A volume that holds `blocks`. They are checked here, on the host.
    pub fn of_blocks(options: &TsdfOptions, blocks: &SavedBlocks<'a>) -> Result<Self> {
        let lattice = options.check()?;
        blocks.check_shapes(&lattice)?;
        let coords = on_host(&blocks.coords)?;
        check_coords(coords.as_chunks().0)?;
        let arrays: Vec<_> = blocks.arrays.iter().map(on_host).collect::<Result<_>>()?;
        for ((array, view), name) in arrays.iter().zip(&blocks.arrays).zip(NAMES) {
            check_numbers(name, array, view.shape())?;
        }
        let mut job = Self { lattice, coords, arrays };
        let is_observed = |weights: &[f32]| weights.iter().any(|&weight| weight > 0.0);
        let observed: Vec<bool> = job.arrays[1].chunks(BLOCK_SAMPLES).map(is_observed).collect();
        if observed.contains(&false) {
            keep_rows(&mut job.coords, &observed)?;
            job.arrays.iter_mut().try_for_each(|array| keep_rows(array, &observed))?;
        }
        Ok(job)
    }
}

#[doc(hidden)]
impl TsdfJob<'_> {
    pub fn lattice(&self) -> &Lattice {
        &self.lattice
    }

    /// They are in range, and none is repeated.
    pub fn coords(&self) -> &[[i32; 3]] {
        self.coords.as_chunks().0
    }

    /// Those of [`Lattice::widths`].
    pub fn arrays(&self) -> impl Iterator<Item = &[f32]> {
        self.arrays.iter().map(|array| &**array)
    }
}

/// The elements in row-major order.
fn on_host<'a, T: Element>(view: &View<'a>) -> Result<Cow<'a, [T]>> {
    let Some(memory) = view.device_memory() else {
        let array = view.host::<T, IxDyn>()?;
        if let Some(elements) = array.to_slice() {
            return Ok(elements.into());
        }
        let mut elements = host_vec(array.len())?;
        elements.iter_mut().zip(array).for_each(|(to, from)| *to = *from);
        return Ok(elements.into());
    };
    if !is_readable(view) {
        let name = format_args!("the {} array of shape {:?}", view.dtype(), view.shape());
        let rule = "saved blocks must be on the host, or be an engine's results";
        return Err(Error::invalid(name, "another library's, on a device", rule));
    }
    let mut elements = host_vec(view.len())?;
    memory.read(bytemuck::cast_slice_mut(&mut elements))?;
    Ok(elements.into())
}

fn check_coords(coords: &[[i32; 3]]) -> Result<()> {
    let (furthest, mut seen) = (MAX_SAMPLE_INDEX / BLOCK_SIDE, HashMap::new());
    for (row, block) in coords.iter().enumerate() {
        let rule = if block.iter().any(|at| at.unsigned_abs() as usize > furthest) {
            format!("each must be from -{furthest} to {furthest}")
        } else if let Some(earlier) = seen.insert(block, row) {
            format!("so is coords[{earlier}], and no block may be repeated")
        } else {
            continue;
        };
        return Err(Error::invalid_at("coords", &[row], format_args!("{block:?}"), rule));
    }
    Ok(())
}

fn check_numbers(name: &str, numbers: &[f32], shape: &[usize]) -> Result<()> {
    let (least, rule) = match name.ends_with("weights") {
        true => (0.0, "it must be finite and not negative"),
        false => (f32::MIN, "it must be finite"),
    };
    let Some(bad) = numbers.iter().position(|number| !(least..=f32::MAX).contains(number)) else {
        return Ok(());
    };
    Err(Error::invalid_at(name, &position_in(shape, bad), format_args!("{:?}", numbers[bad]), rule))
}

fn keep_rows<T: Clone>(elements: &mut Cow<'_, [T]>, kept: &[bool]) -> Result<()> {
    let width = elements.len() / kept.len();
    let rows = elements.chunks(width).zip(kept).filter(|(_, kept)| **kept);
    let mut fewer = host_room(width * rows.clone().count())?;
    rows.for_each(|(row, _)| fewer.extend_from_slice(row));
    *elements = fewer.into();
    Ok(())
}
