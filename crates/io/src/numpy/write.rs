//! Writing arrays of numbers.

use std::io::{self, Read, Seek, Write};
use std::path::Path;

use zip::write::{SimpleFileOptions, ZipWriter};

use super::array::Array;
use crate::output::{self, Sink};
use crate::values::Scalar;
use crate::{Error, Result};

/// Writes one array of numbers as an `.npy` file.
pub fn write_npy(path: impl AsRef<Path>, array: &Array) -> Result<()> {
    output::replace(path.as_ref(), |sink| {
        write_header(sink, scalar_of(array)?, array.shape())?;
        Ok(sink.write_all(array.values().bytes())?)
    })
}

/// Writes named arrays of numbers as an `.npz` file. The same arrays always give the same bytes.
pub fn write_npz(path: impl AsRef<Path>, arrays: &[(impl AsRef<str>, Array)]) -> Result<()> {
    output::replace(path.as_ref(), |sink| write_archive(sink, arrays))
}

pub(crate) fn write_archive(sink: &mut Sink, arrays: &[(impl AsRef<str>, Array)]) -> Result<()> {
    let mut archive = ArchiveWriter::new(sink);
    for (name, array) in arrays {
        archive.add(name.as_ref(), scalar_of(array)?, array.shape(), array.values().bytes())?;
    }
    archive.finish()
}

pub(crate) struct ArchiveWriter<W: Write + Seek>(ZipWriter<W>);

impl<W: Write + Seek> ArchiveWriter<W> {
    pub fn new(sink: W) -> Self {
        Self(ZipWriter::new(sink))
    }

    pub fn add(
        &mut self,
        name: &str,
        scalar: Scalar,
        shape: &[usize],
        mut elements: impl Read,
    ) -> Result<()> {
        let options = SimpleFileOptions::default()
            .compression_method(zip::CompressionMethod::Stored)
            .last_modified_time(zip::DateTime::DEFAULT)
            .large_file(shape.iter().product::<usize>() * scalar.size() >= 1 << 31);
        self.0.start_file(format!("{name}.npy"), options).map_err(Error::new)?;
        write_header(&mut self.0, scalar, shape)?;
        io::copy(&mut elements, &mut self.0)?;
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        self.0.finish().map(drop).map_err(Error::new)
    }
}

fn scalar_of(array: &Array) -> Result<Scalar> {
    array.values().scalar().ok_or_else(|| Error::new("only arrays of numbers can be written"))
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
