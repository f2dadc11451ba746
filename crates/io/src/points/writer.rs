//! Writing any point file, with as many attributes as its format holds.

use std::path::Path;

use super::{las, numpy, pcd, ply, raw, text};
use crate::cloud::make_unique;
use crate::error::fail;
use crate::{
    Attribute, Cloud, Coordinates, Encoding, Format, Result, Values, WriteOptions, output,
};

/// What went into a point file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Written {
    /// The fields of each point, in the file's order.
    pub fields: Vec<String>,
    /// The attributes that the format cannot hold exactly, and `"CRS"` if that was lost.
    pub dropped: Vec<String>,
}

/// A cloud as columns: x, y, z, then the attributes that have not been dropped.
pub(super) struct Table {
    pub columns: Vec<Attribute>,
    pub dropped: Vec<String>,
}

impl Table {
    fn new(cloud: &Cloud, coordinates: &Coordinates) -> Self {
        let mut columns = coordinates.columns();
        columns.extend(cloud.attributes().into_owned());
        let has_crs = cloud.las_header.as_ref().is_some_and(|header| header.crs().is_some());
        let mut table = Self { columns, dropped: Vec::from_iter(has_crs.then(|| "CRS".into())) };
        table.rename(str::to_owned);
        table
    }

    pub fn rows(&self) -> usize {
        self.columns[0].values.len()
    }

    /// Replaces the values of each column that does not `fit`, or drops it if `convert` cannot.
    pub fn convert(
        &mut self,
        fits: impl Fn(&Values) -> bool,
        convert: impl Fn(&Values) -> Option<Values>,
    ) {
        self.columns.retain_mut(|column| {
            let kept = fits(&column.values)
                || convert(&column.values).map(|values| column.values = values).is_some();
            if !kept {
                self.dropped.push(column.name.clone());
            }
            kept
        });
    }

    pub fn drop_text(&mut self) {
        self.convert(|values| values.scalar().is_some(), |_| None);
    }

    pub fn rename(&mut self, rename: impl Fn(&str) -> String) {
        for column in &mut self.columns {
            column.name = rename(&column.name);
        }
        make_unique(self.columns.iter_mut().map(|column| &mut column.name));
    }
}

/// A name that is one word of ASCII, so that it cannot break the header it is written into.
pub(super) fn one_word(name: &str) -> String {
    let word: String = name
        .chars()
        .map(|c| if c.is_ascii_alphanumeric() || "-.()[]".contains(c) { c } else { '_' })
        .collect();
    if word.is_empty() { "unnamed".into() } else { word }
}

/// Writes points, with every attribute that the format can hold exactly.
pub fn write_points(
    path: impl AsRef<Path>,
    cloud: &Cloud,
    options: &WriteOptions,
) -> Result<Written> {
    let path = path.as_ref();
    let format = Format::of(path, Format::POINT_OUTPUTS)?;
    output::replace(path, |sink| {
        options.check(format)?;
        if let Format::Las | Format::Laz = format {
            return las::write(sink, cloud, format == Format::Laz, options);
        }
        let narrowed = match (format, options.narrow) {
            (Format::Raw, narrow) => {
                Some(cloud.coordinates().for_f32_format("a raw .bin file", narrow)?)
            }
            (_, narrow) => narrow.then(|| cloud.coordinates().narrowed()),
        };
        let mut table = Table::new(
            cloud,
            narrowed.map(Coordinates::F32).as_ref().unwrap_or(cloud.coordinates()),
        );
        let is_f64_pcd = format == Format::Pcd && matches!(table.columns[0].values, Values::F64(_));
        let encoding =
            options.encoding.unwrap_or(if is_f64_pcd { Encoding::Ascii } else { Encoding::Binary });
        match format {
            Format::Ply => ply::write(sink, &mut table, encoding),
            Format::Pcd => pcd::write(sink, &mut table, encoding, cloud.viewpoint),
            Format::Npy => numpy::write_matrix(sink, &mut table),
            Format::Npz => numpy::write_archive(sink, &mut table),
            Format::Raw => raw::write(sink, &mut table),
            _ => text::write(sink, &mut table, format),
        }?;
        Ok(Written {
            fields: table.columns.into_iter().map(|column| column.name).collect(),
            dropped: table.dropped,
        })
    })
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
