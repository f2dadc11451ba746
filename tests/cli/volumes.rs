//! Volumes as NumPy and NIfTI store them.

use std::io::Write;

use pointmill_io::{ReadOptions, read_volume};
use serde_json::json;

use crate::support::{Folder, npy};

/// A big-endian volume of 3 x 2 x 2 samples, in which `edit` puts more f32 values by their offsets.
fn nifti(datatype: i16, samples: &[u8], codes: [i16; 2], edits: &[(usize, &[f32])]) -> Vec<u8> {
    let mut header = vec![0; 352];
    let mut put = |at: usize, bytes: &[u8]| header[at..][..bytes.len()].copy_from_slice(bytes);
    put(0, &348_i32.to_be_bytes());
    put(40, &[3, 3, 2, 2, 1, 1, 1, 1].map(i16::to_be_bytes).concat());
    put(70, &[datatype, (samples.len() / 12 * 8) as i16].map(i16::to_be_bytes).concat());
    put(252, &codes.map(i16::to_be_bytes).concat());
    put(344, b"n+1\0");
    for (at, values) in [(76, &[1.0, 2.0, 3.0, 4.0][..]), (108, &[352.0])].iter().chain(edits) {
        put(*at, &Vec::from_iter(values.iter().flat_map(|value| value.to_be_bytes())));
    }
    [&header, samples].concat()
}

fn counting<const N: usize>(encode: fn(u8) -> [u8; N]) -> Vec<u8> {
    (0..12).flat_map(encode).collect()
}

fn values(folder: &Folder, name: &str) -> Vec<f32> {
    let volume = read_volume(folder.path(name), &ReadOptions::default()).unwrap();
    assert_eq!(volume.values.shape(), [2, 2, 3]);
    volume.values.into_iter().collect()
}

#[test]
fn nifti_samples_of_any_type_are_scaled() {
    let types = [
        (2, counting(|value| [value])),
        (4, counting(|value| i16::from(value).to_be_bytes())),
        (512, counting(|value| u16::from(value).to_be_bytes())),
        (8, counting(|value| i32::from(value).to_be_bytes())),
        (16, counting(|value| f32::from(value).to_be_bytes())),
        (64, counting(|value| f64::from(value).to_be_bytes())),
    ];
    let (folder, expected) =
        (Folder::new(), Vec::from_iter((0..12_u8).map(|value| f32::from(value) * 0.5 - 1024.0)));
    for (datatype, samples) in types {
        let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        packed.write_all(&nifti(datatype, &samples, [0, 0], &[(112, &[0.5, -1024.0])])).unwrap();
        folder.write("in.NII.GZ", packed.finish().unwrap());
        assert_eq!(values(&folder, "in.NII.GZ"), expected, "type {datatype}");
    }
}

#[test]
fn the_affine_is_the_sform_or_the_qform_or_the_spacing() {
    let sform = [[0.0, -1.0, 0.0, 7.0], [1.0, 0.0, 0.0, 8.0], [0.0, 0.0, 1.0, 9.0]];
    let edits: [(usize, &[f32]); 3] =
        [(76, &[-1.0]), (256, &[0.0, 0.0, 1.0, 10.0, 20.0, 30.0]), (280, sform.as_flattened())];
    let cases = [
        ([1, 1], sform),
        ([1, 0], [[-2.0, 0.0, 0.0, 10.0], [0.0, -3.0, 0.0, 20.0], [0.0, 0.0, -4.0, 30.0]]),
        ([0, 0], [[2.0, 0.0, 0.0, 0.0], [0.0, 3.0, 0.0, 0.0], [0.0, 0.0, 4.0, 0.0]]),
    ];
    let folder = Folder::new();
    for (codes, affine) in cases {
        folder.write("in.nii", nifti(2, &counting(|value| [value / 6]), codes, &edits));
        assert_eq!(folder.run("info in.nii")["affine"], json!(affine));
        folder.run("mesh in.nii -o out.ply --level 0.5");
        assert_eq!(folder.points("out.ply")[0], affine.map(|row| f64::from(0.5 * row[2] + row[3])));
    }
}

#[test]
fn numpy_volumes_of_either_order() {
    let folder = Folder::new();
    folder.write("c.npy", npy("'>u2'", false, "2, 2, 3", &counting(|value| [0, value])));
    folder.write(
        "fortran.npy",
        npy("'|u1'", true, "2, 2, 3", &[0, 6, 3, 9, 1, 7, 4, 10, 2, 8, 5, 11]),
    );
    for name in ["c.npy", "fortran.npy"] {
        assert_eq!(values(&folder, name), Vec::from_iter((0..12_u8).map(f32::from)));
    }
    let info = folder.run("info c.npy");
    assert_eq!(
        [&info["shape"], &info["min"], &info["max"]],
        [&json!([2, 2, 3]), &json!(0.0), &json!(11.0)]
    );
}

#[test]
fn what_is_no_whole_volume_is_refused() {
    let (folder, mut bytes) = (Folder::new(), nifti(2, &[0; 12], [0, 0], &[]));
    folder.write("cut.nii", &bytes[..360]);
    bytes[42..48].fill(0x7f);
    folder.write("huge.nii", &bytes);
    folder.write("flat.npy", npy("'|u1'", false, "4, 3", &[0; 12]));
    for (name, cause) in
        [("cut.nii", "cut off"), ("huge.nii", "cut off"), ("flat.npy", "[nz, ny, nx]")]
    {
        folder.fails(&format!("mesh {name} -o out.ply"), &[name, cause]);
    }
}

#[test]
fn a_half_turn_is_exact_and_unset_nifti_fields_are_neutral() {
    let half_turn = std::f32::consts::FRAC_1_SQRT_2;
    let edits: [(usize, &[f32]); 3] =
        [(76, &[1.0, 2.0, 0.0, -4.0]), (112, &[2.0, f32::NAN]), (256, &[half_turn, half_turn])];
    let folder = Folder::new();
    folder.write("in.nii", nifti(2, &counting(|value| [value]), [1, 0], &edits));
    assert_eq!(values(&folder, "in.nii")[11], 22.0);
    let affine = read_volume(folder.path("in.nii"), &ReadOptions::default()).unwrap().affine;
    let expected = [[0.0, 1.0, 0.0, 0.0], [2.0, 0.0, 0.0, 0.0], [0.0, 0.0, -1.0, 0.0]];
    for (got, wanted) in affine.unwrap().as_flattened().iter().zip(expected.as_flattened()) {
        assert!((got - wanted).abs() < 1e-12, "{affine:?}");
    }
}

#[test]
fn dicom_and_nrrd_are_refused_with_the_name_of_a_converter() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("series")).unwrap();
    folder.write("series/IM0001", [&[0; 128][..], b"DICM"].concat());
    folder.write("slice.dcm", "");
    folder.write("scan.nrrd", "NRRD0004\n");
    for (name, converter) in [
        ("series", "dcm2niix"),
        ("series/IM0001", "dcm2niix"),
        ("slice.dcm", "dcm2niix"),
        ("scan.nrrd", "3D Slicer"),
    ] {
        folder.fails(&format!("mesh {name} -o out.ply"), &[converter]);
        folder.fails(&format!("info {name}"), &[converter]);
    }
}
