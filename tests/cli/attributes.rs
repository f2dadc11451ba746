//! Attributes keep their meaning on the way into another format, a merge or a centroid.

use pointmill_io::{Attribute, Coordinates, Values};
use serde_json::json;

use crate::support::{Folder, assert_warns, cloud_of, numbers_of, ply};

const FLOAT_COLOR: &str = "float red,float green,float blue";

#[test]
fn fractions_of_colour_and_intensity_fill_the_16_bits_of_las() {
    let folder = Folder::new();
    let properties = format!("{FLOAT_COLOR},float intensity");
    folder.write("in.ply", ply(&properties, &["0 0 0 1 0 0 0.25", "1 0 0 0 0.5 0 0.75"]));
    assert_warns(
        &folder.run("convert in.ply -o out.las"),
        "intensity is scaled from the range 0 to 1",
    );
    let out = folder.cloud("out.las");
    assert_eq!(numbers_of(&out, "red"), [65535.0, 0.0]);
    assert_eq!(numbers_of(&out, "green"), [0.0, 32768.0]);
    assert_eq!(numbers_of(&out, "intensity"), [16384.0, 49151.0]);
    assert_eq!(numbers_of(&out, "intensity_original"), [0.25, 0.75]);
}

#[test]
fn sixteen_bit_colour_becomes_bytes_for_viewers() {
    let folder = Folder::new();
    folder.write("in.csv", "x,y,z,r,g,b\n0,0,0,65535,0,0\n1,0,0,30000,0,0\n2,0,0,1000,0,0\n");
    assert_warns(&folder.run("convert in.csv -o out.ply"), "colour is rounded to 8 bits");
    assert_eq!(*folder.cloud("out.ply").attribute("red").unwrap(), Values::U8(vec![255, 117, 3]));
}

#[test]
fn colour_without_a_header_may_have_decimals() {
    let folder = Folder::new();
    folder.write("in.xyz", "0.5 0 0 12.0 7.0 5.0 255.0\n1.5 0 0 200.0 8.0 75.0 255.0\n");
    let summary = folder.run("convert in.xyz -o out.ply");
    assert_eq!(summary["fields"], json!(["x", "y", "z", "red", "green", "blue", "alpha"]));
    assert_eq!(numbers_of(&folder.cloud("out.ply"), "red"), [12.0, 200.0]);
}

#[test]
fn other_programs_names_reach_the_standard_fields() {
    let folder = Folder::new();
    let properties = "float scalar_Intensity,float scalar_Classification,double GpsTime";
    folder.write("in.ply", ply(properties, &["0 0 0 100 2 3.5e8"]));
    let summary = folder.run("convert in.ply -o out.las");
    assert_eq!(summary["renamed_fields"]["scalar_Intensity"], "intensity");
    assert!(!summary["fields"].to_string().contains("scalar"));
    let file = folder.bytes("out.las");
    let record = crate::las::records(&file)[0];
    assert_eq!((record[12], record[16], &record[22..]), (100, 2, &3.5e8_f64.to_le_bytes()[..]));
    // So large a time is no second of a week.
    assert_eq!(file[6] & 1, 1);
}

#[test]
fn one_odd_class_changes_no_other() {
    let folder = Folder::new();
    folder.write("in.csv", "x,y,z,classification\n0,0,0,2\n1,0,0,\n2,0,0,40\n");
    assert_warns(&folder.run("convert in.csv -o out.las"), "1 points have no value");
    assert_eq!(numbers_of(&folder.cloud("out.las"), "classification"), [2.0, 0.0, 40.0]);
}

#[test]
fn names_are_kept_or_their_change_is_told() {
    let (folder, names) = (Folder::new(), ["温", "%", "Höhe", "X"]);
    let attributes =
        names.iter().zip(1_u8..).map(|(name, value)| Attribute::new(*name, vec![value]));
    folder.write_cloud("in.npz", &cloud_of(Coordinates::F32(vec![[9.0; 3]]), attributes));
    for (extension, renamed) in [("npz", 0), ("csv", 1), ("ply", 4), ("pcd", 4), ("las", 4)] {
        let summary = folder.run(&format!("convert in.npz -o out.{extension}"));
        assert_eq!(summary["renamed_fields"].as_object().unwrap().len(), renamed, "{extension}");
        let out = folder.cloud(&format!("out.{extension}"));
        assert_eq!(out.coordinates().get(0), [9.0; 3]);
        for (name, value) in names.into_iter().zip(1..) {
            let new_name = summary["renamed_fields"][name].as_str().unwrap_or(name);
            assert_eq!(numbers_of(&out, new_name), [f64::from(value)], "{extension} {name}");
        }
    }
}

#[test]
fn a_centroid_averages_measurements_and_keeps_labels() {
    let folder = Folder::new();
    let properties = "float nx,float ny,float nz,double treeID,float heat,float plot";
    let rows = ["0.25 0 0 1 0 0 3 nan 10", "0.5 0 0 0 1 0 8 2 20", "0.75 0 0 0 0 0 8 5 30"];
    folder.write("in.ply", ply(properties, &rows));
    let summary = folder.run("sample in.ply -o out.ply --cell-size 1 --reduce mean --labels plot");
    assert_eq!(summary["averaged"], json!(["nx", "ny", "nz", "heat"]));
    let (out, diagonal) = (folder.cloud("out.ply"), f64::from(0.5_f32.sqrt()));
    let values = ["nx", "ny", "nz", "treeID", "heat", "plot"].map(|name| numbers_of(&out, name)[0]);
    assert_eq!(values, [diagonal, diagonal, 0.0, 3.0, 3.5, 10.0]);
    folder
        .fails("sample in.ply -o b.ply --cell-size 1 --reduce mean --labels pot", &["pot", "plot"]);
}

#[test]
fn times_and_identifiers_are_compared_exactly() {
    let folder = Folder::new();
    let row = |i| format!("0.{i},0,0,{},{}\n", 350_000_000 + 5 * i, (1_i64 << 60) - i);
    folder.write("in.csv", format!("x,y,z,gps_time,id\n{}{}{}", row(0), row(1), row(2)));
    for flags in ["highest --by gps_time", "lowest --by id", "lowest --by id --batch 1"] {
        folder.run(&format!("sample in.csv -o out.csv --cell-size 1 --rule {flags}"));
        assert_eq!(folder.points("out.csv"), [[0.2, 0.0, 0.0]], "{flags}");
    }
}

#[test]
fn white_is_white_in_every_part_of_a_merge() {
    let folder = Folder::new();
    folder.write("bytes.ply", ply("uchar red,uchar green,uchar blue", &["0 0 0 255 255 255"]));
    folder.write("fractions.ply", ply(FLOAT_COLOR, &["1 0 0 1 1 1"]));
    folder.run("convert bytes.ply -o words.las");
    for inputs in ["words.las bytes.ply fractions.ply", "fractions.ply bytes.ply words.las"] {
        for command in ["convert", "sample --cell-size 1", "sample --cell-size 9 --reduce mean"] {
            folder.run(&format!("{command} {inputs} -o out.ply"));
            let red = numbers_of(&folder.cloud("out.ply"), "red");
            assert!(!red.is_empty() && red.iter().all(|&red| red == 255.0), "{command}: {red:?}");
        }
    }
}

#[test]
fn what_other_programs_will_misread_is_warned_of() {
    let folder = Folder::new();
    folder.write("in.csv", "lon,lat,height\n8.25,47.5,400\n");
    assert_warns(&folder.run("convert in.csv -o a.copc.laz"), "plain LAZ");
    assert_warns(&folder.run("convert in.csv -o a.pcd"), "--narrow");
    assert_eq!(folder.run("convert in.csv -o a.pcd --narrow")["warnings"], json!([]));
    assert_warns(&folder.run("sample in.csv -o a.ply --cell-size 0.5"), "degrees");
    assert_eq!(folder.run("sample in.csv -o a.ply --cell-size 1e-5")["warnings"], json!([]));
}
