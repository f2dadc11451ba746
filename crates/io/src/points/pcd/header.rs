//! The text at the start of a PCD file.

use std::collections::HashMap;
use std::str::FromStr;

use crate::ascii::HeaderLines;
use crate::error::{excerpt, fail};
use crate::input::Input;
use crate::records::{Field, MAX_COLUMNS};
use crate::values::Scalar;
use crate::{Encoding, Error, Result};

const KEYS: [&str; 11] = [
    "VERSION",
    "FIELDS",
    "COLUMNS",
    "SIZE",
    "TYPE",
    "COUNT",
    "WIDTH",
    "HEIGHT",
    "VIEWPOINT",
    "POINTS",
    "DATA",
];

pub(super) const ENCODINGS: [(Encoding, &str); 3] = [
    (Encoding::Ascii, "ascii"),
    (Encoding::Binary, "binary"),
    (Encoding::Compressed, "binary_compressed"),
];

/// The viewpoint of a file that has none.
pub(super) const IDENTITY: [f64; 7] = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0];

pub(super) struct Header {
    pub names: Vec<String>,
    /// The columns of each field, as many as its `COUNT`.
    pub groups: Vec<Vec<Field>>,
    pub points: u64,
    pub viewpoint: Option<[f64; 7]>,
    pub encoding: Encoding,
    pub len: u64,
    pub lines: u64,
    pub newline: u8,
}

struct Entries(HashMap<String, Vec<String>>);

impl Entries {
    /// The `count` values of a line, if the header has it.
    fn get<T: FromStr>(&self, key: &str, count: usize) -> Result<Option<Vec<T>>> {
        let Some(words) = self.0.get(key) else { return Ok(None) };
        match words.iter().map(|word| word.parse().ok()).collect::<Option<Vec<T>>>() {
            Some(values) if values.len() == count => Ok(Some(values)),
            _ => fail!(
                "{key} must have {count} valid values, not {}",
                excerpt(words.join(" ").as_bytes())
            ),
        }
    }

    fn number(&self, key: &str) -> Result<Option<u64>> {
        Ok(self.get(key, 1)?.map(|values| values[0]))
    }
}

impl Header {
    pub fn read(input: &Input) -> Result<Self> {
        let mut lines = HeaderLines::new(input)?;
        let mut entries = Entries(HashMap::new());
        while !entries.0.contains_key("DATA") {
            let line = lines.next_line()?;
            let mut words = line.split_whitespace().map(str::to_owned);
            match words.next().map(|key| key.to_ascii_uppercase()) {
                Some(key) if KEYS.contains(&key.as_str()) => {
                    drop(entries.0.insert(key, words.collect()))
                }
                Some(key) if !key.starts_with('#') => {
                    return Err(Error::new(format!(
                        "{} is not a valid line of a PCD header",
                        excerpt(line.as_bytes())
                    ))
                    .at_line(lines.count()));
                }
                _ => {}
            }
        }
        let Some(names) = entries.0.get("FIELDS").or(entries.0.get("COLUMNS")).cloned() else {
            fail!("the header has no FIELDS line");
        };
        let area = entries
            .number("WIDTH")?
            .zip(entries.number("HEIGHT")?.or(Some(1)))
            .map(|(width, height)| width.saturating_mul(height));
        let points = match (entries.number("POINTS")?, area) {
            (Some(points), Some(area)) if points != area && area != 0 => {
                fail!("POINTS is {points}, but WIDTH times HEIGHT is {area}")
            }
            (Some(points), _) | (None, Some(points)) => points,
            (None, None) => fail!("the header has neither POINTS nor WIDTH"),
        };
        let data = entries.0["DATA"].join(" ");
        let Some(&(encoding, _)) =
            ENCODINGS.iter().find(|(_, name)| name.eq_ignore_ascii_case(&data))
        else {
            fail!(
                "DATA must be ascii, binary or binary_compressed, not {}",
                excerpt(data.as_bytes())
            );
        };
        Ok(Self {
            groups: groups(&names, &entries)?,
            viewpoint: entries.get("VIEWPOINT", 7)?.and_then(|values| values.try_into().ok()),
            names,
            points,
            encoding,
            len: lines.position(),
            lines: lines.count(),
            newline: lines.newline(),
        })
    }
}

fn groups(names: &[String], entries: &Entries) -> Result<Vec<Vec<Field>>> {
    let len = names.len();
    let sizes = entries.get("SIZE", len)?.unwrap_or(vec![4_usize; len]);
    let letters = entries.get("TYPE", len)?.unwrap_or(vec!['F'; len]);
    let counts = entries.get("COUNT", len)?.unwrap_or(vec![1_u16; len]);
    if counts.iter().map(|&count| usize::from(count)).sum::<usize>() > MAX_COLUMNS {
        fail!("a point has more than {MAX_COLUMNS} values");
    }
    let mut groups = Vec::new();
    for (index, name) in names.iter().enumerate().filter(|&(index, _)| counts[index] > 0) {
        let Some(scalar) = Scalar::from_letter(letters[index].to_ascii_lowercase(), sizes[index])
        else {
            fail!(
                "the field {name} has TYPE {} and SIZE {}, which is no number",
                letters[index],
                sizes[index]
            );
        };
        let column = |part| {
            Field::new(
                if counts[index] == 1 || name == "_" {
                    name.clone()
                } else {
                    format!("{name}_{part}")
                },
                scalar,
            )
        };
        groups.push((0..counts[index]).map(column).collect());
    }
    Ok(groups)
}

/// `rgb` and `rgba` hold the bytes blue, green, red and alpha in one 32-bit value of any type.
pub(super) fn is_packed(name: &str, scalar: Scalar) -> bool {
    matches!(name, "rgb" | "rgba") && scalar.size() == 4
}
