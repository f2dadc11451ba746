//! One array in a NumPy file: its header, and its elements on demand.

use std::io::Read;
use std::path::Path;

use ndarray_npy::npy::header::Header;

use super::archive::{self, Member};
use super::array::{Array, element_count};
use super::dtype::{Element, Record};
use crate::error::{about, fail};
use crate::input::{Input, expect_room, read_bytes};
use crate::memory::expect_memory;
use crate::{Error, Format, Result, Values};

/// NumPy's own limit is lower still. The parser of Python literals is slow on nested input.
const LONGEST_HEADER: usize = 1 << 16;

/// Reads every array of an `.npz` file with its name, or that of an `.npy` file as `arr_0`.
///
/// Booleans become u8 and half floats f32.
pub fn read_arrays(path: impl AsRef<Path>) -> Result<Vec<(String, Array)>> {
    let path = path.as_ref();
    about(path, || {
        let format = Format::of(path, &[Format::Npy, Format::Npz])?;
        let arrays = open(&Input::open(path)?, format)?;
        arrays.iter().map(|stored| Ok((stored.name.clone(), stored.read()?))).collect()
    })
}

/// The headers of the arrays in a file.
pub(crate) fn open(input: &Input, format: Format) -> Result<Vec<Stored>> {
    archive::members(input, format)?
        .into_iter()
        .map(|(name, member)| Stored::open(&name, member))
        .collect()
}

/// The header that `start` begins with, and its length.
fn parse_header(start: &[u8]) -> Result<(Header, usize)> {
    let version = start[6];
    // From version 2 on the header's length has four bytes.
    if version > 1 && start[10..12] != [0, 0] {
        fail!("the array's header is longer than {LONGEST_HEADER} bytes");
    }
    let (text_start, len) =
        (if version > 1 { 12 } else { 10 }, u16::from_le_bytes([start[8], start[9]]));
    let text = read_bytes(&mut &start[text_start..], len.into())?;
    // Versions 1 and 2 are Latin-1, and the library takes more than ASCII only as version 3.
    let text = if version < 3 {
        text.into_iter().map(char::from).collect::<String>().into()
    } else {
        text
    };
    let as_utf8 =
        [&start[..6], &[version.max(3), 0], &(text.len() as u32).to_le_bytes(), &text].concat();
    let header = Header::from_reader(&mut &as_utf8[..]).map_err(Error::damaged)?;
    Ok((header, text_start + usize::from(len)))
}

pub(crate) struct Stored {
    pub name: String,
    pub shape: Vec<usize>,
    pub fortran_order: bool,
    /// `None` unless the elements are numbers or text.
    pub element: Option<Element>,
    /// `None` unless the elements are records.
    pub record: Option<Record>,
    descriptor: String,
    header_len: u64,
    member: Member,
}

impl Stored {
    fn open(name: &str, member: Member) -> Result<Self> {
        let mut start = Vec::new();
        member.read_from(0)?.take(LONGEST_HEADER as u64).read_to_end(&mut start)?;
        if !start.starts_with(b"\x93NUMPY") || start.len() < 12 {
            fail!("this is not a NumPy array");
        }
        let (header, header_len) = parse_header(&start)?;
        let (descriptor, header_len) = (&header.type_descriptor, header_len as u64);
        let element = descriptor.as_string().and_then(|text| Element::parse(text));
        let record = Record::parse(descriptor);
        let size = element.map(Element::size).or(record.as_ref().map(|record| record.len));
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
            record,
            header_len,
            member,
        })
    }

    /// A reader that begins `offset` bytes after the first element.
    pub fn elements_from(&self, offset: usize) -> Result<Box<dyn Read + Send>> {
        self.member.read_from(self.header_len + offset as u64)
    }

    pub fn numeric_element(&self) -> Result<Element> {
        self.element.filter(|element| element.is_number()).ok_or_else(|| {
            Error::new(format!(
                "the array {:?} holds {}, not plain numbers",
                self.name, self.descriptor
            ))
        })
    }

    pub fn read(&self) -> Result<Array> {
        Array::new(self.shape.clone(), self.read_as(|values| values)?)
    }

    pub fn read_f32(&self) -> Result<Vec<f32>> {
        Ok(self.read_as(|values| values.into_f32().into())?.into_f32())
    }

    /// 1 for each element that equals `label`, and 0 for the others.
    pub fn read_region(&self, label: i64) -> Result<Vec<f32>> {
        Ok(self.read_as(|values| values.region_of(label).into())?.into_f32())
    }

    /// The elements with the last axis fastest, as `convert` makes them.
    fn read_as(&self, convert: impl Fn(Values) -> Values) -> Result<Values> {
        const STEP: usize = 1 << 20;
        let (element, count) = (self.numeric_element()?, self.shape.iter().product::<usize>());
        let is_reordered = self.fortran_order && self.shape.len() > 1;
        let (mut source, mut values) = (self.elements_from(0)?, convert(element.gather(&[], 1, 0)));
        let size = values.scalar().map_or(0, |scalar| scalar.size());
        let bytes = count as u128 * size as u128 * (1 + u128::from(is_reordered));
        expect_memory(bytes, &format!("the array {}", self.describe()))?;
        values.reserve(count);
        for done in (0..count).step_by(STEP) {
            let bytes = read_bytes(&mut source, (STEP.min(count - done) * element.size()) as u64)?;
            values.append(convert(element.gather(&bytes, element.size(), 0)));
        }
        Ok(if is_reordered { values.with_axes_reversed(&self.shape) } else { values })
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
