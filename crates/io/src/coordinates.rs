//! x, y and z, in the precision that their file stores.

use std::borrow::Cow;

use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::values::{Scalar, Values, pick};

/// The positions of points or vertices.
#[derive(Clone, Debug, PartialEq)]
pub enum Coordinates {
    /// Single precision.
    F32(Vec<[f32; 3]>),
    /// Double precision.
    F64(Vec<[f64; 3]>),
}

impl Coordinates {
    /// The number of positions.
    pub fn len(&self) -> usize {
        match self {
            Self::F32(points) => points.len(),
            Self::F64(points) => points.len(),
        }
    }

    /// Whether there are no positions.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The position at `row`.
    ///
    /// # Panics
    /// If `row` is out of bounds.
    #[inline]
    pub fn get(&self, row: usize) -> [f64; 3] {
        match self {
            Self::F32(points) => points[row].map(f64::from),
            Self::F64(points) => points[row],
        }
    }

    /// Every position, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = [f64; 3]> + Clone {
        (0..self.len()).map(|row| self.get(row))
    }

    /// The least and the greatest x, y and z of the finite positions, if there are any.
    pub fn bounds(&self) -> Option<[[f64; 3]; 2]> {
        let extremes = match self {
            Self::F32(points) => extremes(points),
            Self::F64(points) => extremes(points),
        };
        (extremes[0][0] <= extremes[1][0]).then_some(extremes)
    }

    /// The number of positions whose x, y and z are all finite.
    pub fn finite_len(&self) -> usize {
        match self {
            Self::F32(points) => {
                points.iter().filter(|point| is_finite(point.map(f64::from))).count()
            }
            Self::F64(points) => points.iter().filter(|point| is_finite(**point)).count(),
        }
    }

    /// f32 if all three columns are, else f64.
    pub(crate) fn from_axes(axes: [&Values; 3]) -> Result<Self> {
        fn interleave<T: Copy>([x, y, z]: [&[T]; 3]) -> Vec<[T; 3]> {
            x.iter().zip(y).zip(z).map(|((&x, &y), &z)| [x, y, z]).collect()
        }
        Ok(match axes {
            [Values::F32(x), Values::F32(y), Values::F32(z)] => Self::F32(interleave([x, y, z])),
            [Values::F64(x), Values::F64(y), Values::F64(z)] => Self::F64(interleave([x, y, z])),
            _ => match axes.map(Values::to_f64) {
                [Some(x), Some(y), Some(z)] => Self::F64(interleave([&x, &y, &z])),
                _ => return Err(Error::new("x, y and z must be numbers")),
            },
        })
    }

    /// The columns x, y and z.
    pub(crate) fn columns(&self) -> [Values; 3] {
        let values = |axis: usize| match self {
            Self::F32(points) => Values::F32(points.par_iter().map(|point| point[axis]).collect()),
            Self::F64(points) => Values::F64(points.par_iter().map(|point| point[axis]).collect()),
        };
        [0, 1, 2].map(values)
    }

    pub(crate) fn flattened(&self) -> Values {
        match self {
            Self::F32(points) => points.as_flattened().to_vec().into(),
            Self::F64(points) => points.as_flattened().to_vec().into(),
        }
    }

    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        match self {
            Self::F32(points) => Self::F32(pick(points, rows)),
            Self::F64(points) => Self::F64(pick(points, rows)),
        }
    }

    /// The positions as f32 or as f64, rounded if need be.
    pub(crate) fn as_type(&self, scalar: Scalar) -> Cow<'_, Self> {
        match (self, scalar) {
            (Self::F64(_), Scalar::F32) => Cow::Owned(Self::F32(self.narrowed())),
            (Self::F32(_), Scalar::F64) => Cow::Owned(Self::F64(self.iter().collect())),
            _ => Cow::Borrowed(self),
        }
    }

    pub(crate) fn narrowed(&self) -> Vec<[f32; 3]> {
        self.iter().map(|point| point.map(|value| value as f32)).collect()
    }

    /// The positions for a format that has only f32: an error if one would change, unless `narrow`.
    pub(crate) fn for_f32_format(&self, format: &str, narrow: bool) -> Result<Vec<[f32; 3]>> {
        let changes = |value: &f64| f64::from(*value as f32) != *value && !value.is_nan();
        match self.iter().flatten().find(changes) {
            Some(value) if !narrow => {
                let cause = format!(
                    "{format} holds only f32, which would turn the coordinate {value} into {}",
                    f64::from(value as f32)
                );
                Err(Error::new(cause).settled_by("narrow", ""))
            }
            _ => Ok(self.narrowed()),
        }
    }

    /// The result is f32 only if every part is.
    pub(crate) fn append(&mut self, others: &[&Self]) {
        if others.is_empty() {
            return;
        }
        let parts = [&[&*self], others].concat();
        *self = match parts.iter().all(|part| matches!(part, Self::F32(_))) {
            true => Self::F32(concatenate(&parts, |value| value as f32)),
            false => Self::F64(concatenate(&parts, |value| value)),
        };
    }
}

fn is_finite([x, y, z]: [f64; 3]) -> bool {
    x.is_finite() & y.is_finite() & z.is_finite()
}

/// The wrong way round if no point is finite.
fn extremes<T: Copy + Into<f64>>(points: &[[T; 3]]) -> [[f64; 3]; 2] {
    let (mut min, mut max) = ([f64::INFINITY; 3], [f64::NEG_INFINITY; 3]);
    for point in points.iter().map(|point| point.map(Into::into)).filter(|&point| is_finite(point))
    {
        for axis in 0..3 {
            min[axis] = if point[axis] < min[axis] { point[axis] } else { min[axis] };
            max[axis] = if point[axis] > max[axis] { point[axis] } else { max[axis] };
        }
    }
    [min, max]
}

/// Copies on all cores, since touching fresh memory is most of the cost.
fn concatenate<T: bytemuck::Pod + Send>(
    parts: &[&Coordinates],
    convert: impl Fn(f64) -> T + Sync,
) -> Vec<[T; 3]> {
    let mut all = bytemuck::zeroed_vec(parts.iter().map(|part| part.len()).sum());
    let mut rest = &mut all[..];
    let blocks: Vec<_> = parts.iter().filter_map(|part| rest.split_off_mut(..part.len())).collect();
    blocks.into_par_iter().zip(parts).for_each(|(block, part)| {
        for (slot, point) in block.iter_mut().zip(part.iter()) {
            *slot = point.map(&convert);
        }
    });
    all
}
