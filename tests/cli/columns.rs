//! No row of a file vanishes, and no one value decides what its column is.

use pointmill_io::Values;
use serde_json::json;

use crate::support::{Folder, assert_warns, npy, numbers_of, ply};

/// 2,000 points, each in a cell of its own, whose `q` is 7 in all rows but one.
fn table_with(row: usize, q: &str) -> String {
    let line = |index: usize| format!("{index}.5,0.5,0.5,{}\n", if index == row { q } else { "7" });
    "x,y,z,q\n".to_owned() + &String::from_iter((0..2000).map(line))
}

#[test]
fn a_failed_formula_is_one_missing_value() {
    let folder = Folder::new();
    for row in [0, 1500, 1999] {
        folder.write("in.csv", table_with(row, "#DIV/0!"));
        let summary = folder.run("sample in.csv -o out.csv --cell-size 1 --rule lowest --by q");
        assert_eq!([&summary["kept"], &summary["dropped"]["non_finite"]], [1999, 1]);
        assert_warns(&summary, &format!("line {}: q is", row + 2));
        folder.run("sample in.csv -o out.csv --cell-size 5000 --reduce mean");
        assert_eq!(numbers_of(&folder.cloud("out.csv"), "q"), [7.0]);
    }
}

#[test]
fn a_word_among_numbers_is_named_where_numbers_are_needed() {
    let folder = Folder::new();
    folder.write("in.csv", table_with(1500, "unknown"));
    folder.fails("sample in.csv -o out.csv --cell-size 1 --rule lowest --by q", &["line 1502"]);
    folder.run("convert in.csv -o out.csv");
    assert_eq!(folder.text("out.csv"), folder.text("in.csv"));
}

#[test]
fn long_integers_are_exact_wherever_they_first_stand() {
    let folder = Folder::new();
    for long in ["-1700000000123456789", "1700000000123456789", "18446744073709551614"] {
        for row in [0, 1500] {
            folder.write("in.csv", table_with(row, long));
            folder.run("convert in.csv -o out.csv");
            assert_eq!(folder.text("out.csv"), folder.text("in.csv"));
        }
    }
}

#[test]
fn a_value_may_begin_as_a_comment_does() {
    let folder = Folder::new();
    for (text, points) in [
        ("name,x,y,z\n1,0,0,0\n#2,1,0,0\n# a remark\n3,2,0,0\n", 3),
        ("color,x,y,z\n#ff0000,0,0,0\n#00ff00,1,0,0\n", 2),
        ("#ff0000 0 0 0\n#00ff00 1 0 0\n", 2),
    ] {
        folder.write("in.txt", text);
        assert_eq!(folder.run("info in.txt")["points"], points, "{text}");
    }
}

#[test]
fn rows_beyond_the_count_of_a_header_are_warned_of() {
    let folder = Folder::new();
    let pcd = |data: &str| format!("FIELDS x y z\nPOINTS 1\nDATA {data}");
    let binary = ply("", &["twelve bytestwelve bytes"]).replace("ascii", "binary_little_endian");
    for (name, text) in [
        ("in.ply", ply("", &["1 2 3\n4 5 6"])),
        ("in.ply", binary),
        ("in.pcd", pcd("ascii\n1 2 3\n4 5 6\n")),
        ("in.pcd", pcd("binary\ntwelve bytestwelve bytes")),
    ] {
        folder.write(name, text);
        assert_warns(&folder.run(&format!("info {name}")), "the header counts 1 points");
    }
}

#[test]
fn numbers_that_may_be_no_points_are_refused() {
    let folder = Folder::new();
    for (text, cause) in [
        ("ncols 3\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 1\n1 2 3\n4 5 6\n", "ESRI grid"),
        ("1,5, 2,5, 3,5\n4,5, 5,5, 6,5\n", "--delimiter"),
        ("17 600.25 540.5 12.5\n3 601.25 541.5 13.5\n9 602.25 542.5 11.5\n", "--columns id,x,y,z"),
    ] {
        folder.write("in.asc", text);
        let output = folder.output("info in.asc");
        let message = String::from_utf8_lossy(&output.stderr).replace('\'', "");
        assert!(output.status.code() == Some(1) && message.contains(cause), "{message}");
    }
}

#[test]
fn nan_is_read_as_windows_prints_it() {
    let folder = Folder::new();
    for nan in ["-1.#IND", "-1.#IND00", "1.#QNAN", "-nan(ind)"] {
        folder.write("in.ply", ply("float nx", &[&format!("1 2 3 {nan}")]));
        assert!(numbers_of(&folder.cloud("in.ply"), "nx")[0].is_nan());
        folder.write("in.xyz", format!("1 2 3\n{nan} {nan} {nan}\n4 5 6\n"));
        let summary = folder.run("info in.xyz");
        assert_eq!([&summary["points"], &summary["finite_points"]], [3, 2]);
    }
}

#[test]
fn an_exporter_may_sign_a_ply_header_without_a_keyword() {
    let folder = Folder::new();
    folder.write("in.ply", ply("", &["4 5 6"]).replace("element", "Made with a modeller\nelement"));
    assert_eq!(folder.run("info in.ply")["max"], json!([4.0, 5.0, 6.0]));
}

#[test]
fn numpy_records_may_have_padding_arrays_half_floats_text_and_latin_1_names() {
    let fields =
        "[('xyz', '|u1', (3,)), ('', '|V1'), ('h', '<f2'), ('tag', '<U2'), ('H?he', '|i1')]";
    let mut file = npy(fields, false, "1,", b"\x01\x02\x03\xee\x00\x3eo\0\0\0k\0\0\0\xfe");
    *file.iter_mut().find(|byte| **byte == b'?').unwrap() = 0xf6;
    let folder = Folder::new();
    folder.write("in.npy", file);
    let cloud = folder.cloud("in.npy");
    assert_eq!(cloud.coordinates().get(0), [1.0, 2.0, 3.0]);
    assert_eq!([numbers_of(&cloud, "h"), numbers_of(&cloud, "Höhe")], [[1.5], [-2.0]]);
    assert_eq!(*cloud.attribute("tag").unwrap(), Values::Text(vec!["ok".into()]));
}
