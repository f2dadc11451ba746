//! Writing PCD 0.7.

use std::io::Write;

use super::header::ENCODINGS;
use crate::output::Sink;
use crate::points::writer::{Table, one_word};
use crate::values::Scalar;
use crate::{Attribute, Encoding, Error, Result, Values, color, records};

const IDENTITY: [f64; 7] = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0];

pub(in crate::points) fn write(
    sink: &mut Sink,
    table: &mut Table,
    encoding: Encoding,
    viewpoint: Option<[f64; 7]>,
) -> Result<()> {
    table.drop_text();
    pack_color(&mut table.columns, encoding);
    table.rename(|name| match name {
        "nx" | "ny" | "nz" => name.replacen('n', "normal_", 1),
        _ => one_word(name),
    });
    let (columns, points) = (&table.columns, table.rows());
    let scalars: Vec<Scalar> = columns.iter().filter_map(|column| column.values.scalar()).collect();
    let each =
        |word: &dyn Fn(usize) -> String| (0..columns.len()).map(word).collect::<Vec<_>>().join(" ");
    writeln!(sink, "# .PCD v0.7 - Point Cloud Data file format\nVERSION 0.7")?;
    writeln!(sink, "FIELDS {}", each(&|i| columns[i].name.clone()))?;
    writeln!(sink, "SIZE {}", each(&|i| scalars[i].size().to_string()))?;
    writeln!(sink, "TYPE {}", each(&|i| scalars[i].letter().to_ascii_uppercase().into()))?;
    writeln!(sink, "COUNT {}\nWIDTH {points}\nHEIGHT 1", each(&|_| "1".into()))?;
    writeln!(
        sink,
        "VIEWPOINT {}",
        viewpoint.unwrap_or(IDENTITY).map(|value| value.to_string()).join(" ")
    )?;
    let data =
        ENCODINGS.iter().find(|(other, _)| *other == encoding).map_or("binary", |(_, name)| name);
    writeln!(sink, "POINTS {points}\nDATA {data}")?;
    match encoding {
        Encoding::Ascii => records::write_ascii(sink, columns, b' '),
        Encoding::Binary => records::write_binary(sink, columns),
        Encoding::Compressed => write_compressed(sink, columns),
    }
}

fn write_compressed(sink: &mut Sink, columns: &[Attribute]) -> Result<()> {
    use rayon::prelude::*;
    const LONGEST_LITERAL: usize = 32;
    // LZF streams can be joined, since a match reaches back only into its own stream.
    let compress = |piece: &[u8]| {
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
    };
    let pieces: Vec<&[u8]> =
        columns.iter().flat_map(|column| column.values.bytes().chunks(1 << 20)).collect();
    let packed: Vec<Vec<u8>> = pieces.par_iter().map(|piece| compress(piece)).collect();
    for len in
        [packed.iter().map(Vec::len).sum::<usize>(), pieces.iter().map(|piece| piece.len()).sum()]
    {
        let len = u32::try_from(len).map_err(|_| {
            Error::new("a compressed PCD file holds at most 4 GiB").settled_by("encoding", "binary")
        })?;
        sink.write_all(&len.to_le_bytes())?;
    }
    Ok(packed.iter().try_for_each(|piece| sink.write_all(piece))?)
}

/// Joins 8-bit channels into `rgb` or `rgba`. As PCL does, `rgb` is a float except in text.
fn pack_color(columns: &mut Vec<Attribute>, encoding: Encoding) {
    let Some([red, green, blue]) = color::to_eight_bits(columns) else { return };
    let alpha = columns
        .iter()
        .position(|column| column.name == "alpha" && column.values.scalar() == Some(Scalar::U8));
    let mut parts = [blue, green, red].into_iter().chain(alpha).collect::<Vec<_>>();
    let mut packed = vec![0_u32; columns[red].values.len()];
    for (byte, &index) in parts.iter().enumerate() {
        columns[index].values.scatter(0, bytemuck::cast_slice_mut(&mut packed), 4, byte);
    }
    parts.sort_unstable();
    for &index in parts.iter().rev() {
        columns.remove(index);
    }
    let values = if alpha.is_some() || encoding == Encoding::Ascii {
        Values::U32(packed)
    } else {
        Values::F32(bytemuck::cast_vec(packed))
    };
    columns.insert(parts[0], Attribute::new(if alpha.is_some() { "rgba" } else { "rgb" }, values));
}
