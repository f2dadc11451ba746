//! Volumes in NumPy arrays.

use ndarray::{Array3, Array4, Axis};

use super::blocks::has_blocks;
use super::samples::Volume;
use crate::error::fail;
use crate::memory::expect_memory;
use crate::numpy::Stored;
use crate::{Error, ReadOptions, Result, Space};

pub(super) fn read(arrays: &[Stored], options: &ReadOptions) -> Result<Volume> {
    if has_blocks(arrays) {
        fail!("this is a fused volume, which holds blocks and no dense array; load it as a Tsdf");
    }
    let is_weights = |array: &Stored| matches!(array.name.as_str(), "weights" | "weight");
    let may_be_weights = options.array.is_some() || arrays.len() == 1;
    let fits = |array: &Stored| {
        matches!(array.shape[..], [_, _, _] | [_, _, _, 2])
            && (may_be_weights || !is_weights(array))
    };
    let usual = ["values", "volume", "tsdf", "sdf"];
    let chosen = &arrays[Stored::choose(
        arrays,
        options.array.as_deref(),
        &usual,
        "a volume of shape [nz, ny, nx]",
        fits,
    )?];
    let [nz, ny, nx] = [0, 1, 2].map(|axis| chosen.shape[axis]);
    let grid = |samples| Array3::from_shape_vec((nz, ny, nx), samples).map_err(Error::new);

    let affine = arrays.iter().find(|array| array.name == "affine").map(read_affine).transpose()?;
    if chosen.shape.len() == 4 {
        if options.label.is_some() {
            fail!("{} holds pairs of value and weight, not labels", chosen.describe());
        }
        expect_memory(
            16 * chosen.shape[..3].iter().map(|&len| len as u128).product::<u128>(),
            "the volume",
        )?;
        let pairs =
            Array4::from_shape_vec((nz, ny, nx, 2), chosen.read_f32()?).map_err(Error::new)?;
        let [values, weights] =
            [0, 1].map(|half| pairs.index_axis(Axis(3), half).as_standard_layout().into_owned());
        return Ok(Volume { values, weights: Some(weights), affine, space: Space::Unknown });
    }
    let weights = arrays.iter().find(|array| is_weights(array) && !is_weights(chosen));
    if let Some(weights) = weights.filter(|weights| weights.shape != chosen.shape) {
        fail!("the shapes differ: {} and {}", chosen.describe(), weights.describe());
    }
    Ok(Volume {
        values: grid(match options.label {
            Some(label) => chosen.read_region(label)?,
            None => chosen.read_f32()?,
        })?,
        weights: weights.map(|weights| grid(weights.read_f32()?)).transpose()?,
        affine,
        space: Space::Unknown,
    })
}

fn read_affine(array: &Stored) -> Result<[[f64; 4]; 3]> {
    if !matches!(array.shape[..], [3 | 4, 4]) {
        fail!("{} must have the shape [3, 4] or [4, 4]", array.describe());
    }
    let numbers = array.read()?.values().to_f64().unwrap_or_default();
    Ok([0, 1, 2].map(|row| [0, 1, 2, 3].map(|column| numbers[4 * row + column])))
}
