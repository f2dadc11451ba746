//! The arrays that marching cubes reads, and their checks.

use ndarray::{Ix3, Ix4};

use crate::exhaustive::SampleType;
use crate::{DType, Error, ErrorKind, Input, MAX_COUNT, Result, View, VolumeElement, check_count};

/// The most samples of one volume, 2³⁶.
pub const MAX_VOLUME_SAMPLES: u64 = 1 << 36;

/// Samples `[nz, ny, nx]`, with or without f32 weights and attributes.
#[derive(Clone, Debug)]
pub struct Volume<'a> {
    pub(super) samples: View<'a>,
    pub(super) weights: Option<View<'a>>,
    pub(super) interleaved: bool,
    pub(super) attributes: Option<View<'a>>,
}

impl<'a> Volume<'a> {
    /// Every finite sample is observed.
    pub fn new(samples: impl Into<Input<'a, f32, Ix3>>) -> Self {
        Self::from_samples(samples)
    }

    /// As [`new`](Self::new), for samples of u8, i8, u16, i16, f16 or bf16 too. They are read in
    /// place, and give the mesh of the same values in f32.
    pub fn from_samples<T: VolumeElement>(samples: impl Into<Input<'a, T, Ix3>>) -> Self {
        Self::of(samples.into().into_view())
    }

    pub(super) fn of(samples: View<'a>) -> Self {
        Self { samples, weights: None, interleaved: false, attributes: None }
    }

    /// A finite sample is observed where its weight is above `min_weight`.
    pub fn weighted(
        samples: impl Into<Input<'a, f32, Ix3>>,
        weights: impl Into<Input<'a, f32, Ix3>>,
    ) -> Self {
        Self::from_weighted_samples(samples, weights)
    }

    /// As [`weighted`](Self::weighted), for the types of [`from_samples`](Self::from_samples).
    pub fn from_weighted_samples<T: VolumeElement>(
        samples: impl Into<Input<'a, T, Ix3>>,
        weights: impl Into<Input<'a, f32, Ix3>>,
    ) -> Self {
        Self { weights: Some(weights.into().into_view()), ..Self::from_samples(samples) }
    }

    /// `[nz, ny, nx, 2]` pairs of a value and its weight, as KinectFusion stores them.
    pub fn interleaved(pairs: impl Into<Input<'a, f32, Ix4>>) -> Self {
        Self { interleaved: true, ..Self::of(pairs.into().into_view()) }
    }

    /// `[nz, ny, nx, C]` values, such as colours, to interpolate at the vertices.
    pub fn attributes(self, attributes: impl Into<Input<'a, f32, Ix4>>) -> Self {
        Self { attributes: Some(attributes.into().into_view()), ..self }
    }

    pub(super) fn sample_type(&self) -> Result<SampleType> {
        let dtype = self.samples.dtype();
        let refuse = |rule| Err(Error::invalid("the type of the volume", dtype, rule));
        Ok(match dtype {
            DType::F32 => SampleType::F32,
            _ if self.interleaved => return refuse("it must be f32"),
            DType::U8 => SampleType::U8,
            DType::I8 => SampleType::I8,
            DType::U16 => SampleType::U16,
            DType::I16 => SampleType::I16,
            DType::F16 => SampleType::F16,
            DType::BF16 => SampleType::BF16,
            _ => return refuse("it must be f32, f16, bf16, u8, i8, u16 or i16"),
        })
    }

    pub(super) fn check(&self) -> Result<SampleType> {
        let sample_type = self.sample_type()?;
        let Self { samples, weights, interleaved, attributes } = self;
        let axes = &["nz", "ny", "nx", "2"][..3 + usize::from(*interleaved)];
        samples.expect("the volume", &[samples.dtype()], axes)?;
        if *interleaved && samples.shape()[3] != 2 {
            return Err(samples.wrong_shape("the volume", "[nz, ny, nx, 2]"));
        }
        if let Some(weights) = weights {
            weights.expect("weights", &[DType::F32], axes)?;
            if weights.shape() != samples.shape() {
                let expected = format!("that of the volume, {:?}", samples.shape());
                return Err(weights.wrong_shape("weights", expected));
            }
        }
        let shape = &samples.shape()[..3];
        if let Some(attributes) = attributes {
            check_attributes(attributes, &axes[..3], shape)?;
        }
        let count: u128 = shape.iter().map(|&n| n as u128).product();
        if count > MAX_VOLUME_SAMPLES.into() || shape.iter().any(|&n| n > MAX_COUNT) {
            let message = format!(
                "a volume of shape {shape:?} is more than the {MAX_VOLUME_SAMPLES} samples, \
                 or {MAX_COUNT} on an axis, that one call allows"
            );
            return Err(Error::new(ErrorKind::TooLarge, message));
        }
        Ok(sample_type)
    }
}

/// `attributes` must have the samples' `axes` and `shape`, and then channels.
pub(super) fn check_attributes(
    attributes: &View<'_>,
    axes: &[&str],
    shape: &[usize],
) -> Result<()> {
    attributes.expect("attributes", &[DType::F32], &[axes, &["C"]].concat())?;
    if !attributes.shape().starts_with(shape) {
        let expected = format!("that of the samples, {shape:?}, and then the channels");
        return Err(attributes.wrong_shape("attributes", expected));
    }
    check_count("channels", attributes.shape()[shape.len()] as u128).map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;
    use ndarray::{Array3, Array4};

    /// Callers that learn their types at run time can name any.
    #[test]
    fn other_types_are_refused() {
        let complaint = |volume: Volume<'_>| volume.check().unwrap_err().to_string();
        let (wide, pairs) = (Array3::<i32>::zeros([2; 3]), Array4::<u8>::zeros([2; 4]));
        assert_eq!(
            complaint(Volume::new(Input::new(wide.view().into()))),
            "the type of the volume is i32, but it must be f32, f16, bf16, u8, i8, u16 or i16"
        );
        assert_eq!(
            complaint(Volume::interleaved(Input::new(pairs.view().into()))),
            "the type of the volume is u8, but it must be f32"
        );
    }
}
