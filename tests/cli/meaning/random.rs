//! Small clouds with attributes of every kind, type and scale, and with awkward names and values.

use fastrand::Rng;
use pointmill_io::{Attribute, Cloud, Coordinates, Values};

use crate::support::cloud_of;

const POINTS: usize = 6;
const NAMES: [&str; 9] = [
    "heat",
    "tree id",
    "Höhe",
    "温",
    "%",
    "a/b",
    "X",
    "a_name_that_is_longer_than_las_allows",
    "rgb",
];

pub fn cloud(random: &mut Rng) -> Cloud {
    let mut attributes = Vec::new();
    for kind in [color, intensity, classification, time, normal, returns] {
        if random.bool() {
            attributes.extend(kind(random));
        }
    }
    for name in NAMES {
        if random.u8(..3) == 0 {
            attributes.push(Attribute::new(name, any_values(random)));
        }
    }
    random.shuffle(&mut attributes);
    // Eighths, which every format holds.
    let points = column(random, |random| [(); 3].map(|()| f32::from(random.i16(..)) / 8.0));
    let coordinates = match random.bool() {
        true => Coordinates::F64(points.iter().map(|point| point.map(f64::from)).collect()),
        false => Coordinates::F32(points),
    };
    let mut cloud = cloud_of(coordinates, attributes);
    cloud.set_crs(random.bool().then_some("EPSG:32633"));
    cloud
}

fn column<T>(random: &mut Rng, mut value: impl FnMut(&mut Rng) -> T) -> Vec<T> {
    (0..POINTS).map(|_| value(random)).collect()
}

/// With `special` in any one place.
fn column_with<T>(random: &mut Rng, special: T, value: impl FnMut(&mut Rng) -> T) -> Values
where
    Vec<T>: Into<Values>,
{
    let mut values = column(random, value);
    values[random.usize(..POINTS)] = special;
    values.into()
}

fn pick<T: Copy, const N: usize>(random: &mut Rng, choices: [T; N]) -> T {
    choices[random.usize(..N)]
}

/// Each channel reaches its full scale, so that a reader can tell what that is.
fn color(random: &mut Rng) -> Vec<Attribute> {
    let (scale, names) =
        (random.u8(..5), pick(random, [["red", "green", "blue"], ["R", "G", "B"]]));
    let mut channel = || match scale {
        0 => column_with(random, 255, |random| random.u8(..)),
        1 => column_with(random, 255, |random| random.u16(..256)),
        2 => column_with(random, 65535, |random| random.u16(..)),
        3 => column_with(random, 1.0, Rng::f32),
        _ => column_with(random, 255.0, |random| f64::from(random.u8(..))),
    };
    names.map(|name| Attribute::new(name, channel())).into()
}

fn intensity(random: &mut Rng) -> Vec<Attribute> {
    let values = match random.u8(..5) {
        0 => column_with(random, 255, |random| random.u8(..)),
        1 => column_with(random, 65535, |random| random.u16(..)),
        2 => column_with(random, 0.5, Rng::f32),
        3 => column_with(random, -2048, |random| random.i16(-2048..2048)),
        _ => column_with(random, f64::NAN, |random| f64::from(random.i8(-30..30)) + 0.5),
    };
    vec![Attribute::new(pick(random, ["intensity", "Intensity", "scalar_Intensity"]), values)]
}

fn classification(random: &mut Rng) -> Vec<Attribute> {
    let values = match random.u8(..4) {
        0 => column_with(random, 2, |random| random.u8(..32)),
        1 => column_with(random, 40, |random| random.u8(..32)),
        2 => column_with(random, f32::NAN, |random| f32::from(random.u8(..))),
        _ => column_with(random, 1000, |random| random.i32(0..32)),
    };
    vec![Attribute::new(pick(random, ["classification", "scalar_Classification"]), values)]
}

fn time(random: &mut Rng) -> Vec<Attribute> {
    let start = pick(random, [0.0, 3.5e8]);
    let values = column(random, |random| start + random.f64() * 1000.0);
    vec![Attribute::new(pick(random, ["gps_time", "GpsTime"]), values)]
}

fn normal(random: &mut Rng) -> Vec<Attribute> {
    let names = pick(random, [["nx", "ny", "nz"], ["normal_x", "normal_y", "normal_z"]]);
    names.map(|name| Attribute::new(name, column(random, |random| random.f32() - 0.5))).into()
}

fn returns(random: &mut Rng) -> Vec<Attribute> {
    let most = pick(random, [7, 15, 200]);
    vec![Attribute::new("return_number", column_with(random, most, |random| random.u8(1..6)))]
}

fn any_values(random: &mut Rng) -> Values {
    match random.u8(..12) {
        0 => column_with(random, u8::MAX, |random| random.u8(..)),
        1 => column_with(random, i8::MIN, |random| random.i8(..)),
        2 => column_with(random, u16::MAX, |random| random.u16(..)),
        3 => column_with(random, i16::MIN, |random| random.i16(..)),
        4 => column_with(random, u32::MAX, |random| random.u32(..)),
        5 => column_with(random, i32::MIN, |random| random.i32(..)),
        6 => column_with(random, u64::MAX - 1, |random| random.u64(..100)),
        7 => column_with(random, -1_700_000_000_123_456_789, |random| random.i64(-9..9)),
        8 => column_with(random, f32::NAN, |random| f32::from(random.i16(..)) / 64.0),
        9 => column_with(random, f64::NAN, |random| random.f64() * 1e9),
        10 => column_with(random, 1e300, Rng::f64),
        _ => column_with(random, "oak, \"old\"".into(), |random| {
            String::from(pick(random, ["ash", "007", "#2", "Fichte ü"]))
        }),
    }
}
