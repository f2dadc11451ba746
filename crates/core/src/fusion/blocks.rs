//! A volume as plain arrays.

use ndarray::{Ix2, Ix4, Ix5};

use super::lattice::{BLOCK_SAMPLES, BLOCK_SIDE, Lattice};
use crate::{Buffer, DType, DeviceArray, Error, Input, Result, View, check_count};

/// The arrays of [`Lattice::widths`].
pub(super) const NAMES: [&str; 4] = ["values", "weights", "colors", "color_weights"];

/// A copy of the blocks of a TSDF that have an observed sample, sorted by z, then y, then x.
/// Each is indexed `[z, y, x]`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TsdfBlocks {
    /// `[n, 3]`: x, y and z. Block `c` has the samples from `8 * c`.
    pub coords: DeviceArray<i32, Ix2>,
    /// `[n, 8, 8, 8]`: the distance in front of the surface, in truncations, from -1 to 1.
    pub values: DeviceArray<f32, Ix4>,
    /// `[n, 8, 8, 8]`: how many frames have updated each sample, up to `max_weight`.
    pub weights: DeviceArray<f32, Ix4>,
    /// `[n, 8, 8, 8, 3]`, if the volume has colour: from 0 to 255.
    pub colors: Option<DeviceArray<f32, Ix5>>,
    /// `[n, 8, 8, 8]`, if the volume has colour: how many frames have coloured each sample.
    pub color_weights: Option<DeviceArray<f32, Ix4>>,
}

impl TsdfBlocks {
    /// `arrays` are those of [`Lattice::widths`].
    #[doc(hidden)]
    pub fn new(coords: Buffer, arrays: &[Buffer]) -> Self {
        Self {
            coords: DeviceArray::new(coords),
            values: DeviceArray::new(arrays[0].clone()),
            weights: DeviceArray::new(arrays[1].clone()),
            colors: arrays.get(2).cloned().map(DeviceArray::new),
            color_weights: arrays.get(3).cloned().map(DeviceArray::new),
        }
    }
}

/// The arrays of [`TsdfBlocks`] from anywhere, with the blocks in any order.
#[derive(Clone, Debug)]
pub struct SavedBlocks<'a> {
    pub(super) coords: View<'a>,
    pub(super) arrays: Vec<View<'a>>,
}

impl<'a> SavedBlocks<'a> {
    /// The arrays that every volume has.
    pub fn new(
        coords: impl Into<Input<'a, i32, Ix2>>,
        values: impl Into<Input<'a, f32, Ix4>>,
        weights: impl Into<Input<'a, f32, Ix4>>,
    ) -> Self {
        let [values, weights] = [values.into(), weights.into()].map(Input::into_view);
        Self::from_views(coords.into().into_view(), values, weights)
    }

    /// As [`new`](Self::new), for arrays whose types are known only at run time.
    #[doc(hidden)]
    pub fn from_views(coords: View<'a>, values: View<'a>, weights: View<'a>) -> Self {
        Self { coords, arrays: vec![values, weights] }
    }

    /// The arrays that a volume with colour has too.
    pub fn colors(
        self,
        colors: impl Into<Input<'a, f32, Ix5>>,
        color_weights: impl Into<Input<'a, f32, Ix4>>,
    ) -> Self {
        self.color_views(colors.into().into_view(), color_weights.into().into_view())
    }

    /// As [`colors`](Self::colors), for arrays whose types are known only at run time.
    #[doc(hidden)]
    pub fn color_views(mut self, colors: View<'a>, color_weights: View<'a>) -> Self {
        self.arrays.splice(2.., [colors, color_weights]);
        self
    }

    /// The arrays that the host cannot read as they are, such as another library's on a device.
    #[doc(hidden)]
    pub fn unreadable(&mut self) -> impl Iterator<Item = &mut View<'a>> {
        [&mut self.coords].into_iter().chain(&mut self.arrays).filter(|view| !is_readable(view))
    }

    pub(super) fn check_shapes(&self, lattice: &Lattice) -> Result<()> {
        self.coords.expect("coords", &[DType::I32], &["n", "3"])?;
        let count = check_count("blocks", self.coords.shape()[0] as u128)?;
        if self.coords.shape()[1] != 3 {
            return Err(self.coords.wrong_shape("coords", "[n, 3]"));
        }
        if self.arrays.len() != lattice.widths().len() {
            let (value, rule) = match lattice.color {
                true => ("missing", "the options ask for color"),
                false => ("given", "the options do not ask for color"),
            };
            return Err(Error::invalid("colors", value, rule));
        }
        for ((array, name), &width) in self.arrays.iter().zip(NAMES).zip(lattice.widths()) {
            let axes = if width == BLOCK_SAMPLES { 4 } else { 5 };
            array.expect(name, &[DType::F32], &["n", "8", "8", "8", "3"][..axes])?;
            let shape = &[count, BLOCK_SIDE, BLOCK_SIDE, BLOCK_SIDE, 3][..axes];
            if array.shape() != shape {
                return Err(array.wrong_shape(name, format_args!("{shape:?}")));
            }
        }
        Ok(())
    }
}

pub(super) fn is_readable(view: &View<'_>) -> bool {
    let bytes = view.len().saturating_mul(view.dtype().size());
    view.device_memory().is_none_or(|memory| view.is_row_major() && bytes <= memory.byte_len())
}

impl<'a> From<&'a TsdfBlocks> for SavedBlocks<'a> {
    fn from(blocks: &'a TsdfBlocks) -> Self {
        let saved = Self::new(&blocks.coords, &blocks.values, &blocks.weights);
        let colors = blocks.colors.iter().zip(&blocks.color_weights);
        colors.fold(saved, |saved, (colors, weights)| saved.colors(colors, weights))
    }
}
