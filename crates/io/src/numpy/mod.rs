//! NumPy's `.npy` and `.npz`.

mod archive;
mod stored;

use std::io::Write;
use std::path::Path;

use ndarray::{ArrayBase, Data, Dimension};
use zip::write::{SimpleFileOptions, ZipWriter};

pub(crate) use archive::open;
pub(crate) use stored::{Element, Stored};

use crate::error::{about, fail};
use crate::input::Input;
use crate::output::{self, Sink};
use crate::values::Scalar;
use crate::{Error, Format, Result, Values};

/// An array of any shape, with its last axis running fastest.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    shape: Vec<usize>,
    values: Values,
}

impl Array {
    /// Gives `values` a shape. Their number must be its product.
    pub fn new(shape: impl Into<Vec<usize>>, values: impl Into<Values>) -> Result<Self> {
        let (shape, values) = (shape.into(), values.into());
        if element_count(&shape) != Some(values.len()) {
            fail!("{} values do not fill the shape {shape:?}", values.len());
        }
        Ok(Self { shape, values })
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The elements.
    pub fn values(&self) -> &Values {
        &self.values
    }

    /// The elements, without a copy.
    pub fn into_values(self) -> Values {
        self.values
    }
}

impl<T: Clone, S: Data<Elem = T>, D: Dimension> From<ArrayBase<S, D>> for Array
where
    Vec<T>: Into<Values>,
{
    fn from(array: ArrayBase<S, D>) -> Self {
        let values =
            array.as_slice().map_or_else(|| array.iter().cloned().collect(), <[T]>::to_vec);
        Self { shape: array.shape().to_vec(), values: values.into() }
    }
}

fn element_count(shape: &[usize]) -> Option<usize> {
    shape.iter().try_fold(1_usize, |count, &len| count.checked_mul(len))
}

/// Reads every array of an `.npz` file with its name, or that of an `.npy` file as `arr_0`.
///
/// Booleans become u8 and half floats f32.
pub fn read_arrays(path: impl AsRef<Path>) -> Result<Vec<(String, Array)>> {
    let path = path.as_ref();
    about(path, || {
        let format = Format::of(path, &[Format::Npy, Format::Npz])?;
        let arrays = open(&Input::open(path)?, format)?;
        arrays.iter().map(|stored| Ok((stored.name.clone(), stored.read()?))).collect()
    })
}

/// Writes one array of numbers as an `.npy` file.
pub fn write_npy(path: impl AsRef<Path>, array: &Array) -> Result<()> {
    output::replace(path.as_ref(), |sink| write_array(sink, array))
}

/// Writes named arrays of numbers as an `.npz` file. The same arrays always give the same bytes.
pub fn write_npz(path: impl AsRef<Path>, arrays: &[(impl AsRef<str>, Array)]) -> Result<()> {
    output::replace(path.as_ref(), |sink| write_archive(sink, arrays))
}

pub(crate) fn write_archive(sink: &mut Sink, arrays: &[(impl AsRef<str>, Array)]) -> Result<()> {
    let mut archive = ZipWriter::new(sink);
    for (name, array) in arrays {
        let options = SimpleFileOptions::default()
            .compression_method(zip::CompressionMethod::Stored)
            .last_modified_time(zip::DateTime::DEFAULT)
            .large_file(array.values.bytes().len() >= 1 << 31);
        archive.start_file(format!("{}.npy", name.as_ref()), options).map_err(Error::new)?;
        write_array(&mut archive, array)?;
    }
    archive.finish().map_err(Error::new)?;
    Ok(())
}

fn write_array(sink: &mut impl Write, array: &Array) -> Result<()> {
    let Some(scalar) = array.values.scalar() else {
        fail!("only arrays of numbers can be written");
    };
    write_header(sink, scalar, &array.shape)?;
    Ok(sink.write_all(array.values.bytes())?)
}

pub(crate) fn write_header(sink: &mut impl Write, scalar: Scalar, shape: &[usize]) -> Result<()> {
    use ndarray_npy::npy::header::{Header, Layout};
    let descriptor = format!("'<{}{}'", scalar.letter(), scalar.size());
    let header = Header {
        type_descriptor: descriptor.parse().map_err(Error::new)?,
        layout: Layout::Standard,
        shape: shape.to_vec(),
    };
    Ok(sink.write_all(&header.to_bytes().map_err(Error::new)?)?)
}
