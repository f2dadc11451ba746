//! Writing points as the vertices of a PLY file.

use std::io::Write;

use super::header::TYPE_NAMES;
use crate::meaning::vocabulary::NORMAL;
use crate::output::Sink;
use crate::values::Scalar;
use crate::writing::{Batches, Table, one_word};
use crate::{Encoding, Result, Written, records};

pub(crate) fn write(
    sink: &mut Sink,
    source: &mut dyn Batches,
    mut table: Table,
    encoding: Option<Encoding>,
) -> Result<Written> {
    table.make_color_bytes();
    table.drop_metadata();
    table.retain(|column| match column.scalar() {
        Some(Scalar::I64 | Scalar::U64) => {
            [Scalar::I32, Scalar::U32, Scalar::F64].into_iter().any(|scalar| column.try_as(scalar))
        }
        scalar => scalar.is_some(),
    });
    for name in NORMAL {
        if let Some(index) = table.position(name) {
            table.columns[index].give_usual_name(name);
        }
    }
    table.rename(one_word);

    let is_ascii = encoding == Some(Encoding::Ascii);
    let format = if is_ascii { "ascii" } else { "binary_little_endian" };
    writeln!(sink, "ply\nformat {format} 1.0\nelement vertex {}", table.rows)?;
    let names = table.names();
    for (name, scalar) in names.iter().zip(table.scalars()) {
        let entry = TYPE_NAMES.iter().find(|entry| entry.0 == scalar);
        writeln!(sink, "property {} {name}", entry.expect("every type is in the table").1)?;
    }
    writeln!(sink, "end_header")?;
    table.for_each_with_axes(source, |columns| match is_ascii {
        true => records::write_ascii(sink, columns, b' '),
        false => records::write_binary(sink, columns),
    })?;
    Ok(table.written(names))
}
