//! Writing PCD 0.7.

use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;

use rayon::prelude::*;

use super::header::{ENCODINGS, IDENTITY, is_packed};
use crate::meaning::vocabulary::{NORMAL, plain_name};
use crate::output::Sink;
use crate::values::Scalar;
use crate::writing::{Batches, Spool, Table, one_word};
use crate::{Encoding, Error, Result, Values, Written, records};

pub(crate) fn write(
    sink: &mut Sink,
    source: &mut dyn Batches,
    mut table: Table,
    encoding: Option<Encoding>,
    folder: &Path,
) -> Result<Written> {
    let is_f64 = table.coordinate_type == Scalar::F64;
    let encoding = encoding.unwrap_or(if is_f64 { Encoding::Ascii } else { Encoding::Binary });
    table.drop_text();
    table.make_color_bytes();
    table.drop_metadata();
    give_pcl_names(&mut table);
    let color = PackedColor::of(&table, encoding);
    // A reader would take any other field of these names for packed colour.
    let is_reserved = |name: &str| color.is_some() && matches!(name, "rgb" | "rgba");
    table.rename(
        |name| if is_reserved(name) { format!("attribute_{name}") } else { one_word(name) },
    );
    let (mut names, mut scalars) = (table.names(), table.scalars());
    for (name, _) in names.iter().zip(&scalars).filter(|(name, scalar)| is_packed(name, **scalar)) {
        table
            .warnings
            .push(format!("{name} will read as packed colour, for which PCD has that name"));
    }
    if let Some(color) = &color {
        names = color.in_place_of_channels(&names, color.name.into());
        scalars = color.in_place_of_channels(&scalars, color.scalar);
    }

    let each = |word: fn(Scalar) -> String| {
        scalars.iter().map(|&one| word(one)).collect::<Vec<_>>().join(" ")
    };
    let (points, viewpoint) = (table.rows, table.schema.viewpoint.unwrap_or(IDENTITY));
    writeln!(sink, "# .PCD v0.7 - Point Cloud Data file format\nVERSION 0.7")?;
    writeln!(sink, "FIELDS {}", names.join(" "))?;
    writeln!(sink, "SIZE {}", each(|scalar| scalar.size().to_string()))?;
    writeln!(sink, "TYPE {}", each(|scalar| scalar.letter().to_ascii_uppercase().into()))?;
    writeln!(sink, "COUNT {}\nWIDTH {points}\nHEIGHT 1", each(|_| "1".into()))?;
    writeln!(sink, "VIEWPOINT {}", viewpoint.map(|value| value.to_string()).join(" "))?;
    let data =
        ENCODINGS.iter().find(|(other, _)| *other == encoding).map_or("binary", |(_, name)| name);
    writeln!(sink, "POINTS {points}\nDATA {data}")?;

    let lens: Vec<_> = scalars.iter().map(|scalar| points * scalar.size() as u64).collect();
    let is_compressed = encoding == Encoding::Compressed;
    let len = is_compressed.then(|| within_limit(lens.iter().sum())).transpose()?;
    let mut spool = is_compressed.then(|| Spool::new(folder, lens)).transpose()?;
    table.for_each_with_axes(source, |columns| {
        let packed = color.as_ref().map(|color| (color, color.pack(columns)));
        let joined =
            packed.as_ref().map(|(color, values)| color.in_place_of_channels(columns, values));
        let columns = joined.as_deref().unwrap_or(columns);
        match &mut spool {
            Some(spool) => (columns.iter().enumerate())
                .try_for_each(|(index, values)| spool.append(index, values.bytes())),
            None if encoding == Encoding::Ascii => records::write_ascii(sink, columns, b' '),
            None => records::write_binary(sink, columns),
        }
    })?;
    if let Some((spool, len)) = spool.zip(len) {
        write_compressed(sink, spool, names.len(), len)?;
    }
    Ok(table.written(names))
}

fn give_pcl_names(table: &mut Table) {
    for name in NORMAL {
        if let Some(index) = table.position(name) {
            table.columns[index].give_usual_name(&name.replacen('n', "normal_", 1));
        }
    }
    let intensity = table.position("intensity").map(|index| &mut table.columns[index]);
    if let Some(column) = intensity.filter(|column| plain_name(&column.name) == "scalarintensity") {
        column.give_usual_name("intensity");
    }
}

/// The 8-bit channels as one field. As PCL does, `rgb` is a float except in text.
struct PackedColor {
    name: &'static str,
    scalar: Scalar,
    /// The places of blue, green, red and perhaps alpha, counted from x.
    channels: Vec<usize>,
}

impl PackedColor {
    fn of(table: &Table, encoding: Encoding) -> Option<Self> {
        let [blue, green, red, alpha] =
            ["blue", "green", "red", "alpha"].map(|name| Some(3 + table.position(name)?));
        let is_integer = alpha.is_some() || encoding == Encoding::Ascii;
        Some(Self {
            name: if alpha.is_some() { "rgba" } else { "rgb" },
            scalar: if is_integer { Scalar::U32 } else { Scalar::F32 },
            channels: [blue?, green?, red?].into_iter().chain(alpha).collect(),
        })
    }

    fn in_place_of_channels<T: Clone>(&self, fields: &[T], packed: T) -> Vec<T> {
        let others = (0..fields.len()).filter(|index| !self.channels.contains(index));
        let mut fields: Vec<_> = others.map(|index| fields[index].clone()).collect();
        fields.insert(self.channels.iter().copied().min().unwrap_or(0), packed);
        fields
    }

    fn pack(&self, columns: &[&Values]) -> Values {
        let mut packed = vec![0_u32; columns[0].len()];
        for (byte, &index) in self.channels.iter().enumerate() {
            columns[index].scatter(0, bytemuck::cast_slice_mut(&mut packed), 4, byte);
        }
        match self.scalar {
            Scalar::U32 => Values::U32(packed),
            _ => Values::F32(bytemuck::cast_vec(packed)),
        }
    }
}

fn within_limit(len: u64) -> Result<u32> {
    u32::try_from(len).map_err(|_| {
        Error::new("a compressed PCD file holds at most 4 GiB").settled_by("encoding", "binary")
    })
}

/// LZF streams can be joined, since a match reaches back only into its own stream.
fn write_compressed(sink: &mut Sink, mut spool: Spool, columns: usize, len: u32) -> Result<()> {
    const PIECE_LEN: usize = 1 << 20;
    let start = sink.stream_position()?;
    sink.write_all(&[0, len].map(u32::to_le_bytes).concat())?;
    let mut bytes = Vec::new();
    for index in 0..columns {
        let mut column = spool.column(index)?;
        while (&mut column).take(32 * PIECE_LEN as u64).read_to_end(&mut bytes)? > 0 {
            let packed: Vec<_> = bytes.par_chunks(PIECE_LEN).map(compress).collect();
            packed.iter().try_for_each(|piece| sink.write_all(piece))?;
            bytes.clear();
        }
    }
    let packed_len = within_limit(sink.stream_position()? - start - 8)?;
    sink.seek(SeekFrom::Start(start))?;
    Ok(sink.write_all(&packed_len.to_le_bytes())?)
}

fn compress(piece: &[u8]) -> Vec<u8> {
    const LONGEST_LITERAL: usize = 32;
    let literals = || {
        piece
            .chunks(LONGEST_LITERAL)
            .flat_map(|run| [run.len() as u8 - 1].into_iter().chain(run.iter().copied()))
            .collect()
    };
    (piece.len() > LONGEST_LITERAL)
        .then(|| lzf::compress(piece).ok())
        .flatten()
        .unwrap_or_else(literals)
}
