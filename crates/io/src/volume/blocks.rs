//! A fused volume as an `.npz` file of its blocks.

use std::fmt::Display;
use std::path::Path;

use ndarray::{Array2, Array4, Array5, Dimension};

use crate::error::{about, fail};
use crate::input::Input;
use crate::numpy::{self, ArchiveWriter, Stored};
use crate::values::Scalar;
use crate::{Error, Format, Result, Values, output};

/// The array that marks such a file.
const MARK: &str = "tsdf_version";
/// It rises when a reader of the last one would misread a file. Arrays may be added without that.
const VERSION: i64 = 1;

/// All that a fused volume needs in order to go on. Its contents are the engine's to check.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct BlockVolume {
    pub spacing: f32,
    pub truncation: f32,
    pub origin: [f32; 3],
    pub max_weight: Option<f32>,
    pub coords: Array2<i32>,
    pub values: Array4<f32>,
    pub weights: Array4<f32>,
    /// With their own weights.
    pub colors: Option<(Array5<f32>, Array4<f32>)>,
}

pub(super) fn has_blocks(arrays: &[Stored]) -> bool {
    arrays.iter().any(|array| array.name == MARK)
}

impl BlockVolume {
    /// Whether `path` opens as a fused volume of any version. Only its headers are read.
    pub fn is_in(path: &Path) -> bool {
        open(path).is_ok_and(|arrays| has_blocks(&arrays))
    }

    pub fn read(path: &Path) -> Result<Self> {
        about(path, || {
            let arrays = Arrays(open(path)?);
            if !has_blocks(&arrays.0) {
                fail!("this is not a fused volume, as it has no array {MARK:?}");
            }
            match arrays.read(MARK, Scalar::I64)? {
                (_, Values::I64(found)) if found == [VERSION] => {}
                (_, Values::I64(found)) if found.len() == 1 && found[0] > VERSION => fail!(
                    "the volume has version {} of the layout, and this release reads up to \
                     {VERSION}; a newer pointmill opens it",
                    found[0]
                ),
                _ => return Err(Error::damaged(format!("{MARK} is no version"))),
            }
            let has_color = arrays.0.iter().any(|array| array.name.starts_with("block_color"));
            let colors = || -> Result<_> {
                Ok((arrays.floats("block_colors")?, arrays.floats("block_color_weights")?))
            };
            let [max_weight] = arrays.numbers("max_weight")?;
            Ok(Self {
                spacing: arrays.numbers::<1>("spacing")?[0],
                truncation: arrays.numbers::<1>("truncation")?[0],
                origin: arrays.numbers("origin")?,
                max_weight: (max_weight != f32::INFINITY).then_some(max_weight),
                coords: match arrays.read("block_coords", Scalar::I32)? {
                    (stored, Values::I32(coords)) => shaped(stored, coords)?,
                    _ => unreachable!("its type was checked"),
                },
                values: arrays.floats("block_values")?,
                weights: arrays.floats("block_weights")?,
                colors: has_color.then(colors).transpose()?,
            })
        })
    }

    /// For a fault that the engine finds in the contents.
    pub fn damaged(path: &Path, cause: impl Display) -> Error {
        Error::damaged(cause).in_file(path)
    }

    /// The same volume always gives the same bytes.
    pub fn write(&self, path: &Path) -> Result<()> {
        Format::of(path, &[Format::Npz])?;
        output::replace(path, |sink| {
            let mut archive = ArchiveWriter::new(sink);
            archive.add(MARK, Scalar::I64, &[], &VERSION.to_le_bytes()[..])?;
            let coords = self.coords.iter().flat_map(|coord| coord.to_le_bytes());
            archive.add(
                "block_coords",
                Scalar::I32,
                self.coords.shape(),
                &Vec::from_iter(coords)[..],
            )?;
            let max_weight = self.max_weight.unwrap_or(f32::INFINITY);
            let mut floats = vec![
                ("spacing", ndarray::aview0(&self.spacing).into_dyn()),
                ("truncation", ndarray::aview0(&self.truncation).into_dyn()),
                ("origin", ndarray::aview1(&self.origin).into_dyn()),
                ("max_weight", ndarray::aview0(&max_weight).into_dyn()),
                ("block_values", self.values.view().into_dyn()),
                ("block_weights", self.weights.view().into_dyn()),
            ];
            if let Some((colors, weights)) = &self.colors {
                floats.push(("block_colors", colors.view().into_dyn()));
                floats.push(("block_color_weights", weights.view().into_dyn()));
            }
            for (name, array) in floats {
                let packed = array.as_standard_layout();
                let elements = packed.as_slice().expect("the layout is standard");
                archive.add(
                    name,
                    Scalar::F32,
                    array.shape(),
                    bytemuck::cast_slice::<_, u8>(elements),
                )?;
            }
            archive.finish()
        })
    }
}

fn open(path: &Path) -> Result<Vec<Stored>> {
    let format = Format::of(path, &[Format::Npz])?;
    numpy::open(&Input::open(path)?, format)
}

struct Arrays(Vec<Stored>);

impl Arrays {
    fn read(&self, name: &str, scalar: Scalar) -> Result<(&Stored, Values)> {
        let stored = self.0.iter().find(|array| array.name == name);
        let stored = stored.ok_or_else(|| Error::damaged(format!("it has no array {name:?}")))?;
        let values = stored.read()?.into_values();
        if values.scalar() != Some(scalar) {
            let (found, wanted) = (values.type_name(), scalar.name());
            return Err(Error::damaged(format!("{name} holds {found}, not {wanted}")));
        }
        Ok((stored, values))
    }

    fn floats<D: Dimension>(&self, name: &str) -> Result<ndarray::Array<f32, D>> {
        let (stored, values) = self.read(name, Scalar::F32)?;
        shaped(stored, values.into_f32())
    }

    fn numbers<const N: usize>(&self, name: &str) -> Result<[f32; N]> {
        let (stored, values) = self.read(name, Scalar::F32)?;
        values.into_f32().try_into().map_err(|_| wrong_shape(stored))
    }
}

fn shaped<T, D: Dimension>(stored: &Stored, elements: Vec<T>) -> Result<ndarray::Array<T, D>> {
    ndarray::Array::from_shape_vec(&stored.shape[..], elements)
        .and_then(ndarray::Array::into_dimensionality)
        .map_err(|_| wrong_shape(stored))
}

fn wrong_shape(stored: &Stored) -> Error {
    Error::damaged(format!("the array {} has the wrong shape", stored.describe()))
}
