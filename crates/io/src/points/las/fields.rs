//! Where each attribute lies in a point record.

use super::{get, padded_text};
use crate::cloud::make_unique;
use crate::records::MAX_COLUMNS;
use crate::values::Scalar::{self, *};
use crate::{Attribute, Error, Result, Values};

pub(super) const DESCRIPTOR_LEN: usize = 192;
/// The types of extra bytes, from code 1.
pub(super) const EXTRA_TYPES: [Scalar; 10] = [U8, I8, U16, I16, U32, I32, U64, I64, F32, F64];

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct LasField {
    pub name: String,
    scalar: Scalar,
    offset: usize,
    form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Form {
    Plain,
    Bits { shift: u8, count: u8 },
    Scaled { scale: f64, offset: f64 },
}

impl LasField {
    pub fn decode(&self, records: &[u8], record_len: usize) -> Attribute {
        let stored = self.scalar.gather(records, record_len, self.offset, false);
        let values = match self.form {
            Form::Plain => stored,
            Form::Bits { shift, count } => Values::U8(
                stored.bytes().iter().map(|byte| byte >> shift & ((1 << count) - 1)).collect(),
            ),
            Form::Scaled { scale, offset } => Values::F64(
                stored
                    .to_f64()
                    .unwrap_or_default()
                    .iter()
                    .map(|value| value * scale + offset)
                    .collect(),
            ),
        };
        Attribute::new(&self.name, values)
    }

    /// `values` as this field stores them, if it holds every one.
    pub(super) fn stored(&self, values: &Values) -> Option<Values> {
        let stored = values.exactly_as(self.scalar)?;
        match self.form {
            Form::Plain => Some(stored),
            Form::Bits { count, .. } => {
                stored.bytes().iter().all(|byte| byte >> count == 0).then_some(stored)
            }
            Form::Scaled { .. } => None,
        }
    }

    /// Puts `stored` values into records in which this field is still zero.
    pub(super) fn encode(&self, stored: &Values, records: &mut [u8], record_len: usize) {
        let Form::Bits { shift, .. } = self.form else {
            return stored.scatter(0, records, record_len, self.offset);
        };
        for (record, byte) in records.chunks_exact_mut(record_len).zip(stored.bytes()) {
            record[self.offset] |= byte << shift;
        }
    }
}

/// Lays fields out one after another.
struct Layout {
    fields: Vec<LasField>,
    len: usize,
}

impl Layout {
    fn add(&mut self, name: &str, scalar: Scalar, form: Form) {
        self.fields.push(LasField { name: name.into(), scalar, offset: self.len, form });
        self.len += scalar.size();
    }

    fn plain(&mut self, fields: &[(&str, Scalar)]) {
        fields.iter().for_each(|&(name, scalar)| self.add(name, scalar, Form::Plain));
    }

    fn byte_of(&mut self, fields: &[(&str, u8)]) {
        let (offset, mut shift) = (self.len, 0);
        for &(name, count) in fields {
            self.len = offset;
            self.add(name, U8, Form::Bits { shift, count });
            shift += count;
        }
    }
}

/// The fields that a point format has after x, y and z, and the length of its records.
pub(super) fn standard(point_format: u8) -> (Vec<LasField>, usize) {
    let mut layout = Layout { fields: Vec::new(), len: 12 };
    let scan = [("scan_direction_flag", 1), ("edge_of_flight_line", 1)];
    let flags = [("synthetic", 1), ("key_point", 1), ("withheld", 1)];
    layout.plain(&[("intensity", U16)]);
    if point_format < 6 {
        layout.byte_of(&[&[("return_number", 3), ("number_of_returns", 3)], &scan[..]].concat());
        layout.byte_of(&[&[("classification", 5)], &flags[..]].concat());
        layout.plain(&[("scan_angle_rank", I8), ("user_data", U8), ("point_source_id", U16)]);
    } else {
        layout.byte_of(&[("return_number", 4), ("number_of_returns", 4)]);
        layout.byte_of(&[&flags[..], &[("overlap", 1), ("scanner_channel", 2)], &scan].concat());
        layout.plain(&[
            ("classification", U8),
            ("user_data", U8),
            ("scan_angle", I16),
            ("point_source_id", U16),
        ]);
    }
    if !matches!(point_format, 0 | 2) {
        layout.plain(&[("gps_time", F64)]);
    }
    if matches!(point_format, 2 | 3 | 5 | 7 | 8 | 10) {
        layout.plain(&[("red", U16), ("green", U16), ("blue", U16)]);
    }
    if matches!(point_format, 8 | 10) {
        layout.plain(&[("nir", U16)]);
    }
    if matches!(point_format, 4 | 5 | 9 | 10) {
        layout.plain(&[
            ("wavepacket_index", U8),
            ("wavepacket_offset", U64),
            ("wavepacket_size", U32),
        ]);
        layout.plain(&["return_point_wave_location", "x_t", "y_t", "z_t"].map(|name| (name, F32)));
    }
    (layout.fields, layout.len)
}

/// Every attribute of a record, and the names of its fields, in which an array counts once.
pub(super) fn of_record(
    point_format: u8,
    record_len: usize,
    descriptors: &[u8],
) -> Result<(Vec<LasField>, Vec<String>)> {
    let (fields, len) = standard(point_format);
    if !(len..=len + MAX_COLUMNS).contains(&record_len) {
        return Err(Error::damaged(format!(
            "records of point format {point_format} have {len} bytes and at most {MAX_COLUMNS} more, not {record_len}"
        )));
    }
    let mut names: Vec<String> = ["X", "Y", "Z"].map(Into::into).into();
    names.extend(fields.iter().map(|field| field.name.clone()));
    let mut layout = Layout { fields, len };
    for descriptor in descriptors.chunks_exact(DESCRIPTOR_LEN) {
        let (code, options, name) =
            (usize::from(descriptor[2]), descriptor[3], padded_text(&descriptor[4..36]));
        let (scalar, count, options) = match code {
            0 => (U8, usize::from(options), 0),
            1..=30 => (EXTRA_TYPES[(code - 1) % 10], code.div_ceil(10), options),
            _ => break,
        };
        if layout.len + count * scalar.size() > record_len {
            // Descriptors of more bytes than there are belong to other records, so none counts.
            return of_record(point_format, record_len, &[]);
        }
        for index in 0..count {
            let option = |bit: u8, at: usize| {
                (options & 1 << bit != 0).then(|| get::<f64>(descriptor, at + 8 * index))
            };
            let form = match (option(3, 112), option(4, 136)) {
                (None, None) => Form::Plain,
                (scale, offset) => {
                    Form::Scaled { scale: scale.unwrap_or(1.0), offset: offset.unwrap_or(0.0) }
                }
            };
            layout.add(
                &if count > 1 { format!("{name}_{index}") } else { name.clone() },
                scalar,
                form,
            );
        }
        names.push(name);
    }
    for index in 0..record_len - layout.len {
        names.push(format!("extra_byte_{index}"));
        layout.plain(&[(&names[names.len() - 1], U8)]);
    }
    make_unique(layout.fields.iter_mut().map(|field| &mut field.name));
    Ok((layout.fields, names))
}

/// Takes the least and greatest values out of descriptors that no longer cover every point.
pub(super) fn forget_bounds(descriptors: &mut [u8]) {
    const HAS_BOUNDS: u8 = 0b110;
    // The options of undocumented bytes are their number.
    for descriptor in descriptors.chunks_exact_mut(DESCRIPTOR_LEN).filter(|bytes| bytes[2] != 0) {
        descriptor[3] &= !HAS_BOUNDS;
        descriptor[64..112].fill(0);
    }
}
