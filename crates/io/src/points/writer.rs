//! Writing any point file, with as many attributes as its format holds.

use std::path::Path;

use super::{las, numpy, pcd, ply, raw, text};
use crate::error::fail;
use crate::format::has_ending;
use crate::writing::{Batches, Table};
use crate::{Cloud, Encoding, Format, Result, WriteOptions, Written, output};

/// Writes points. What the format cannot hold as it is meant is named in the result.
pub fn write_points(
    path: impl AsRef<Path>,
    mut cloud: &Cloud,
    options: &WriteOptions,
) -> Result<Written> {
    write_batches(path.as_ref(), &mut cloud, options)
}

pub(crate) fn write_batches(
    path: &Path,
    source: &mut dyn Batches,
    options: &WriteOptions,
) -> Result<Written> {
    let format = Format::of(path, Format::POINT_OUTPUTS)?;
    let folder = path.parent().filter(|folder| folder.is_dir()).unwrap_or(Path::new("."));
    let mut written = output::replace(path, |sink| {
        options.check(format)?;
        options.check_fields(&source.empty())?;
        match format {
            Format::Las | Format::Laz => {
                return las::write(sink, source, format == Format::Laz, options);
            }
            Format::Raw => return raw::write(sink, source, options),
            _ => {}
        }
        let table = Table::survey(source, options, |_| {})?;
        match format {
            Format::Ply => ply::write(sink, source, table, options.encoding),
            Format::Pcd => pcd::write(sink, source, table, options.encoding, folder),
            Format::Npy => numpy::write_matrix(sink, source, table),
            Format::Npz => numpy::write_archive(sink, source, table, folder),
            _ => text::write(sink, source, table, format),
        }
    })?;
    if has_ending(path, ".copc.laz") {
        let warning = "the file is plain LAZ without a COPC index; PDAL opens it only under a name without .copc";
        written.warnings.push(warning.into());
    }
    if format != Format::Pcd && source.empty().schema.viewpoint.is_some() {
        written.warnings.push("only PCD holds the viewpoint".into());
    }
    Ok(written)
}

impl WriteOptions {
    /// Fails if these options do not apply to a point file of `format`.
    pub fn check(&self, format: Format) -> Result<()> {
        match (self.encoding.unwrap_or(Encoding::Binary), format) {
            (Encoding::Binary, _) | (_, Format::Pcd) | (Encoding::Ascii, Format::Ply) => {}
            (Encoding::Ascii, _) => fail!("the ascii encoding is for PLY and PCD files"),
            (Encoding::Compressed, _) => fail!("the compressed encoding is for PCD files"),
        }
        match self.scale {
            Some(_) if !matches!(format, Format::Las | Format::Laz) => {
                fail!("a scale is for LAS and LAZ files")
            }
            Some(scale) if !(scale > 0.0 && scale.is_finite()) => {
                fail!("the scale must be positive and finite, not {scale}")
            }
            _ => Ok(()),
        }
    }
}
