//! NumPy's descriptions of elements and of records.

use py_literal::Value;

use crate::Values;
use crate::records::MAX_COLUMNS;
use crate::values::Scalar;

/// Longer records are not read, which bounds what a header can make us allocate.
const LONGEST_RECORD: usize = 1 << 20;

#[derive(Clone, Copy)]
pub(crate) struct Element {
    kind: Kind,
    size: usize,
    big_endian: bool,
}

#[derive(Clone, Copy)]
enum Kind {
    Number(Scalar),
    Half,
    Bytes,
    Utf32,
}

/// The byte order, the letter and the bytes of a type such as `<f8` or `<M8[ns]`.
fn split(descriptor: &str) -> Option<(bool, char, usize)> {
    let mut letters = descriptor.split('[').next()?.chars();
    let (order, letter) = (letters.next()?, letters.next()?);
    let count: usize = letters.as_str().parse().ok()?;
    let size = count.checked_mul(if letter == 'U' { 4 } else { 1 })?;
    (size <= LONGEST_RECORD).then_some((order == '>', letter, size))
}

impl Element {
    pub(super) fn parse(descriptor: &str) -> Option<Self> {
        let (big_endian, letter, size) = split(descriptor).filter(|&(.., size)| size > 0)?;
        let kind = match letter {
            'S' => Kind::Bytes,
            'U' => Kind::Utf32,
            'f' if size == 2 => Kind::Half,
            'b' => Kind::Number(Scalar::from_letter('u', size)?),
            // Dates and durations are counts of their unit.
            'M' | 'm' => Kind::Number(Scalar::from_letter('i', size)?),
            _ => Kind::Number(Scalar::from_letter(letter, size)?),
        };
        Some(Self { kind, size, big_endian })
    }

    pub fn size(self) -> usize {
        self.size
    }

    pub fn is_number(self) -> bool {
        matches!(self.kind, Kind::Number(_) | Kind::Half)
    }

    /// The element at `offset` in each record of `stride` bytes.
    pub fn gather(self, records: &[u8], stride: usize, offset: usize) -> Values {
        let texts = |decode: &dyn Fn(&[u8]) -> String| {
            let text = |record: &[u8]| {
                decode(&record[offset..][..self.size]).trim_end_matches('\0').into()
            };
            Values::Text(records.chunks_exact(stride).map(text).collect())
        };
        let word = if self.big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
        let letter =
            |bytes: &[u8; 4]| char::from_u32(word(*bytes)).unwrap_or(char::REPLACEMENT_CHARACTER);
        match self.kind {
            Kind::Number(scalar) => scalar.gather(records, stride, offset, self.big_endian),
            Kind::Half => {
                let bits = Scalar::U16.gather(records, stride, offset, self.big_endian);
                let widen = |bytes: &[u8; 2]| half::f16::from_le_bytes(*bytes).to_f32();
                Values::F32(bits.bytes().as_chunks().0.iter().map(widen).collect())
            }
            Kind::Bytes => texts(&|bytes| String::from_utf8_lossy(bytes).into()),
            Kind::Utf32 => texts(&|bytes| bytes.as_chunks().0.iter().map(letter).collect()),
        }
    }
}

/// A record as flat columns. The parts of an array or an inner record `a` are `a_0` or `a_b`.
#[derive(Clone, Default)]
pub(crate) struct Record {
    /// Each with its name and its offset.
    pub columns: Vec<(String, usize, Element)>,
    /// The fields that are neither numbers nor text.
    pub unread: Vec<String>,
    pub len: usize,
}

impl Record {
    /// Neighbouring elements of one type.
    pub fn of_row(names: &[String], element: Element) -> Self {
        let columns =
            names.iter().enumerate().map(|(i, name)| (name.clone(), i * element.size, element));
        Self { columns: columns.collect(), unread: Vec::new(), len: names.len() * element.size }
    }

    pub(super) fn parse(descriptor: &Value) -> Option<Self> {
        let mut record = Self::default();
        record.add_fields("", descriptor.as_list()?, &mut (4 * MAX_COLUMNS))?;
        (record.len > 0).then_some(record)
    }

    /// `budget` counts down with every part, since nested arrays multiply.
    fn add_fields(&mut self, prefix: &str, fields: &[Value], budget: &mut usize) -> Option<()> {
        for field in fields {
            let (name, dtype, shape) = match field.as_tuple()?.as_slice() {
                [name, dtype] => (name, dtype, None),
                [name, dtype, shape] => (name, dtype, Some(shape.as_tuple()?)),
                _ => return None,
            };
            // A name may come after a title.
            let name = name.as_tuple().and_then(|pair| pair.last()).unwrap_or(name).as_string()?;
            let len = |len: &Value| usize::try_from(len.as_integer()?).ok();
            let count = shape
                .into_iter()
                .flatten()
                .try_fold(1_usize, |count, it| count.checked_mul(len(it)?))?;
            for index in 0..count {
                *budget = budget.checked_sub(1)?;
                let number = if count > 1 { format!("_{index}") } else { String::new() };
                self.add(format!("{prefix}{name}{number}"), dtype, budget)?;
            }
        }
        Some(())
    }

    fn add(&mut self, name: String, dtype: &Value, budget: &mut usize) -> Option<()> {
        let Some(descriptor) = dtype.as_string() else {
            return self.add_fields(&format!("{name}_"), dtype.as_list()?, budget);
        };
        match Element::parse(descriptor) {
            Some(element) => self.columns.push((name, self.len, element)),
            // Padding has no name.
            None => self.unread.extend((!name.is_empty() && !name.ends_with('_')).then_some(name)),
        }
        self.len += split(descriptor)?.2;
        (self.len <= LONGEST_RECORD).then_some(())
    }
}
