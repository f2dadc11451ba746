//! Making point records out of attributes.

use super::{extras, fields, standard};
use crate::meaning::{Clock, LasHeader};
use crate::packed::Layout;
use crate::writing::Table;
use crate::{Result, Values};

pub(super) struct Encoder {
    /// The field of each of the table's columns.
    places: Vec<usize>,
    layout: Layout,
}

impl Encoder {
    /// Lays out records for the table's columns, and says so in `header`.
    ///
    /// An attribute goes into its standard field, or else into extra bytes.
    pub fn new(table: &mut Table, header: &mut LasHeader) -> Result<Self> {
        table.drop_text();
        let source = table.schema.las.as_ref().map(|header| header.point_format());
        let point_format = standard::point_format(&table.columns, source);
        let (mut places, mut columns): (Vec<_>, Vec<_>) =
            standard::take_columns(table, point_format).into_iter().unzip();
        let standard_fields = fields::standard(point_format).fields;
        header.set_layout(point_format, &extras::define(table, &standard_fields));
        if let Some(time) = columns.iter().find(|column| column.name == "gps_time") {
            header.set_clock(time.profile.meaning.clock.unwrap_or(Clock::Week));
        }
        let layout = header.fields()?.layout;
        for (place, mut column) in (standard_fields.len()..).zip(table.columns.drain(..)) {
            column.name.clone_from(&layout.fields[place].name);
            places.push(place);
            columns.push(column);
        }
        table.columns = columns;
        Ok(Self { places, layout })
    }

    /// Records whose coordinates are still zero.
    pub fn records(&self, points: usize, columns: &[&Values]) -> Vec<u8> {
        let Layout { fields, record_len } = &self.layout;
        let mut records = vec![0; points * record_len];
        for (place, field) in fields.iter().enumerate() {
            match self.places.iter().position(|&filled| filled == place) {
                Some(column) => field.encode(columns[column], &mut records, *record_len),
                // Return numbers count from 1.
                None if matches!(&*field.name, "return_number" | "number_of_returns") => {
                    field.encode(&Values::U8(vec![1; points]), &mut records, *record_len)
                }
                None => {}
            }
        }
        records
    }
}
