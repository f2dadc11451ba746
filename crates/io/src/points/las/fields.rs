//! Where each attribute lies in a point record, and what the file says it means.

use super::descriptor::{self, Descriptor};
use crate::meaning::vocabulary::make_unique;
use crate::meaning::{Fill, LasOrigin, Meaning};
use crate::packed::{Field, Form, Layout};
use crate::records::MAX_COLUMNS;
use crate::values::Scalar::{self, *};
use crate::{Error, Result};

/// All that a header says about the fields of its records.
pub(super) struct Fields {
    pub layout: Layout,
    /// One for each field of the layout.
    pub meanings: Vec<Meaning>,
    /// With the coordinates, and an array only once.
    pub names: Vec<String>,
}

/// Lays fields out one after another.
struct Builder {
    fields: Vec<Field>,
    len: usize,
}

impl Builder {
    fn add(&mut self, name: &str, scalar: Scalar, form: Form) {
        self.fields.push(Field { name: name.into(), scalar, offset: self.len, form });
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
pub(super) fn standard(point_format: u8) -> Layout {
    let mut layout = Builder { fields: Vec::new(), len: 12 };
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
    Layout { fields: layout.fields, record_len: layout.len }
}

pub(super) fn of_record(point_format: u8, record_len: usize, descriptors: &[u8]) -> Result<Fields> {
    let Layout { fields, record_len: len } = standard(point_format);
    if !(len..=len + MAX_COLUMNS).contains(&record_len) {
        return Err(Error::damaged(format!(
            "records of point format {point_format} have {len} bytes and at most {MAX_COLUMNS} more, not {record_len}"
        )));
    }
    let mut names: Vec<String> = ["X", "Y", "Z"].map(Into::into).into();
    names.extend(fields.iter().map(|field| field.name.clone()));
    let mut meanings =
        vec![Meaning { las: Some(LasOrigin::Standard), ..Meaning::default() }; fields.len()];
    let mut layout = Builder { fields, len };
    for descriptor in descriptors.chunks(descriptor::LEN).map_while(Descriptor::from_bytes) {
        let (Some((scalar, count)), name) = (descriptor.shape(), descriptor.name()) else { break };
        if layout.len + count * scalar.size() > record_len {
            // Descriptors of more bytes than there are belong to other records, so none counts.
            return of_record(point_format, record_len, &[]);
        }
        for element in 0..count {
            let (form, meaning) = of_extra(&descriptor, scalar, element);
            layout.add(
                &if count > 1 { format!("{name}_{element}") } else { name.clone() },
                scalar,
                form,
            );
            meanings.push(meaning);
        }
        names.push(name);
    }
    for index in 0..record_len - layout.len {
        names.push(format!("extra_byte_{index}"));
        layout.plain(&[(&names[names.len() - 1], U8)]);
        meanings.push(Meaning::default());
    }
    make_unique(layout.fields.iter_mut().map(|field| &mut field.name));
    Ok(Fields { layout: Layout { fields: layout.fields, record_len }, meanings, names })
}

fn of_extra(descriptor: &Descriptor, scalar: Scalar, element: usize) -> (Form, Meaning) {
    let steps = descriptor.steps(element);
    let (form, no_data) = match (steps, descriptor.fill(element)) {
        (None, Fill::NoData(whole)) => (Form::Plain, Some(whole)),
        (_, Fill::NoData(whole)) => (Form::Real { steps, no_data: Some(whole as f64) }, None),
        (_, Fill::RealNoData(real)) if !real.is_nan() => {
            (Form::Real { steps, no_data: Some(real) }, None)
        }
        (Some(_), _) => (Form::Real { steps, no_data: None }, None),
        (None, _) => (Form::Plain, None),
    };
    let origin = LasOrigin::Extra { descriptor: descriptor.0.into(), element, is_changed: false };
    let meaning = Meaning {
        no_data,
        steps: steps.filter(|steps| !scalar.is_float() && steps.scale.is_normal()),
        las: Some(origin),
        is_described: descriptor.is_described(),
        ..Meaning::default()
    };
    (form, meaning)
}
