//! LAS records and headers come through thinning byte for byte.

use std::collections::HashSet;

use pointmill_io::{Cloud, Coordinates, WriteOptions, write_points};
use serde_json::json;

use crate::support::{Folder, numbers_of};

const RECORD_LENGTHS: [usize; 11] = [20, 28, 26, 34, 57, 63, 30, 36, 38, 59, 67];
const CRS: &[u8] = b"LOCAL_CS[\"site grid\"]\0";

fn number(bytes: &[u8], offset: usize, len: usize) -> usize {
    bytes[offset..][..len].iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte))
}

fn record_of_header(user: &str, id: u16, data: &[u8]) -> Vec<u8> {
    let user = format!("{user:\0<16}");
    [
        &[0; 2],
        user.as_bytes(),
        &id.to_le_bytes(),
        &(data.len() as u16).to_le_bytes(),
        &[0; 32],
        data,
    ]
    .concat()
}

/// A file of random records with three extra bytes, put together without the library.
pub fn las_file(minor: u8, point_format: u8, offset: f64) -> Vec<u8> {
    const POINTS: u32 = 500;
    let record_len = RECORD_LENGTHS[usize::from(point_format)] + 3;
    let mut header = vec![0; [227, 227, 227, 235, 375, 393][usize::from(minor)]];
    let records =
        [record_of_header("LASF_Projection", 2112, CRS), record_of_header("copc", 1, &[0; 160])]
            .concat();
    let len = header.len();
    let mut put = |at: usize, bytes: &[u8]| header[at..][..bytes.len()].copy_from_slice(bytes);
    put(0, b"LASF");
    put(24, &[1, minor]);
    put(94, &(len as u16).to_le_bytes());
    put(96, &[(len + records.len()) as u32, 2].map(u32::to_le_bytes).concat());
    put(104, &[point_format, record_len as u8]);
    put(if minor >= 4 { 247 } else { 107 }, &POINTS.to_le_bytes());
    put(131, &[0.01, 0.00025, 0.003, offset, 4.9e6, -17.0].map(f64::to_le_bytes).concat());
    let mut random = fastrand::Rng::with_seed(point_format.into());
    let mut record = |_| {
        let steps =
            [300, 12_000, 1000].map(|range| random.i32(-range..range).to_le_bytes()).concat();
        // Times and waveform offsets stay positive, as the LAZ coder of a debug build needs.
        [
            steps,
            Vec::from_iter((12..record_len).map(|at| random.u8(..=if at < 20 { 255 } else { 63 }))),
        ]
        .concat()
    };
    [header, records, (0..POINTS).flat_map(&mut record).collect()].concat()
}

pub fn records(file: &[u8]) -> Vec<&[u8]> {
    let count = if file[25] >= 4 { number(file, 247, 8) } else { number(file, 107, 4) };
    file[number(file, 96, 4)..].chunks_exact(number(file, 105, 2)).take(count).collect()
}

pub fn contains(bytes: &[u8], part: &[u8]) -> bool {
    bytes.windows(part.len()).any(|window| window == part)
}

#[test]
fn every_version_and_point_format_keeps_its_records() {
    let folder = Folder::new();
    for (minor, point_format) in [
        (0, 0),
        (1, 1),
        (2, 2),
        (2, 3),
        (3, 4),
        (3, 5),
        (4, 1),
        (4, 6),
        (4, 7),
        (4, 8),
        (4, 9),
        (4, 10),
        (5, 6),
    ] {
        let input = las_file(minor, point_format, 515_000.5);
        folder.write("in.las", &input);
        let summary = folder.run("sample in.las -o thin.laz --cell-size 1.5");
        folder.run("sample thin.laz -o thin.las --cell-size 1.5");
        let output = folder.bytes("thin.las");

        let cells: HashSet<_> = folder
            .points("in.las")
            .iter()
            .map(|point| point.map(|value| (value / 1.5).floor() as i64))
            .collect();
        assert_eq!((&summary["kept"], records(&output).len()), (&json!(cells.len()), cells.len()));
        let mut originals = records(&input).into_iter();
        assert!(
            records(&output).iter().all(|record| originals.any(|original| original == *record)),
            "format {point_format}"
        );
        for same in [24..26, 104..107, 131..179] {
            assert_eq!(output[same.clone()], input[same]);
        }
        assert!(contains(&output, CRS) && !contains(&output, b"copc"));
        let info = folder.run("info thin.las");
        assert_eq!(
            output[179..195],
            ["max", "min"].map(|end| info[end][0].as_f64().unwrap().to_le_bytes()).concat()
        );
    }
}

#[test]
fn tiles_with_other_offsets_and_formats_join_exactly() {
    let folder = Folder::new();
    folder.write("a.las", las_file(2, 0, 515_000.0));
    folder.write("b.las", las_file(2, 0, 516_000.0));
    folder.write("c.las", las_file(2, 2, 517_000.0));
    let summary = folder.convert("a.las b.las c.las", "out.laz", "");
    assert_eq!(
        summary["warnings"],
        json!([
            "not every input has these, so some points have no value: red, green, blue",
            "red, green, blue: 1000 points have no value, and are written as 0",
        ])
    );
    let (joined, tiles) =
        (folder.cloud("out.laz"), ["a.las", "b.las", "c.las"].map(|name| folder.cloud(name)));
    let originals = tiles.iter().flat_map(|tile| tile.coordinates().iter());
    assert!(
        joined
            .coordinates()
            .iter()
            .flatten()
            .zip(originals.flatten())
            .all(|(new, old)| (new - old).abs() < 1e-9)
    );
    for name in ["intensity", "classification", "extra_byte_2"] {
        assert_eq!(
            numbers_of(&joined, name),
            tiles.each_ref().map(|tile| numbers_of(tile, name)).concat()
        );
    }
}

#[test]
fn another_format_names_what_it_cannot_hold() {
    let folder = Folder::new();
    folder.write("in.las", las_file(2, 0, 0.0));
    assert_eq!(folder.convert("in.las", "out.ply", "")["dropped_fields"], json!(["CRS"]));
    assert_eq!(folder.cloud("out.ply").attributes(), folder.cloud("in.las").attributes());
    let warning = folder.convert("in.las", "out.pts", "")["warnings"][0].to_string();
    assert!(
        warning.contains(".pts cannot hold") && warning.contains("classification"),
        "{warning}"
    );
}

#[test]
fn coordinates_that_no_step_holds_need_a_scale() {
    let folder = Folder::new();
    folder.write("in.xyz", "0.123456789012 0 0\n5000 0 0\n");
    folder.fails(
        "sample in.xyz -o out.las --cell-size 1",
        &["no step size holds x", "--scale 0.001"],
    );
    folder.fails("sample in.xyz -o out.las --cell-size 1 --scale 1e-9", &["2^32 steps"]);
    folder.convert("in.xyz", "out.las", "--scale 0.25");
    assert_eq!(folder.points("out.las"), [[0.0; 3], [5000.0, 0.0, 0.0]]);
}

#[test]
fn centroids_stay_on_the_steps_of_their_source() {
    let folder = Folder::new();
    folder.write("in.las", las_file(2, 2, 0.0));
    folder.run("sample in.las -o out.las --cell-size 2 --reduce mean");
    let [before, after] = ["in.las", "out.las"].map(|name| folder.run(&format!("info {name}")));
    for key in ["scale", "offset", "crs", "point_format", "fields"] {
        assert_eq!(before[key], after[key]);
    }
}

#[test]
fn a_scale_moves_the_records_of_a_las_source_onto_its_steps() {
    let folder = Folder::new();
    folder.write("in.las", las_file(2, 0, 0.0));
    folder.convert("in.las", "out.las", "--scale 0.5");
    assert_eq!(folder.run("info out.las")["scale"], json!([0.5, 0.5, 0.5]));
    let (before, after) = (folder.points("in.las"), folder.points("out.las"));
    let mut pairs = before.iter().flatten().zip(after.iter().flatten());
    assert!(pairs.all(|(old, new)| (new - old).abs() <= 0.25 && new % 0.5 == 0.0));
}

#[test]
fn points_come_back_from_any_number_of_chunks() {
    let folder = Folder::new();
    for count in [50_000, 50_001, 150_002] {
        let points = Vec::from_iter((0..count).map(|row| [row, row % 7, 0].map(f64::from)));
        let cloud = Cloud::new(Coordinates::F64(points.clone()));
        write_points(folder.path("out.laz"), &cloud, &WriteOptions::default()).unwrap();
        assert!(folder.points("out.laz") == points, "{count} points");
    }
}

fn with(mut file: Vec<u8>, at: usize, bytes: &[u8]) -> Vec<u8> {
    file[at..][..bytes.len()].copy_from_slice(bytes);
    file
}

/// `file` with one more record before its points.
fn with_record(file: &[u8], user: &str, id: u16, data: &[u8]) -> Vec<u8> {
    let (start, record) = (number(file, 96, 4), record_of_header(user, id, data));
    let place = [start + record.len(), number(file, 100, 4) + 1].map(|n| (n as u32).to_le_bytes());
    with([&file[..start], &record, &file[start..]].concat(), 96, &place.concat())
}

/// An extra field with this code of a type, which states its least and greatest value.
fn descriptor(name: &str, code: u8) -> Vec<u8> {
    with(with(vec![0; 192], 2, &[&[code, 0b110], name.as_bytes()].concat()), 88, &[9])
}

#[test]
fn las_1_5_states_the_span_of_the_times_that_are_kept() {
    let folder = Folder::new();
    folder.write("in.las", with(las_file(5, 6, 0.0), 391, &1400_u16.to_le_bytes()));
    folder.run("sample in.las -o out.laz --cell-size 3");
    let (times, output) =
        (numbers_of(&folder.cloud("out.laz"), "gps_time"), folder.bytes("out.laz"));
    let span = [f64::max, f64::min].map(|pick| times.iter().copied().reduce(pick).unwrap());
    assert_eq!(output[375..391], span.map(f64::to_le_bytes).concat());
    assert_eq!(number(&output, 391, 2), 1400);
}

#[test]
fn times_and_waveforms_that_do_not_go_together_are_named() {
    let folder = Folder::new();
    let offset =
        |millions: u16| with(with(las_file(5, 6, 0.0), 6, &[0x41]), 391, &millions.to_le_bytes());
    folder.write("week.las", las_file(4, 6, 0.0));
    folder.write("adjusted.las", with(las_file(4, 6, 0.0), 6, &[1]));
    folder.write("same.las", offset(1000));
    folder.write("later.las", offset(1400));
    folder.write("a.las", las_file(4, 9, 0.0));
    folder.write("b.las", las_file(4, 9, 50.0));
    for (inputs, phrase) in [
        ("adjusted.las same.las", None),
        ("week.las adjusted.las", Some("count GPS time from different moments")),
        ("adjusted.las later.las", Some("count GPS time from different moments")),
        ("a.las b.las", Some("a.las and b.las refer to waveforms of their own")),
    ] {
        let warnings =
            &folder.run(&format!("sample {inputs} -o out.las --cell-size 1"))["warnings"];
        match phrase {
            Some(phrase) => assert!(warnings.to_string().contains(phrase), "{warnings}"),
            None => assert_eq!(*warnings, json!([])),
        }
    }
}

#[test]
fn a_merged_file_states_nothing_that_held_for_one_source_only() {
    let folder = Folder::new();
    let tile = |offset| {
        let file = with(las_file(4, 6, offset), 4, &[7]);
        with_record(&file, "LASF_Spec", 4, &descriptor("height", 3))
    };
    folder.write("a.las", tile(0.0));
    folder.write("b.las", tile(50.0));
    folder.convert("a.las", "one.las", "");
    folder.convert("a.las b.las", "both.las", "");
    let (one, both) = (folder.bytes("one.las"), folder.bytes("both.las"));
    assert!(one[4] == 7 && contains(&one, &descriptor("height", 3)));
    assert!(both[4] == 0 && both[26..].starts_with(b"MERGE\0"));
    assert!(contains(&both, &with(vec![0; 192], 2, b"\x03\0height")));
}

#[test]
fn descriptors_of_more_bytes_than_a_record_has_name_nothing() {
    let folder = Folder::new();
    let descriptors = [descriptor("height", 3), descriptor("width", 9)].concat();
    folder.write("in.las", with_record(&las_file(4, 6, 0.0), "LASF_Spec", 4, &descriptors));
    let fields = folder.run("info in.las")["fields"].to_string();
    assert!(fields.contains("extra_byte_2") && !fields.contains("height"), "{fields}");
}

#[test]
fn a_flag_chooses_between_two_coordinate_systems() {
    let folder = Folder::new();
    let keys = [1_u16, 1, 0, 1, 3072, 0, 1, 25832].map(u16::to_le_bytes).concat();
    let both = with_record(&las_file(4, 1, 0.0), "LASF_Projection", 34735, &keys);
    for (encoding, crs) in [(0, "EPSG:25832"), (16, "LOCAL_CS[\"site grid\"]")] {
        folder.write("in.las", with(both.clone(), 6, &[encoding]));
        assert_eq!(folder.run("info in.las")["crs"], crs);
    }
}

#[test]
fn of_two_counts_that_differ_the_greater_is_read() {
    let folder = Folder::new();
    for (legacy, wide) in [(500_u32, 20_u64), (20, 500)] {
        let file = with(las_file(4, 1, 0.0), 107, &legacy.to_le_bytes());
        folder.write("in.las", with(file, 247, &wide.to_le_bytes()));
        assert_eq!(folder.run("info in.las")["points"], 500);
    }
}
