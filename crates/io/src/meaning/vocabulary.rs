//! The names that programs give to the same attribute, and the role that a name implies.

use std::collections::HashSet;

use crate::values::Scalar;

pub(crate) const AXES: [&str; 3] = ["x", "y", "z"];
pub(crate) const CHANNELS: [&str; 3] = ["red", "green", "blue"];
pub(crate) const NORMAL: [&str; 3] = ["nx", "ny", "nz"];

/// Names that count only when all three are there. An earlier spelling wins.
const TRIPLES: [([&str; 3], &[[&str; 3]]); 2] = [
    (
        CHANNELS,
        &[
            CHANNELS,
            ["r", "g", "b"],
            ["diffusered", "diffusegreen", "diffuseblue"],
            ["colorred", "colorgreen", "colorblue"],
            ["colors0", "colors1", "colors2"],
            ["color0", "color1", "color2"],
            ["rgb0", "rgb1", "rgb2"],
            ["rf", "gf", "bf"],
        ],
    ),
    (
        NORMAL,
        &[
            NORMAL,
            ["normalx", "normaly", "normalz"],
            ["normals0", "normals1", "normals2"],
            ["normal0", "normal1", "normal2"],
        ],
    ),
];

/// Each standard name, its role, and what PDAL, CloudCompare and LAStools call it.
const SINGLES: [(&str, Role, &[&str]); 25] = [
    ("intensity", Role::Measurement, &[]),
    ("nir", Role::Measurement, &["infrared", "nearinfrared"]),
    ("alpha", Role::Measurement, &[]),
    ("gps_time", Role::Measurement, &[]),
    ("scan_angle", Role::Measurement, &[]),
    ("scan_angle_rank", Role::Measurement, &[]),
    ("classification", Role::Label, &[]),
    ("return_number", Role::Label, &["returnnum"]),
    ("number_of_returns", Role::Label, &["numreturns", "returncount"]),
    ("scan_direction_flag", Role::Label, &["scandirection", "scandirflag"]),
    ("edge_of_flight_line", Role::Label, &["flightlineedge"]),
    ("synthetic", Role::Label, &["syntheticflag"]),
    ("key_point", Role::Label, &["keypointflag"]),
    ("withheld", Role::Label, &["withheldflag"]),
    ("overlap", Role::Label, &["overlapflag"]),
    ("scanner_channel", Role::Label, &["scanchannel"]),
    ("user_data", Role::Label, &[]),
    ("point_source_id", Role::Label, &["ptsrcid"]),
    ("wavepacket_index", Role::Label, &[]),
    ("wavepacket_offset", Role::Label, &[]),
    ("wavepacket_size", Role::Label, &[]),
    ("return_point_wave_location", Role::Label, &[]),
    ("x_t", Role::Label, &[]),
    ("y_t", Role::Label, &[]),
    ("z_t", Role::Label, &[]),
];

/// Names that may mean something of their own, and stand in only where the standard one is absent.
const STAND_INS: [(&str, &str); 2] = [("intensity", "reflectance"), ("classification", "class")];

const LABEL_WORDS: &str = "category channel class classification cluster code column flag flags \
    id ids idx index instance label labels number object returns ring row scan segment species type";
const MEASUREMENT_WORDS: &str =
    "amplitude depth deviation distance height range reflectance reflectivity temperature width";

/// What can be done with the values of several points.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Their mean is a value of the same kind.
    Measurement,
    /// This component of a unit vector.
    Normal(usize),
    /// A class, an identifier, a flag or text, of which only the given values make sense.
    Label,
}

/// The well-known attribute that a column holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Standard {
    pub name: &'static str,
    pub is_stand_in: bool,
}

/// `GpsTime`, `gps_time` and `GPS time` are one name.
pub(crate) fn plain_name(name: &str) -> String {
    let plain: String =
        name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect();
    if plain.is_empty() { name.into() } else { plain }
}

/// The plain name without the prefix that CloudCompare gives to every field of a PLY file.
pub(crate) fn bare_name(name: &str) -> String {
    let has_prefix = name.get(..7).is_some_and(|start| start.eq_ignore_ascii_case("scalar_"));
    plain_name(if has_prefix { &name[7..] } else { name })
}

/// The plain name without a unit, as in `X (m)` or `x[ft]`.
pub(crate) fn without_unit(name: &str) -> String {
    plain_name(name.split(['(', '[']).next().unwrap_or(name))
}

/// The position of `name` or, failing that, of a name that differs only in case and punctuation.
pub(crate) fn find_name<'a>(
    mut names: impl Iterator<Item = &'a String> + Clone,
    name: &str,
) -> Option<usize> {
    names.clone().position(|other| other == name).or_else(|| {
        let plain = plain_name(name);
        names.position(|other| plain_name(other) == plain)
    })
}

/// As [`find_name`], and also by any other program's name for the same attribute.
pub(crate) fn find_meant(names: &[&String], name: &str) -> Option<usize> {
    find_name(names.iter().copied(), name).or_else(|| {
        let bare = bare_name(name);
        let by_standard = || {
            let standard = standards(&[name])[0].filter(|standard| !standard.is_stand_in);
            let wanted = standard.map(|it| it.name).or(component(&bare)).unwrap_or(&bare);
            standards(names).iter().position(|found| found.is_some_and(|it| it.name == wanted))
        };
        names.iter().position(|other| bare_name(other) == bare).or_else(by_standard)
    })
}

/// The standard name of a part of a colour or a normal. A single letter may be anything.
fn component(bare: &str) -> Option<&'static str> {
    TRIPLES.iter().find_map(|(standard, spellings)| {
        let place = spellings.as_flattened().iter().position(|&name| name == bare)?;
        (bare.len() > 1).then_some(standard[place % 3])
    })
}

/// What each of a file's attributes is. No two are the same thing.
pub(crate) fn standards(names: &[impl AsRef<str>]) -> Vec<Option<Standard>> {
    let bare: Vec<_> = names.iter().map(|name| bare_name(name.as_ref())).collect();
    let find = |spelling: &str| {
        let plain = plain_name(spelling);
        (names.iter().position(|name| name.as_ref() == spelling))
            .or_else(|| names.iter().position(|name| name.as_ref().eq_ignore_ascii_case(spelling)))
            .or_else(|| bare.iter().position(|name| *name == plain))
    };
    let mut found = vec![None; names.len()];
    for (standard, spellings) in TRIPLES {
        let whole =
            |spelling: &[&str; 3]| spelling.map(find).into_iter().collect::<Option<Vec<_>>>();
        for (index, name) in spellings.iter().find_map(whole).into_iter().flatten().zip(standard) {
            found[index] = Some(Standard { name, is_stand_in: false });
        }
    }
    for (name, _, others) in SINGLES {
        let stand_in = || find(STAND_INS.iter().find(|(standard, _)| *standard == name)?.1);
        let proper = find(name).or_else(|| others.iter().find_map(|other| find(other)));
        if let Some(index) = proper.or_else(stand_in) {
            found[index] = Some(Standard { name, is_stand_in: proper.is_none() });
        }
    }
    found
}

/// Where neither a standard nor a word of the name tells, floats measure and integers label.
pub(crate) fn role(name: &str, standard: Option<Standard>, scalar: Option<Scalar>) -> Role {
    let Some(scalar) = scalar else { return Role::Label };
    if let Some(Standard { name, .. }) = standard {
        let single = SINGLES.iter().find(|single| single.0 == name).map(|single| single.1);
        let normal = NORMAL.iter().position(|&axis| axis == name).map(Role::Normal);
        return single.or(normal).unwrap_or(Role::Measurement);
    }
    let words = words(name);
    let has_one_of =
        |list: &str| list.split_whitespace().any(|known| words.iter().any(|word| word == known));
    let is_run_together = ["number", "sourceid", "treeid", "pointid", "objectid", "userdata"]
        .iter()
        .any(|ending| plain_name(name).ends_with(ending));
    // `scan_height` measures, and `height_class` labels.
    let ends_in_measurement = words
        .last()
        .is_some_and(|last| MEASUREMENT_WORDS.split_whitespace().any(|word| word == last));
    if !ends_in_measurement && (has_one_of(LABEL_WORDS) || is_run_together) {
        Role::Label
    } else if scalar.is_float() || has_one_of(MEASUREMENT_WORDS) {
        Role::Measurement
    } else {
        Role::Label
    }
}

/// `treeID` and `tree_id2` both have the words `tree` and `id`.
fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut after_lower_case) = (String::new(), false);
    for c in name.chars() {
        if !c.is_alphabetic() || (c.is_uppercase() && after_lower_case) {
            spaced.push(' ');
        }
        spaced.extend(c.to_lowercase().filter(|c| c.is_alphabetic()));
        after_lower_case = c.is_lowercase();
    }
    spaced.split_whitespace().map(Into::into).collect()
}

/// Numbers the names that repeat an earlier one.
pub(crate) fn make_unique<'a>(names: impl Iterator<Item = &'a mut String>) {
    let mut seen = HashSet::new();
    for (position, name) in names.enumerate() {
        while !seen.insert(name.clone()) {
            *name = format!("{name}_{}", position + 1);
        }
    }
}
