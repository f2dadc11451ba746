//! The text at the start of a PLY file.

use crate::ascii::HeaderLines;
use crate::error::{excerpt, fail};
use crate::input::Input;
use crate::records::{Field, MAX_COLUMNS};
use crate::values::Scalar;
use crate::{Error, Result};

/// The 64-bit integers are not in the specification. They are read, but never written.
pub(super) const TYPE_NAMES: [(Scalar, &str, &str); 10] = [
    (Scalar::I8, "char", "int8"),
    (Scalar::U8, "uchar", "uint8"),
    (Scalar::I16, "short", "int16"),
    (Scalar::U16, "ushort", "uint16"),
    (Scalar::I32, "int", "int32"),
    (Scalar::U32, "uint", "uint32"),
    (Scalar::I64, "int64", "int64"),
    (Scalar::U64, "uint64", "uint64"),
    (Scalar::F32, "float", "float32"),
    (Scalar::F64, "double", "float64"),
];

const KEYWORDS: [&str; 4] = ["format", "element", "property", "end_header"];

#[derive(Clone)]
pub(super) struct Property {
    pub field: Field,
    /// The type of a list's length.
    pub list: Option<Scalar>,
}

#[derive(Clone)]
pub(super) struct Element {
    pub name: String,
    pub count: u64,
    pub properties: Vec<Property>,
}

impl Element {
    pub fn has_lists(&self) -> bool {
        self.properties.iter().any(|property| property.list.is_some())
    }
}

pub(super) struct Header {
    pub ascii: bool,
    pub elements: Vec<Element>,
    pub len: u64,
    pub lines: u64,
    pub newline: u8,
}

impl Header {
    pub fn read(input: &Input) -> Result<Self> {
        let mut lines = HeaderLines::new(input)?;
        if !lines.next_line().is_ok_and(|line| line.eq_ignore_ascii_case("ply")) {
            fail!("this is not a PLY file");
        }
        let (mut format, mut elements) = (None, Vec::<Element>::new());
        loop {
            let line = lines.next_line()?;
            let big_endian = format == Some("binary_big_endian");
            let understood = match line.split_whitespace().collect::<Vec<_>>()[..] {
                ["end_header"] => break,
                [] | ["comment" | "obj_info", ..] => Some(()),
                ["format", name, ..] if elements.is_empty() => {
                    format = ["ascii", "binary_little_endian", "binary_big_endian"]
                        .into_iter()
                        .find(|known| *known == name);
                    format.map(drop)
                }
                ["element", name, count] => count.parse().ok().map(|count| {
                    elements.push(Element { name: name.into(), count, properties: Vec::new() })
                }),
                ["property", ref words @ ..] => elements
                    .last_mut()
                    .zip(property(words, big_endian))
                    .map(|(element, property)| element.properties.push(property)),
                // Some exporters sign the header without the word `comment`.
                [first, ..]
                    if elements.is_empty()
                        && !KEYWORDS.iter().any(|word| first.eq_ignore_ascii_case(word)) =>
                {
                    Some(())
                }
                _ => None,
            };
            understood.ok_or_else(|| {
                Error::new(format!(
                    "{} is not a valid line of a PLY header",
                    excerpt(line.as_bytes())
                ))
                .at_line(lines.count())
            })?;
            if elements.last().is_some_and(|element| element.properties.len() > MAX_COLUMNS) {
                fail!("an element has more than {MAX_COLUMNS} properties");
            }
        }
        let Some(format) = format else {
            fail!("the header has no format line");
        };
        Ok(Self {
            ascii: format == "ascii",
            elements,
            len: lines.position(),
            lines: lines.count(),
            newline: lines.newline(),
        })
    }
}

fn property(words: &[&str], big_endian: bool) -> Option<Property> {
    let scalar = |name: &str| {
        TYPE_NAMES.iter().find(|(_, old, new)| name == *old || name == *new).map(|entry| entry.0)
    };
    let (list, item, name) = match words {
        ["list", length, item, name @ ..] => {
            (Some(scalar(length).filter(|length| length.letter() != 'f')?), item, name)
        }
        [item, name @ ..] => (None, item, name),
        [] => return None,
    };
    (!name.is_empty()).then_some(Property {
        field: Field { name: name.join(" "), scalar: scalar(item)?, big_endian },
        list,
    })
}
