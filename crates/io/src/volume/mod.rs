//! Volumes from NumPy and NIfTI files.

mod blocks;
mod nifti;
mod numpy;
mod samples;

use std::path::Path;

pub use blocks::BlockVolume;
pub use samples::Volume;

use crate::error::{about, fail};
use crate::format::has_ending;
use crate::input::Input;
use crate::{Format, ReadOptions, Result};

/// Reads a volume of any numeric type as f32.
///
/// A NumPy array has the shape `[nz, ny, nx]`, or `[nz, ny, nx, 2]` for (value, weight) pairs. An
/// `.npz` file may also hold `weights` and `affine`. NIfTI's scaling is applied, and its affine is
/// brought to millimetres.
pub fn read_volume(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Volume> {
    let path = path.as_ref();
    about(path, || {
        let format = Format::of(path, Format::VOLUME_INPUTS)?;
        let input = Input::open(path)?;
        match format {
            Format::Nifti => nifti::read(input, has_ending(path, ".gz"), options),
            _ if options.volume.is_some() => fail!("only a NIfTI file holds a series of volumes"),
            _ => numpy::read(&crate::numpy::open(&input, format)?, options),
        }
    })
}
