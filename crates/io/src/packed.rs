//! Attributes that stay in the records of their file, so that those can be written back unchanged.

use std::sync::Arc;

use rayon::prelude::*;

use crate::attribute::Attribute;
use crate::meaning::Steps;
use crate::values::{Scalar, Values};

/// Where an attribute lies in a record.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Field {
    pub name: String,
    pub scalar: Scalar,
    pub offset: usize,
    pub form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Form {
    Plain,
    Bits {
        shift: u8,
        count: u8,
    },
    /// A float, or an integer that stands for one. `no_data` is as stored, and is read as NaN.
    Real {
        steps: Option<Steps>,
        no_data: Option<f64>,
    },
}

#[derive(Debug, PartialEq)]
pub(crate) struct Layout {
    pub fields: Vec<Field>,
    pub record_len: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Records {
    pub layout: Arc<Layout>,
    pub bytes: Vec<u8>,
}

impl Field {
    pub fn decode(&self, records: &[u8], record_len: usize) -> Values {
        let stored = self.scalar.gather(records, record_len, self.offset, false);
        match self.form {
            Form::Plain => stored,
            Form::Bits { shift, count } => Values::U8(
                stored.bytes().iter().map(|byte| byte >> shift & ((1 << count) - 1)).collect(),
            ),
            Form::Real { steps, no_data } => {
                let mut numbers = stored.to_f64().unwrap_or_default();
                for number in &mut numbers {
                    let value = steps.map_or(*number, |steps| steps.value(*number));
                    *number = if Some(*number) == no_data { f64::NAN } else { value };
                }
                if steps.is_some() {
                    numbers.into()
                } else {
                    Values::rounded(&numbers, self.scalar)
                }
            }
        }
    }

    /// Puts values of the stored type into records in which this field is still zero.
    pub fn encode(&self, stored: &Values, records: &mut [u8], record_len: usize) {
        let Form::Bits { shift, .. } = self.form else {
            return stored.scatter(0, records, record_len, self.offset);
        };
        for (record, byte) in records.chunks_exact_mut(record_len).zip(stored.bytes()) {
            record[self.offset] |= byte << shift;
        }
    }

    /// The least and the greatest number that it stores.
    pub fn limits(&self) -> [f64; 2] {
        match self.form {
            Form::Bits { count, .. } => [0.0, f64::from((1 << count) - 1)],
            _ => self.scalar.limits(),
        }
    }
}

impl Records {
    pub fn column(&self, index: usize) -> Values {
        self.layout.fields[index].decode(&self.bytes, self.layout.record_len)
    }

    /// A record begins with its point's step on each axis, as three i32.
    pub fn positions(&self, grid: [Steps; 3]) -> impl ExactSizeIterator<Item = [f64; 3]> {
        self.bytes.chunks_exact(self.layout.record_len).map(move |record| {
            let steps: [i32; 3] = bytemuck::pod_read_unaligned(&record[..12]);
            [0, 1, 2].map(|axis| grid[axis].value(steps[axis].into()))
        })
    }

    pub fn attributes(&self) -> Vec<Attribute> {
        let fields = self.layout.fields.par_iter().enumerate();
        fields.map(|(index, field)| Attribute::new(&field.name, self.column(index))).collect()
    }

    pub fn select(&self, rows: &[usize]) -> Self {
        let len = self.layout.record_len;
        let mut bytes = vec![0; rows.len() * len];
        let copy = |(record, &row): (&mut [u8], &usize)| {
            record.copy_from_slice(&self.bytes[row * len..][..len])
        };
        bytes.par_chunks_exact_mut(len).zip(rows).for_each(copy);
        Self { layout: self.layout.clone(), bytes }
    }
}
