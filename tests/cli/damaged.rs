//! Files that are cut off, or whose headers are wrong, are plain errors.

use pointmill_io::{PointReader, ReadOptions};

use crate::formats::{OUTPUTS, survey};
use crate::las::{contains, las_file};
use crate::support::{Folder, npy};

fn count(folder: &Folder, name: &str) -> pointmill_io::Result<usize> {
    PointReader::open(folder.path(name), &ReadOptions::default())?
        .map(|batch| Ok(batch?.len()))
        .sum()
}

#[test]
fn a_file_that_states_its_size_cannot_be_cut_unnoticed() {
    let folder = survey();
    let states_size = |(name, _): &(&str, &str)| {
        !["xyz", "csv", "tsv", "pts"].iter().any(|text| name.ends_with(text))
    };
    for (name, flags) in OUTPUTS.into_iter().filter(states_size) {
        folder.convert("in.npz", name, flags);
        let whole = folder.bytes(name);
        // Text that is cut within its last number is still a row, and LAZ pads its last table.
        for len in
            0..whole.len() - if name.starts_with("ascii") || name.ends_with("laz") { 4 } else { 0 }
        {
            folder.write(name, &whole[..len]);
            assert!(count(&folder, name).is_err(), "{name} cut to {len} of {} bytes", whole.len());
        }
        folder.write(name, &whole[..whole.len() - 20]);
        folder.fails(&format!("sample {name} -o thin.ply --cell-size 1"), &[name]);
    }
}

#[test]
fn a_header_that_promises_too_much_is_refused_before_reading() {
    let mut las = las_file(4, 6, 0.0);
    las[247..255].copy_from_slice(&(1_u64 << 60).to_le_bytes());
    let ply = |format| {
        format!(
            "ply\nformat {format} 1.0\nelement vertex 99999999999\nproperty float x\nproperty float y\nproperty float z\nend_header\n1 2 3\n"
        )
    };
    let pcd = |data| {
        format!("FIELDS x y z\nPOINTS 300000000\nDATA {data}\n\x01\0\0\0\x7f\x7f\x7f\x7f\0\0\0\0")
    };
    let files = [
        ("in.las", las),
        ("in.ply", ply("ascii").into()),
        ("in.ply", ply("binary_little_endian").into()),
        ("in.pcd", pcd("ascii").into()),
        ("in.pcd", pcd("binary").into()),
        ("in.pcd", pcd("binary_compressed").into()),
        ("in.npy", npy("'<f8'", false, "99999999999, 3", &[0; 24])),
    ];
    let folder = Folder::new();
    for (name, bytes) in files {
        folder.write(name, bytes);
        assert!(PointReader::open(folder.path(name), &ReadOptions::default()).is_err());
        folder.fails(&format!("info {name}"), &[name, "the header promises"]);
    }
}

#[test]
fn a_file_past_a_limit_is_refused_with_that_limit() {
    let ply = |line: &str, count| {
        format!("ply\nformat ascii 1.0\nelement vertex 0\n{}end_header\n", line.repeat(count))
    };
    let mut las = las_file(2, 0, 0.0);
    las[105..107].copy_from_slice(&5000_u16.to_le_bytes());
    let files = [
        ("in.ply", ply("property float x\n", 4097).into(), "4096"),
        ("in.pcd", b"FIELDS x y z h\nCOUNT 1 1 1 4094\nPOINTS 0\nDATA ascii\n".into(), "4096"),
        ("in.xyz", format!("{}\n", "1.5 ".repeat(4097)).repeat(3).into(), "4096"),
        ("in.npy", npy("'|u1'", false, "1, 4097", &[0; 4097]), "4096"),
        ("in.las", las, "4096"),
        ("in.ply", ply("comment long\n", 90_000).into(), "1048576"),
        ("in.xyz", ["1 2 3\n".repeat(3000), "1".repeat(3 << 20)].concat().into(), "1048576"),
        ("in.npy", b"\x93NUMPY\x02\0\0\0\x02\0".into(), "65536"),
    ];
    let folder = Folder::new();
    for (name, bytes, limit) in files {
        folder.write(name, bytes);
        folder.fails(&format!("info {name}"), &[name, limit]);
    }
}

#[test]
fn changed_bytes_give_an_error_or_a_bounded_result() {
    let (folder, mut random) = (survey(), fastrand::Rng::with_seed(7));
    for (name, flags) in OUTPUTS {
        folder.convert("in.npz", name, flags);
        let whole = folder.bytes(name);
        for _ in 0..400 {
            let mut bytes = whole.clone();
            for _ in 0..random.usize(1..4) {
                bytes[random.usize(..whole.len())] =
                    [0, 0xff, b'9', b'\n', random.u8(..)][random.usize(..5)];
            }
            folder.write(name, bytes);
            match count(&folder, name) {
                // LAZ can hold a whole chunk of equal points in a few bytes.
                Ok(points) => assert!(points <= 50_000, "{name}"),
                Err(error) => assert!(error.to_string().contains(name), "{error}"),
            }
        }
    }
}

#[test]
fn a_file_of_another_kind_is_named_as_such() {
    let folder = Folder::new();
    for name in ["in.las", "in.ply", "in.e57", "in.npy", "in.xyz", "in.nii"] {
        folder.write(name, b"\x89PNG\r\n\x1a\n\0".repeat(50));
        folder.fails(&format!("info {name}"), &["this is not a"]);
    }
}

#[test]
fn a_ply_byte_order_must_come_before_the_properties() {
    let folder = Folder::new();
    let properties = "property short x\nproperty short y\nproperty short z";
    let format = "format binary_big_endian 1.0";
    folder.write(
        "in.ply",
        format!("ply\nelement vertex 1\n{properties}\n{format}\nend_header\n010203"),
    );
    folder.fails("info in.ply", &["line 6", format]);
}

#[test]
fn a_laz_layer_larger_than_its_chunk_is_refused_before_it_is_allocated() {
    let folder = Folder::new();
    folder.write("in.las", las_file(4, 8, 0.0));
    folder.convert("in.las", "whole.laz", "");
    let whole = folder.bytes("whole.laz");
    let points_start = u32::from_le_bytes(whole[96..100].try_into().unwrap()) as usize;
    let (table_offset, first_record, count, layers) = (8, 41, 4, 14);
    for layer in 0..layers {
        let mut bytes = whole.clone();
        bytes[points_start + table_offset + first_record + count + 4 * layer..][..4].fill(0xff);
        folder.write("in.laz", bytes);
        folder.fails("info in.laz", &["in.laz", "compressed bytes in a chunk"]);
    }
}

#[test]
fn erased_stretches_of_a_laz_file_do_not_overflow_the_stack() {
    let folder = Folder::new();
    for (minor, point_format, has_chunks) in [(2, 1, true), (2, 1, false), (4, 6, true)] {
        folder.write("in.las", las_file(minor, point_format, 0.0));
        folder.convert("in.las", "whole.laz", "");
        let mut whole = folder.bytes("whole.laz");
        let points_start = u32::from_le_bytes(whole[96..100].try_into().unwrap()) as usize;
        if !has_chunks {
            // One chunk without the offset of its table is the oldest kind of file.
            let user = whole.windows(14).position(|window| window == b"laszip encoded").unwrap();
            whole[user + 52] = 1;
            whole.drain(points_start..points_start + 8);
            folder.write("whole.laz", &whole);
        }
        assert_eq!(folder.points("whole.laz"), folder.points("in.las"));
        let (mut named, mut endless, mut tried) = (0, 0, 0);
        for start in (points_start + 8..whole.len() - 100).step_by(13) {
            let mut bytes = whole.clone();
            bytes[start..][..64].fill(0xff);
            folder.write("in.laz", bytes);
            let error = count(&folder, "in.laz").err().map_or(String::new(), |it| it.to_string());
            named += usize::from(error.contains("with ones"));
            endless += usize::from(error.contains("never end"));
            tried += 1;
        }
        assert!(named > 50 && endless > 0, "format {point_format}: {named} of {tried}, {endless}");
    }
}

#[test]
fn a_laz_file_crafted_to_switch_between_times_forever_is_an_error() {
    const TO_NEXT_SEQUENCE: u32 = 2;
    let mut model = laz::models::ArithmeticModelBuilder::new(5).build();
    let mut encoder = laz::encoders::ArithmeticEncoder::new(Vec::new());
    (0..1_000_000).for_each(|_| encoder.encode_symbol(&mut model, TO_NEXT_SEQUENCE).unwrap());
    encoder.done().unwrap();
    let switches = encoder.into_inner();

    let folder = Folder::new();
    folder.write("in.las", las_file(4, 6, 0.0));
    folder.convert("in.las", "in.laz", "");
    let mut bytes = folder.bytes("in.laz");
    let word = |at: usize| u32::from_le_bytes(bytes[at..][..4].try_into().unwrap()) as usize;
    let (table_offset, first_record, count, layers, times_layer) = (8, 33, 4, 12, 8);
    let sizes = word(96) + table_offset + first_record + count;
    let before_times: usize = (0..times_layer).map(|layer| word(sizes + 4 * layer)).sum();
    assert!(switches.len() <= word(sizes + 4 * times_layer));
    bytes[sizes + 4 * layers + before_times..][..switches.len()].copy_from_slice(&switches);
    folder.write("in.laz", bytes);
    folder.fails("info in.laz", &["in.laz", "GPS times never end"]);
}

#[test]
fn ones_that_an_encoder_writes_are_no_damage() {
    let folder = Folder::new();
    for (minor, point_format, standard_len) in [(2, 1, 28), (4, 6, 30)] {
        // Extra bytes that all fall by one from point to point are coded as ones.
        let mut file = las_file(minor, point_format, 0.0);
        file.truncate(file.len() - 500 * (standard_len + 3));
        file[105] = standard_len as u8 + 40;
        for row in 0..500_u32 {
            file.extend(row.to_le_bytes());
            file.extend(vec![0; standard_len - 4].into_iter().chain([!(row as u8); 40]));
        }
        folder.write("in.las", &file);
        folder.convert("in.las", "out.laz", "");
        assert!(contains(&folder.bytes("out.laz"), &[0xff; 8]), "point format {point_format}");
        assert_eq!(folder.cloud("out.laz").attributes(), folder.cloud("in.las").attributes());
    }
}
