//! One array in a NumPy file: its header, and its elements on demand.

use std::io::Read;

use ndarray_npy::npy::header::Header;

use super::archive::Member;
use super::{Array, element_count};
use crate::error::fail;
use crate::input::{expect_room, read_bytes};
use crate::records::Field;
use crate::values::Scalar;
use crate::{Error, Result, Values};

/// NumPy's own limit is lower still. The parser of Python literals is slow on nested input.
const LONGEST_HEADER: usize = 1 << 16;

/// The type of a plain array's elements.
#[derive(Clone, Copy)]
pub(crate) struct Element {
    scalar: Scalar,
    big_endian: bool,
    /// A half float, read as `scalar` u16.
    half: bool,
}

impl Element {
    fn parse(descriptor: &str) -> Option<Self> {
        let mut letters = descriptor.chars();
        let (order, kind) = (letters.next()?, letters.next()?);
        let size = letters.as_str().parse().ok()?;
        let half = (kind, size) == ('f', 2);
        let scalar = Scalar::from_letter(if half || kind == 'b' { 'u' } else { kind }, size)?;
        Some(Self { scalar, big_endian: order == '>', half })
    }

    pub fn size(self) -> usize {
        self.scalar.size()
    }

    /// The element at `offset` in each record of `stride` bytes.
    pub fn gather(self, records: &[u8], stride: usize, offset: usize) -> Values {
        match self.scalar.gather(records, stride, offset, self.big_endian) {
            Values::U16(bits) if self.half => {
                Values::F32(bits.iter().map(|&bits| half::f16::from_bits(bits).to_f32()).collect())
            }
            values => values,
        }
    }

    pub fn read(self, source: &mut impl Read, count: usize) -> Result<Values> {
        const STEP: usize = 1 << 20;
        let mut values = self.gather(&[], self.size(), 0);
        for done in (0..count).step_by(STEP) {
            let bytes = read_bytes(source, (STEP.min(count - done) * self.size()) as u64)?;
            values.append(self.gather(&bytes, self.size(), 0));
        }
        Ok(values)
    }
}

pub(crate) struct Stored {
    pub name: String,
    pub shape: Vec<usize>,
    pub fortran_order: bool,
    /// `None` unless the elements are numbers.
    pub element: Option<Element>,
    /// `None` unless the elements are records of numbers.
    pub fields: Option<Vec<Field>>,
    descriptor: String,
    header_len: u64,
    member: Member,
}

impl Stored {
    pub(super) fn open(name: &str, member: Member) -> Result<Self> {
        let mut start = Vec::new();
        member.read_from(0)?.take(LONGEST_HEADER as u64).read_to_end(&mut start)?;
        if !start.starts_with(b"\x93NUMPY") || start.len() < 12 {
            fail!("this is not a NumPy array");
        }
        // From version 2 on the header's length has four bytes, and the library allocates it unseen.
        if start[6] > 1 && start[10..12] != [0, 0] {
            fail!("the array's header is longer than {LONGEST_HEADER} bytes");
        }
        let mut rest = start.as_slice();
        let header = Header::from_reader(&mut rest).map_err(Error::damaged)?;
        let header_len = (start.len() - rest.len()) as u64;

        let descriptor = &header.type_descriptor;
        let element = descriptor.as_string().and_then(|text| Element::parse(text));
        let fields: Option<Vec<Field>> =
            descriptor.as_list().filter(|list| !list.is_empty()).and_then(|list| {
                let fields = list.iter().map(|entry| {
                    let [name, descriptor] = entry.as_tuple()?.as_slice() else { return None };
                    let Element { scalar, big_endian, half } =
                        Element::parse(descriptor.as_string()?)?;
                    (!half).then_some(Field { name: name.as_string()?.clone(), scalar, big_endian })
                });
                fields.collect()
            });
        let size = element.map(Element::size).or(fields.as_deref().map(crate::records::record_len));
        let count = element_count(&header.shape)
            .ok_or_else(|| Error::damaged("the array's shape is impossibly large"))?;
        expect_room(
            member.len.saturating_sub(header_len),
            count as u64,
            size.unwrap_or(0),
            "values",
        )?;
        Ok(Self {
            name: name.into(),
            fortran_order: header.layout.is_fortran(),
            descriptor: descriptor.to_string(),
            shape: header.shape,
            element,
            fields,
            header_len,
            member,
        })
    }

    /// A reader that begins `offset` bytes after the first element.
    pub fn elements_from(&self, offset: usize) -> Result<Box<dyn Read + Send>> {
        self.member.read_from(self.header_len + offset as u64)
    }

    pub fn numeric_element(&self) -> Result<Element> {
        self.element.ok_or_else(|| {
            Error::new(format!(
                "the array {:?} holds {}, not plain numbers",
                self.name, self.descriptor
            ))
        })
    }

    pub fn read(&self) -> Result<Array> {
        let count = self.shape.iter().product();
        let mut values = self.numeric_element()?.read(&mut self.elements_from(0)?, count)?;
        if self.fortran_order && self.shape.len() > 1 {
            values = values.with_axes_reversed(&self.shape);
        }
        Array::new(self.shape.clone(), values)
    }

    /// The name and shape, for a message.
    pub fn describe(&self) -> String {
        format!("{} {:?}", self.name, self.shape)
    }

    /// The array called `asked`; or else the first that `fits` and has a `usual` name; or the only one that fits.
    pub fn choose(
        arrays: &[Self],
        asked: Option<&str>,
        usual: &[&str],
        wanted: &str,
        fits: impl Fn(&Self) -> bool,
    ) -> Result<usize> {
        let list = || arrays.iter().map(Self::describe).collect::<Vec<_>>().join(", ");
        let named = |name: &str| arrays.iter().position(|array| array.name == name);
        if let Some(name) = asked {
            return match named(name) {
                Some(index) if fits(&arrays[index]) => Ok(index),
                Some(index) => fail!("the array {} is not {wanted}", arrays[index].describe()),
                None => fail!("there is no array {name:?}; the file holds: {}", list()),
            };
        }
        let fitting: Vec<_> = (0..arrays.len()).filter(|&index| fits(&arrays[index])).collect();
        let usual =
            usual.iter().filter_map(|name| named(name)).find(|index| fitting.contains(index));
        match (usual, fitting.as_slice()) {
            (Some(index), _) | (None, &[index]) => Ok(index),
            (None, []) => fail!("no array is {wanted}; the file holds: {}", list()),
            (None, [first, ..]) => {
                let cause = format!("more than one array is {wanted}; the file holds: {}", list());
                Err(Error::new(cause).settled_by("array", &arrays[*first].name))
            }
        }
    }
}
