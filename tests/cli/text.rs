//! Text files as people save them.

use pointmill_io::{Attribute, Cloud, Coordinates, Values};

use crate::support::{Folder, numbers_of};

const POINTS: [[f64; 3]; 3] = [[1200.5, -2.25, 3.0], [4.125, 5000.75, 6.5], [7.5, 8.25, -9.75]];

fn file(name: &str, bytes: impl AsRef<[u8]>) -> Folder {
    let folder = Folder::new();
    folder.write(name, bytes);
    folder
}

/// [`POINTS`] with `row` as the pattern of a line, in which X, Y and Z stand for the numbers.
fn rows(row: &str, decimal_mark: &str) -> String {
    let line = |point: &[f64; 3]| {
        let [x, y, z] = point.map(|value| value.to_string().replace('.', decimal_mark));
        row.replace('X', &x).replace('Y', &y).replace('Z', &z)
    };
    POINTS.iter().map(line).collect()
}

#[test]
fn every_spelling_gives_the_same_points() {
    let cases = [
        ("", "X Y Z\n", "."),
        ("", "  X \t Y   Z  \r\n", "."),
        ("", "X Y Z\r", "."),
        ("", "X,Y,Z,\n", "."),
        ("", "X;Y;Z\r\n", ","),
        ("", "X Y Z\n", ","),
        ("", "X|Y|Z\n\n", "."),
        ("", "peg X Y Z\n", "."),
        ("", "X Y Z # remark\n", "."),
        ("\u{feff}x,y,z\r\n", "X, Y, Z\r\n", "."),
        ("x\ty\tz\n", "X\tY\tZ\n", ","),
        ("sep=;\nX;Y;Z\n", "X;Y;Z\n;;\n", ","),
        ("# made in 2026\n// by hand\n\n", "X Y Z\n% between\n", "."),
        ("//X,Y,Z,R\n", "X,Y,Z,1\n", "."),
        ("Survey of lot 12, north side\n\nname,Z,code,x,Y\n", "\"peg, iron\",Z,007,X,Y\n", "."),
        ("\"X\",\"Y\",\"Z\"\n", "\"X\",\"Y\",\"Z\"\n", ","),
        ("Northing (m),Easting (m),Elevation (m)\n", "Y,X,Z\n", "."),
        ("x,y,z\nm,m,m\n", "X,Y,Z\n", "."),
        (",x,y,z\n", "1,X,Y,Z\n", "."),
        ("x,y,z,450,550,650\n", "X,Y,Z,1,2,3\n", "."),
        ("3\n", "X Y Z -700\n", "."),
    ];
    for (head, row, decimal_mark) in cases {
        let text = format!("{head}{}", rows(row, decimal_mark));
        let utf16: Vec<u8> = format!("\u{feff}{}", text.trim_start_matches('\u{feff}'))
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        for bytes in [text.as_bytes(), text.trim_end().as_bytes(), &utf16] {
            let folder = file("IN.TxT", bytes);
            folder.convert("IN.TxT", "out.NPZ", "");
            assert_eq!(folder.points("out.NPZ"), POINTS, "{text:?}");
        }
    }
}

#[test]
fn grouped_thousands_are_read_where_they_are_plain() {
    for text in ["x;y;z\n1.200,5;2;3\n", "x,y,z\n\"1,200.5\",2,3\n", "x;y;z\n1 200,5;2;3\n"] {
        assert_eq!(file("in.csv", text).points("in.csv"), [[1200.5, 2.0, 3.0]], "{text:?}");
    }
}

#[test]
fn what_is_ambiguous_names_the_flag_that_settles_it() {
    let cases = [
        ("1,234\t2\t3\n", "thousands", "--decimal comma", [1.234, 2.0, 3.0]),
        (
            "1 0.5 1.5 2.5\n2 3.5 4.5 5.5\n3 6.5 7.5 8.5\n",
            "points' numbers",
            "--columns 'id,x,y,z'",
            [0.5, 1.5, 2.5],
        ),
        ("a,b,c\n1,2,3\n", "a, b, c", "--columns 'x,y,z'", [1.0, 2.0, 3.0]),
        ("x,y,z,X\n1,2,3,4\n", "2 columns for x", "--columns 'x,y,z,column4'", [1.0, 2.0, 3.0]),
    ];
    for (text, cause, flag, first) in cases {
        let folder = file("in.txt", text);
        folder.fails("info in.txt", &[cause, flag]);
        folder.convert("in.txt", "out.ply", flag);
        assert_eq!(folder.points("out.ply")[0], first);
    }
    let folder = file("in.txt", "9:1:2:3\n");
    folder.convert("in.txt", "out.xyz", "--delimiter : --columns _,z,y,x");
    assert_eq!(folder.text("out.xyz"), "3 2 1\n");
}

#[test]
fn a_bad_row_is_an_error_with_its_line() {
    let cases = [
        ("1,2", "has 2 values"),
        ("1,2,3,4", "has 4 values"),
        ("1,,3", "y is empty"),
        ("1,2,3m", "\"3m\""),
        ("#DIV/0!,2,3", "#DIV/0!"),
        ("#N/A,#N/A,#N/A", "#N/A"),
        ("1,2,\"3", "quote"),
        ("x,y,z", "not a number"),
    ];
    for (row, cause) in cases {
        file("in.csv", format!("x,y,z\n# remark\n\n0.5,1,2\n{row}\n3,4,5\n"))
            .fails("info in.csv", &["in.csv: line 5:", cause]);
    }
    file("in.csv", "1,oops,3\n4,5,6\n7,8,9\n").fails("info in.csv", &["line 1:", "oops"]);
    file("in.csv", "name,x,y,z\na,1,2,3\nTotal,1,2,3\n")
        .fails("info in.csv", &["line 3:", "totals"]);
    file("in.csv", b"x,y,z,name\n1,2,3,caf\xe9\n").fails("info in.csv", &["line 2:", "UTF-8"]);
    file("in.xyz", "1 2\n3 4\n").fails("info in.xyz", &["line 1:", "three numbers"]);
    file("in.pts", "3\n1 2 3\n4 5 6\n").fails("info in.pts", &["says 3 points", "holds 2"]);
}

#[test]
fn line_numbers_stay_true_far_into_a_file() {
    let folder = file("in.xyz", format!("{}1.5 oops 3\n", "1.25 2.5 3.75\r\n\r\n".repeat(700_000)));
    folder.fails("sample in.xyz -o out.ply --cell-size 1", &["line 1400001:", "oops"]);
}

#[test]
fn numbers_are_rounded_correctly() {
    let mut random = fastrand::Rng::with_seed(6);
    let mut number = || {
        let [whole, fraction] = [random.usize(1..12), random.usize(0..14)]
            .map(|len| String::from_iter((0..len).map(|_| random.digit(10))));
        format!(
            "{}{whole}{}{fraction}{}",
            ["", "-", "+"][random.usize(..3)],
            if fraction.is_empty() { "" } else { "." },
            ["", "", "", "e-7", "E+300"][random.usize(..5)]
        )
    };
    let numbers: Vec<_> = (0..30_000).map(|_| number()).collect();
    let text: String = numbers.chunks(3).map(|row| row.join(" ") + "\n").collect();
    let read = file("in.xyz", text).points("in.xyz");
    assert_eq!(read.len(), 10_000);
    for (text, value) in numbers.iter().zip(read.as_flattened()) {
        assert_eq!(text.parse::<f64>().unwrap().to_bits(), value.to_bits(), "{text}");
    }
}

#[test]
fn other_columns_keep_their_meaning() {
    let folder = file(
        "in.csv",
        "x,y,z,code,stamp,depth,note\n1,2,3,007,1700000000123456789,,\"say \"\"hi\"\"\"\n4,5,6,010,1700000000123456790,2.5\n",
    );
    folder.convert("in.csv", "out.tsv", "");
    let cloud = folder.cloud("out.tsv");
    assert_eq!(*cloud.attribute("code").unwrap(), Values::Text(vec!["007".into(), "010".into()]));
    assert_eq!(
        *cloud.attribute("stamp").unwrap(),
        Values::I64(vec![1700000000123456789, 1700000000123456790])
    );
    assert_eq!(
        *cloud.attribute("note").unwrap(),
        Values::Text(vec!["say \"hi\"".into(), String::new()])
    );
    assert!(matches!(numbers_of(&cloud, "depth")[..], [missing, 2.5] if missing.is_nan()));
}

#[test]
fn text_stays_text_in_what_is_written() {
    let folder = file("in.csv", "x,y,z,=1+1,end_header now\n1,2,3,=SUM(A1),4\n");
    folder.convert("in.csv", "out.csv", "");
    assert_eq!(
        folder.text("out.csv"),
        "x,y,z,\"'=1+1\",\"end_header now\"\n1,2,3,\"'=SUM(A1)\",4\n"
    );
    folder.convert("in.csv", "out.ply", "");
    assert_eq!(numbers_of(&folder.cloud("out.ply"), "end_header_now"), [4.0]);
}

#[test]
fn an_empty_file_is_pointed_out() {
    let summary = file("in.xyz", "").run("sample in.xyz -o out.laz --cell-size 1");
    assert_eq!(summary["warnings"], serde_json::json!(["in.xyz is empty", "no point was kept"]));
}

#[test]
fn any_attribute_name_gives_a_file_that_is_read_back() {
    let mut cloud = Cloud::new(Coordinates::F64(POINTS.to_vec()));
    for name in ["a\0b", "450", "550", "650"] {
        cloud.set_attribute(Attribute::new(name, vec![1.0, 2.0, 3.0])).unwrap();
    }
    let folder = Folder::new();
    for name in ["out.csv", "out.tsv", "out.xyz"] {
        folder.write_cloud(name, &cloud);
        assert_eq!(folder.points(name), POINTS);
        for attribute in ["a b", "450"] {
            assert_eq!(numbers_of(&folder.cloud(name), attribute), [1.0, 2.0, 3.0]);
        }
    }
}
