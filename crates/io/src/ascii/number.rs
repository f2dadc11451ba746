//! Numbers with either decimal mark, and perhaps with grouped thousands.

use crate::Decimal;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Notation {
    pub decimal: Decimal,
    /// Whether the other mark may group thousands.
    pub grouped: bool,
}

/// Spaces, no-break spaces and apostrophes only ever group thousands.
const SPACERS: [&str; 5] = [" ", "\u{a0}", "\u{202f}", "'", "\u{2019}"];

impl Notation {
    pub const PLAIN: Self = Self { decimal: Decimal::Point, grouped: false };

    pub fn parse(self, field: &[u8]) -> Option<f64> {
        let (mark, other) =
            if self.decimal == Decimal::Point { (b'.', b',') } else { (b',', b'.') };
        let mut buffer = [0; 64];
        if self.decimal == Decimal::Point
            && let Ok(value) = fast_float2::parse(field)
        {
            return Some(value);
        }
        if let Some(value) = as_windows_prints(field) {
            return Some(value);
        }
        let copy = buffer.get_mut(..field.len())?;
        copy.copy_from_slice(field);
        if let Some(position) = memchr::memchr(mark, copy) {
            copy[position] = b'.';
        }
        if !field.contains(&other)
            && let Ok(value) = fast_float2::parse(&*copy)
        {
            return Some(value);
        }
        self.parse_typeset(str::from_utf8(field).ok()?.trim(), mark.into(), other.into())
    }

    /// The rare forms: grouped thousands, and the minus sign of typesetters.
    fn parse_typeset(self, field: &str, mark: char, other: char) -> Option<f64> {
        let field = field.replacen('\u{2212}', "-", 1);
        let (whole, fraction) = field.split_once(mark).unwrap_or((&field, ""));
        let digits = whole.trim_start_matches(['-', '+']);
        let other = other.to_string();
        let mut spacers = SPACERS.into_iter().chain(self.grouped.then_some(other.as_str()));
        let plain = match spacers.find(|spacer| digits.contains(spacer)) {
            Some(spacer) => {
                let mut groups = digits.split(spacer);
                let first = groups.next()?;
                let well_formed = (1..=3).contains(&first.len())
                    && !first.starts_with('0')
                    && groups.all(|group| group.len() == 3);
                well_formed.then(|| whole.replace(spacer, ""))?
            }
            None => whole.into(),
        };
        let has_digit = plain.bytes().chain(fraction.bytes()).any(|byte| byte.is_ascii_digit());
        (has_digit && !plain.contains('.') && !field.ends_with(mark))
            .then(|| format!("{plain}.{fraction}").parse().ok())?
    }
}

/// NaN and infinity in the words of Microsoft's C library, which pads them with zeros.
fn as_windows_prints(field: &[u8]) -> Option<f64> {
    let (sign, rest) = field.strip_prefix(b"-").map_or((1.0, field), |rest| (-1.0, rest));
    let zeros = rest.iter().rev().take_while(|&&byte| byte == b'0').count();
    match &rest[..rest.len() - zeros] {
        [b'1', b'.' | b',', word @ ..] if word == b"#INF" => Some(sign * f64::INFINITY),
        [b'1', b'.' | b',', b'#', word @ ..] => {
            [&b"IND"[..], b"QNAN", b"SNAN"].contains(&word).then_some(f64::NAN)
        }
        b"nan(ind)" | b"nan(snan)" => Some(f64::NAN),
        _ => None,
    }
}

/// Whether `field` is a number when the decimal mark is a point, and when it is a comma.
pub(crate) fn readings(field: &[u8]) -> [Option<f64>; 2] {
    [Decimal::Point, Decimal::Comma].map(|decimal| Notation { decimal, grouped: true }.parse(field))
}

pub(crate) fn is_number(field: &[u8]) -> bool {
    readings(field) != [None, None]
}

/// The ways in which spreadsheets and data frames write that there is no value.
pub(crate) fn is_missing(field: &[u8]) -> bool {
    ["", "na", "n/a", "#n/a", "null", "none", "-"]
        .iter()
        .any(|word| field.eq_ignore_ascii_case(word.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_has_the_readings_it_should() {
        let cases = [
            ("1.5", [Some(1.5), None]),
            ("-1,5e2", [None, Some(-150.0)]),
            ("1,234", [Some(1234.0), Some(1.234)]),
            ("0,234", [None, Some(0.234)]),
            ("1.234.567,5", [None, Some(1234567.5)]),
            ("1\u{a0}234,5", [None, Some(1234.5)]),
            ("1'234.5", [Some(1234.5), None]),
            ("\u{2212}2.5", [Some(-2.5), None]),
            ("25.12.2026", [None, None]),
            ("1 2", [None, None]),
            ("-", [None, None]),
        ];
        for (field, expected) in cases {
            assert_eq!(readings(field.as_bytes()), expected, "{field}");
        }
    }
}
