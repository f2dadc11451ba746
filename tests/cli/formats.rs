//! Points through every format, and files as other programs write them.

use pointmill_io::{Attribute, Cloud, Coordinates};
use serde_json::json;

use crate::support::{Folder, cloud_of, npy, numbers_of};

pub const OUTPUTS: [(&str, &str); 13] = [
    ("out.las", ""),
    ("out.laz", ""),
    ("out.ply", ""),
    ("ascii.ply", "--encoding ascii"),
    ("out.pcd", "--encoding binary"),
    ("ascii.pcd", "--encoding ascii"),
    ("compressed.pcd", "--encoding compressed"),
    ("out.xyz", ""),
    ("out.csv", ""),
    ("out.tsv", ""),
    ("out.pts", ""),
    ("out.npz", ""),
    ("out.npy", ""),
];

/// Map coordinates that f32 would round, with colour and two more attributes.
pub fn survey() -> Folder {
    let points = vec![
        [600000.01, 5400000.375, 12.5],
        [600000.02, 5400001.0, -3.25],
        [600007.125, 5400002.5, 0.0],
    ];
    let attributes = [
        Attribute::new("intensity", vec![7_u16, 65535, 0]),
        Attribute::new("red", vec![255_u8, 0, 1]),
        Attribute::new("green", vec![0_u8, 128, 2]),
        Attribute::new("blue", vec![9_u8, 0, 3]),
        Attribute::new("roughness", vec![0.5_f32, -1.25, 8.0]),
    ];
    let folder = Folder::new();
    folder.write_cloud("in.npz", &cloud_of(Coordinates::F64(points), attributes));
    folder
}

#[test]
fn coordinates_and_attributes_survive_every_format() {
    let folder = survey();
    let original = folder.cloud("in.npz");
    for (name, flags) in OUTPUTS {
        let summary = folder.convert("in.npz", name, flags);
        assert_eq!(folder.cloud(name).coordinates(), original.coordinates(), "{name}");
        assert_eq!(
            summary["dropped_fields"],
            if name == "out.pts" { json!(["roughness"]) } else { json!([]) },
            "{name}"
        );
        let columns = if name == "out.npy" {
            "--columns x,y,z,intensity,red,green,blue,roughness"
        } else {
            ""
        };
        folder.convert(name, "back.ply", columns);
        let back = folder.cloud("back.ply");
        for attribute in original.attributes().iter().take(if name == "out.pts" { 4 } else { 5 }) {
            assert_eq!(
                numbers_of(&back, &attribute.name),
                attribute.values.to_f64().unwrap(),
                "{name} {}",
                attribute.name
            );
        }
    }
}

#[test]
fn no_points_survive_every_format() {
    let folder = survey();
    for (name, flags) in OUTPUTS {
        folder.run(&format!("sample in.npz -o {name} --cell-size 1 --range 0,0,0,1,1,1 {flags}"));
        let info = folder.run(&format!("info {name}"));
        assert_eq!((&info["points"], &info["min"]), (&json!(0), &json!(null)), "{name}");
    }
}

#[test]
fn narrowing_has_to_be_asked_for() {
    let folder = survey();
    folder.fails("sample in.npz -o out.bin --cell-size 1", &["only f32", "600000.01", "--narrow"]);
    for name in ["out.bin", "out.pcd"] {
        folder.convert("in.npz", name, "--narrow");
    }
    assert_eq!(folder.run("info out.pcd")["coordinate_type"], "f32");
    assert_eq!(folder.run("info out.bin --columns x,y,z,i,r,g,b,roughness")["min"][0], 600000.0);
}

#[test]
fn ply_doubles_are_read_in_either_byte_order() {
    let point = [600000.125_f64, 5400000.375, 12.5];
    let bodies = [
        ("ascii", b"600000.125 5400000.375 12.5\n".to_vec()),
        ("binary_little_endian", point.map(f64::to_le_bytes).concat()),
        ("binary_big_endian", point.map(f64::to_be_bytes).concat()),
    ];
    let folder = Folder::new();
    for (format, body) in bodies {
        let header = format!(
            "ply\nformat {format} 1.0\nelement vertex 1\nproperty double x\nproperty double y\nproperty float64 z\nend_header\n"
        );
        folder.write("in.ply", [header.as_bytes(), &body].concat());
        assert_eq!(folder.run("info in.ply")["min"], json!(point));
    }
}

#[test]
fn f32_stays_f32_with_its_bits() {
    let (folder, points) =
        (Folder::new(), Coordinates::F32(vec![[0.1, 1e-40, -3.3], [-0.0, 7.7, 1e5]]));
    folder.write_cloud("in.npy", &Cloud::new(points.clone()));
    for (name, flags) in OUTPUTS.into_iter().filter(|(name, _)| !name.contains(".la")) {
        folder.convert("in.npy", name, flags);
        assert_eq!(folder.points(name), Vec::from_iter(points.iter()), "{name}");
    }
    assert_eq!(folder.cloud("compressed.pcd").coordinates(), &points);
}

#[test]
fn numpy_arrays_of_any_order_and_type() {
    let fields = "[('y', '<i2'), ('x', '|u1'), ('z', '>i2')]";
    let files = [
        npy("'>f8'", false, "2, 3", &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0].map(f64::to_be_bytes).concat()),
        npy("'<f4'", true, "2, 3", &[1.0, 4.0, 2.0, 5.0, 3.0, 6.0].map(f32::to_le_bytes).concat()),
        npy("'>i2'", true, "2, 3", &[1, 4, 2, 5, 3, 6].map(i16::to_be_bytes).concat()),
        npy(
            "'<f2'",
            false,
            "2, 3",
            &[0x3c00, 0x4000, 0x4200, 0x4400, 0x4500, 0x4600].map(u16::to_le_bytes).concat(),
        ),
        npy(fields, false, "2,", &[2, 0, 1, 0, 3, 5, 0, 4, 0, 6]),
    ];
    let folder = Folder::new();
    for bytes in files {
        folder.write("in.npy", bytes);
        folder.convert("in.npy", "out.xyz", "");
        assert_eq!(folder.text("out.xyz"), "1 2 3\n4 5 6\n");
    }
    folder.write("in.npy", npy("'|O'", false, "2, 3", &[0; 48]));
    folder.fails("info in.npy", &["not plain numbers"]);
}

#[test]
fn an_archive_of_several_clouds_needs_a_choice() {
    let (folder, rows) = (Folder::new(), |count| ndarray::Array2::<f32>::zeros((count, 3)).into());
    folder.write_arrays("in.npz", &[("source", rows(2)), ("target", rows(5))]);
    folder.fails("info in.npz", &["source [2, 3]", "--array source"]);
    assert_eq!(folder.run("info in.npz --array target")["points"], 5);
}

#[test]
fn raw_files_are_kitti_or_nuscenes_or_as_named() {
    let (folder, values) = (
        Folder::new(),
        Vec::from_iter((0..20_u8).flat_map(|value| f32::from(value).to_le_bytes())),
    );
    folder.write("sweep.bin", &values);
    folder.write("sweep.PCD.bin", &values);
    assert_eq!(folder.run("info sweep.bin")["max"], json!([16.0, 17.0, 18.0]));
    assert_eq!(folder.run("info sweep.PCD.bin")["max"], json!([15.0, 16.0, 17.0]));
    assert_eq!(folder.run("info sweep.bin --columns _,z,y,x")["max"], json!([19.0, 18.0, 17.0]));
    folder.fails("info sweep.bin --columns x,y,z", &["80 bytes", "--columns"]);
}

#[test]
fn e57_scans_are_moved_by_their_poses() {
    use e57::{E57Writer, Quaternion, Record, RecordValue, Transform, Translation};
    let folder = Folder::new();
    let mut writer = E57Writer::from_file(folder.path("in.e57"), "file").unwrap();
    let half_turn = Transform {
        rotation: Quaternion { w: 0.0, x: 0.0, y: 0.0, z: 1.0 },
        translation: Translation { x: 600000.0, y: 0.0, z: 10.0 },
    };
    for (name, pose) in [("level", None), ("turned", Some(half_turn))] {
        let prototype =
            vec![Record::CARTESIAN_X_F64, Record::CARTESIAN_Y_F64, Record::CARTESIAN_Z_F64];
        let mut scan = writer.add_pointcloud(name, prototype).unwrap();
        scan.set_transform(pose);
        scan.add_point([1.0, 2.0, 3.0].map(RecordValue::Double).into()).unwrap();
        scan.finalize().unwrap();
    }
    writer.finalize().unwrap();
    folder.convert("in.e57", "out.csv", "");
    assert_eq!(folder.text("out.csv"), "x,y,z,scan\n1,2,3,0\n599999,-2,13,1\n");
}
