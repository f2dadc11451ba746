//! Choosing points, fields and files: `--where`, `--clip`, `--fields` and folders.

use serde_json::json;

use crate::las::{las_file, records};
use crate::support::{Folder, assert_warns, ply};

/// Point `i` is at x = `i`.
fn plot() -> Folder {
    let folder = Folder::new();
    let rows = "0,0,1,2,0.1,oak\n1,1,2,6,0.2,ash\n2,2,3,2,,oak\n3,3,4,9,0.4,elm\n";
    folder.write("in.csv", format!("x,y,z,Classification,heat,tree\n{rows}"));
    folder
}

/// Two tiles of random records, and files that are no tiles.
fn tiles() -> (Folder, Vec<Vec<u8>>) {
    let (folder, first) = (Folder::new(), las_file(2, 3, 0.0));
    let mut second = first.clone();
    let (record_len, len) = (records(&first)[0].len(), first.len());
    for record in second[len - 500 * record_len..].chunks_exact_mut(record_len) {
        record[..4].copy_from_slice(&5000_i32.to_le_bytes());
    }
    std::fs::create_dir(folder.path("tiles")).unwrap();
    folder.write("tiles/b.las", &second);
    folder.write("tiles/a.LAS", &first);
    folder.write("tiles/._a.las", "what macOS leaves");
    folder.write("tiles/readme.txt", "Flown in May.\n");
    folder.write("tiles/index.shp", "");
    let all = [&first, &second].into_iter().flat_map(|file| records(file)).map(Vec::from);
    (folder, all.collect())
}

fn is_ground(record: &[u8]) -> bool {
    record[15] & 31 == 2
}

#[test]
fn each_condition_and_box_keeps_its_points_and_counts_the_others() {
    let folder = plot();
    let cases: [(&str, &[f64], u64); 12] = [
        ("--where classification=2", &[0.0, 2.0], 0),
        ("--where ' CLASSIFICATION = 2, 9 '", &[0.0, 2.0, 3.0], 0),
        ("--where classification!=2,9", &[1.0], 0),
        ("--where z<2", &[0.0], 0),
        ("--where z<=2", &[0.0, 1.0], 0),
        ("--where heat>0.1", &[1.0, 3.0], 0),
        ("--where heat>=0.1 --where tree=oak", &[0.0], 0),
        ("--where heat=nan", &[2.0], 0),
        ("--where tree=yew", &[], 0),
        ("--clip 1,1,2,2", &[1.0, 2.0], 2),
        ("--clip -9,-9,3,9,9,9", &[2.0, 3.0], 2),
        ("--clip 0,0,2,2 --where classification=2", &[0.0, 2.0], 1),
    ];
    for (flags, kept, outside) in cases {
        let unmatched = 4 - kept.len() as u64 - outside;
        for command in ["convert -o out.csv", "sample -o out.csv --cell-size 0.5", "info"] {
            let dropped = &folder.run(&format!("{command} in.csv {flags}"))["dropped"];
            assert_eq!([&dropped["outside_clip"], &dropped["unmatched"]], [outside, unmatched]);
            let xs = Vec::from_iter(folder.points("out.csv").iter().map(|point| point[0]));
            assert_eq!(xs, kept, "{command} {flags}");
        }
    }
}

#[test]
fn a_filter_that_cannot_be_meant_is_refused() {
    let folder = plot();
    for (flags, cause) in [
        ("--where classification", "NAME OP VALUE"),
        ("--where z<1,5", "decimal mark"),
        ("--clip 0,0,1", "3 numbers"),
        ("--clip 5,0,1,1", "low corner first"),
    ] {
        folder.is_wrong_usage(&format!("convert in.csv -o out.csv {flags}"), &[cause]);
    }
    for (flags, cause) in [
        ("--where colour=2", "they have: x, y, z, Classification"),
        ("--where classification=ground", "holds numbers"),
        ("--where tree>3", "holds text"),
        ("--fields colour", "no attribute \"colour\""),
    ] {
        folder.fails(&format!("convert in.csv -o out.csv {flags}"), &[cause]);
    }
}

#[test]
fn only_the_named_fields_are_written() {
    let folder = plot();
    folder.run("convert in.csv -o out.csv --where x=0 --fields tree,classification");
    assert_eq!(folder.text("out.csv"), "x,y,z,tree,Classification\n0,0,1,oak,2\n");
    let summary = folder.run("sample in.csv -o out.ply --cell-size 1 --fields");
    assert_eq!(
        [&summary["fields"], &summary["dropped_fields"]],
        [&json!(["x", "y", "z"]), &json!([])]
    );
}

#[test]
fn the_ground_of_a_folder_keeps_its_records_byte_for_byte() {
    let (folder, mut ground) = tiles();
    ground.retain(|record| is_ground(record));
    assert!(ground.len() > 10);
    for command in ["convert", "sample --cell-size 0.001 --origin 0,4900000,0"] {
        let summary =
            folder.run(&format!("{command} tiles/ -o ground.laz --where classification=2"));
        assert_warns(&summary, "readme.txt");
        assert_eq!(summary["dropped"]["unmatched"], 1000 - ground.len());
        folder.run("convert ground.laz -o ground.las");
        assert_eq!(records(&folder.bytes("ground.las")), ground);
    }
    folder.is_wrong_usage("convert tiles -o tiles/b.las", &["also an input"]);
    std::fs::create_dir(folder.path("empty")).unwrap();
    folder.fails("convert empty -o out.las", &["empty", "no point file"]);
}

#[test]
fn info_sums_up_several_files() {
    let (folder, all) = tiles();
    let (summary, first) = (folder.run("info tiles"), folder.run("info tiles/a.LAS"));
    assert_eq!(summary["points"], 1000);
    assert_eq!(summary["classes"]["2"], all.iter().filter(|record| is_ground(record)).count());
    assert_eq!([&summary["min"][0], &summary["max"][0]], [&first["min"][0], &json!(50.0)]);
    for (key, value) in first.as_object().unwrap() {
        assert_eq!(&summary["files"][0][key], value, "{key}");
    }
    let text = String::from_utf8(folder.output("info tiles/a.LAS").stdout).unwrap();
    assert!(text.contains("2 (ground): ") && text.ends_with(" site grid\n"), "{text}");
}

#[test]
fn indices_count_the_rows_of_the_file() {
    let folder = plot();
    folder.run("voxelize in.csv -o out.npz --cell-size 1,2,4 --origin 0,0,-1 --where heat>0.1");
    let out = folder.arrays("out.npz");
    assert_eq!(out.integers("point_indices"), [1, 3]);
    assert_eq!(out.integers("point_to_voxel"), [-1, 0, -1, 1]);
    assert_eq!(
        [out.numbers("origin"), out.numbers("cell_size")],
        [[0.0, 0.0, -1.0], [1.0, 2.0, 4.0]]
    );
    folder.run("render in.csv -o out.npz --ndc --image 1x1 --radius 9 -k 3 --where heat>0.1");
    assert_eq!(folder.arrays("out.npz").integers("indices"), [1, 3, -1]);
}

#[test]
fn points_that_las_cannot_hold_are_counted() {
    let folder = Folder::new();
    folder.write("in.ply", ply("", &["1 2 3", "nan 2 3"]));
    assert_eq!(folder.run("convert in.ply -o out.las")["dropped"]["non_finite"], 1);
    assert_eq!(folder.points("out.las"), [[1.0, 2.0, 3.0]]);
    assert_eq!(folder.run("convert in.ply -o out.ply")["kept"], 2);
}
