//! The attributes of all scans together, each with one type and one scale.

use e57::{PointCloud, Record, RecordDataType, RecordName, RecordValue};

use crate::meaning::{Change, Conversion, Fill, Meaning, Range};
use crate::values::Scalar;

pub(super) const NORMAL: [&str; 3] = ["normalX", "normalY", "normalZ"];

pub(super) struct Column {
    pub name: String,
    pub record: RecordName,
    /// The flag that marks a point as having no such value.
    pub invalid: Option<RecordName>,
    pub scalar: Scalar,
    pub meaning: Meaning,
}

/// Our name for each attribute of the standard, and its flag.
fn standard(record: &RecordName) -> Option<(&'static str, Option<RecordName>)> {
    use RecordName::*;
    Some(match record {
        Intensity => ("intensity", Some(IsIntensityInvalid)),
        ColorRed => ("red", Some(IsColorInvalid)),
        ColorGreen => ("green", Some(IsColorInvalid)),
        ColorBlue => ("blue", Some(IsColorInvalid)),
        RowIndex => ("row", None),
        ColumnIndex => ("column", None),
        ReturnIndex => ("return_number", None),
        ReturnCount => ("number_of_returns", None),
        TimeStamp => ("time_stamp", Some(IsTimeStampInvalid)),
        Unknown { name, .. } => {
            (["nx", "ny", "nz"][NORMAL.iter().position(|axis| axis == name)?], None)
        }
        _ => return None,
    })
}

pub(super) fn of(scans: &[PointCloud]) -> Vec<Column> {
    use RecordName::*;
    let usual = [Intensity, ColorRed, ColorGreen, ColorBlue, RowIndex, ColumnIndex];
    let mut names: Vec<&RecordName> = Vec::new();
    for Record { name, .. } in scans.iter().flat_map(|scan| &scan.prototype) {
        let is_attribute = standard(name).is_some() || matches!(name, Unknown { .. });
        names.extend((is_attribute && !names.contains(&name)).then_some(name));
    }
    names.sort_by_key(|&name| usual.iter().position(|other| other == name).unwrap_or(usual.len()));
    names.into_iter().map(|name| Column::new(name, scans)).collect()
}

impl Column {
    fn new(record: &RecordName, scans: &[PointCloud]) -> Self {
        let (name, invalid) = match (standard(record), record) {
            (Some((name, invalid)), _) => (name.into(), invalid),
            (None, other) => (field_name(other), None),
        };
        let types: Vec<_> = scans.iter().filter_map(|scan| data_type(scan, record)).collect();
        let is_everywhere = types.len() == scans.len();
        let ranges: Vec<_> = scans
            .iter()
            .filter(|scan| data_type(scan, record).is_some())
            .map(|scan| range(scan, record))
            .collect();
        let common = ranges[0].filter(|_| ranges.iter().all(|range| *range == ranges[0]));
        let all_are_known = ranges.iter().all(Option::is_some);
        let is_within = |least, most| {
            types.iter().all(|it| matches!(it, RecordDataType::Integer { min, max } if *min >= least && *max <= most))
        };
        let stated = |range: Range| Some(Range { is_stated: true, ..range });
        let (scalar, range) = match (&*name, common) {
            ("red" | "green" | "blue", Some(range))
                if range == Range::BYTE && is_within(0, 255) =>
            {
                (Scalar::U8, common)
            }
            ("red" | "green" | "blue", Some(range)) if range == Range::FRACTION => {
                (Scalar::F32, common)
            }
            ("red" | "green" | "blue", _) if all_are_known => (Scalar::U16, stated(Range::WORD)),
            ("intensity", None) if all_are_known => (Scalar::F32, stated(Range::FRACTION)),
            ("red" | "green" | "blue" | "intensity" | "nx" | "ny" | "nz", _) => {
                (Scalar::F32, common)
            }
            ("row" | "column", _) => (Scalar::I32, None),
            _ if is_within(i32::MIN.into(), (i32::MAX - 1).into()) => (Scalar::I32, None),
            _ if is_within(i64::MIN, i64::MAX) => (Scalar::I64, None),
            _ => (Scalar::F64, None),
        };
        let has_gaps = !is_everywhere
            || invalid
                .as_ref()
                .is_some_and(|flag| scans.iter().any(|scan| data_type(scan, flag).is_some()));
        // A flagged colour is black, as it is shown. That of a scan without any is missing.
        let (scalar, no_data) = match scalar {
            Scalar::U8 | Scalar::U16 if !is_everywhere => (Scalar::F32, None),
            Scalar::I32 | Scalar::I64 if has_gaps => (scalar, scalar.spare_value()),
            _ => (scalar, None),
        };
        Self {
            name,
            record: record.clone(),
            invalid,
            scalar,
            meaning: Meaning { range, no_data, ..Meaning::default() },
        }
    }

    /// How one scan's numbers, with NaN for gaps, become this column's.
    pub fn conversion(&self, scan: &PointCloud) -> Conversion {
        let change = match (range(scan, &self.record), self.meaning.range) {
            (Some(from), Some(to)) if from != to => Change::Rescale { from, to },
            _ => Change::None,
        };
        let fill = match self.meaning.no_data {
            Some(no_data) => Fill::NoData(no_data),
            None if self.scalar.is_float() => Fill::Natural,
            None => Fill::Default(0),
        };
        Conversion { no_data: None, change, scalar: Some(self.scalar), fill }
    }
}

fn data_type<'a>(scan: &'a PointCloud, name: &RecordName) -> Option<&'a RecordDataType> {
    scan.prototype.iter().find(|record| record.name == *name).map(|record| &record.data_type)
}

/// The limits that a scan states for a colour or an intensity, or else those of its integers.
fn range(scan: &PointCloud, name: &RecordName) -> Option<Range> {
    let (colors, intensities) = (scan.color_limits.as_ref(), scan.intensity_limits.as_ref());
    let limits = match name {
        RecordName::ColorRed => colors.map(|it| [&it.red_min, &it.red_max]),
        RecordName::ColorGreen => colors.map(|it| [&it.green_min, &it.green_max]),
        RecordName::ColorBlue => colors.map(|it| [&it.blue_min, &it.blue_max]),
        RecordName::Intensity => intensities.map(|it| [&it.intensity_min, &it.intensity_max]),
        _ => return None,
    };
    let data_type = data_type(scan, name)?;
    let of_type = match *data_type {
        RecordDataType::Integer { min, max } => {
            [min, max].map(|end| Some(RecordValue::Integer(end)))
        }
        RecordDataType::ScaledInteger { min, max, .. } => {
            [min, max].map(|end| Some(RecordValue::ScaledInteger(end)))
        }
        RecordDataType::Single { min, max } => [min, max].map(|end| end.map(RecordValue::Single)),
        RecordDataType::Double { min, max } => [min, max].map(|end| end.map(RecordValue::Double)),
    };
    let range = |ends: [&Option<RecordValue>; 2]| {
        let [low, high] = ends.map(|end| end.as_ref()?.to_f64(data_type).ok());
        // The limits of a whole type say nothing, and those within 0 to 1 are only what was seen.
        match (low?, high?) {
            (low, high) if !(low < high && high - low < f64::from(1 << 24)) => None,
            (0.0.., ..=1.0) => Some(Range { is_stated: true, ..Range::FRACTION }),
            (low, high) => Some(Range { low, high, is_stated: true }),
        }
    };
    limits.and_then(range).or_else(|| range(of_type.each_ref()))
}

/// As the file spells it.
pub(super) fn field_name(name: &RecordName) -> String {
    if let RecordName::Unknown { name, .. } = name {
        return name.clone();
    }
    let mut text = format!("{name:?}");
    text[..1].make_ascii_lowercase();
    text
}
