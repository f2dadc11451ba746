//! The files that each release wrote still open whole.

use std::fs;

use crate::formats::OUTPUTS;
use crate::interface::{CALLS, archive_of, inputs, recorded};
use crate::support::Folder;

const VERSIONS: [&str; 2] = ["0.1", "0.2"];

/// Copies in what each version wrote as `name`, from the first that could. A stored file is added once,
/// to the last version, and never replaced.
fn fetch_stored(folder: &Folder, name: &str) -> Vec<String> {
    let stored = VERSIONS.map(|version| (version, recorded("stored").join(version).join(name)));
    let [.., (_, last)] = &stored;
    if std::env::var_os("UPDATE_EXPECT").is_some() && !last.exists() {
        fs::write(last, folder.bytes(name)).unwrap();
    }
    assert!(last.exists(), "{name} is not stored");
    let fetch = |(version, path)| {
        let copy = format!("{version}-{name}");
        folder.write(&copy, fs::read(path).unwrap());
        copy
    };
    stored.into_iter().skip_while(|(_, path)| !path.exists()).map(fetch).collect()
}

#[test]
fn points_keep_their_coordinates_and_attributes() {
    let folder = inputs();
    for (name, flags) in OUTPUTS.into_iter().chain([("out.bin", "--narrow")]) {
        // Four columns, as the name of a raw file implies.
        let input = if name == "out.bin" { "sweep.csv" } else { "in.npz" };
        folder.convert(input, name, flags);
        for copy in fetch_stored(&folder, name) {
            let stored = folder.cloud(&copy);
            assert_eq!(Vec::from_iter(stored.coordinates().iter()), folder.points(input), "{copy}");
            assert_eq!(stored.attributes(), folder.cloud(name).attributes(), "{copy}");
        }
    }
}

#[test]
fn a_survey_keeps_its_reference_system_and_fields() {
    let folder = inputs();
    for name in ["survey.las", "survey.laz", "survey.ply", "survey.npz"] {
        folder.convert("in.las", name, "");
        let today = folder.run(&format!("info {name}"));
        for copy in fetch_stored(&folder, name) {
            assert_eq!(folder.run(&format!("info {copy}")), today, "{copy}");
            assert_eq!(folder.points(&copy), folder.points("in.las"), "{copy}");
            assert_eq!(folder.cloud(&copy).attributes(), folder.cloud(name).attributes(), "{copy}");
        }
    }
}

#[test]
fn archives_keep_every_array() {
    let folder = inputs();
    for (call, name) in CALLS.into_iter().filter_map(|call| Some((call, archive_of(call)?))) {
        folder.run(call);
        for copy in fetch_stored(&folder, name) {
            let (stored, today) = (folder.arrays(&copy), folder.arrays(name));
            assert!(!stored.0.is_empty());
            for (key, array) in &stored.0 {
                assert_eq!(Some(array), today.0.get(key), "{copy}/{key}");
            }
        }
    }
    // A stored volume also goes on as a new one does.
    for name in ["fused.npz", "0.2-fused.npz"] {
        assert_eq!(folder.run(&format!("fuse frames --resume {name} -o {name}.ply"))["faces"], 18);
    }
    assert!(folder.bytes("fused.npz.ply") == folder.bytes("0.2-fused.npz.ply"));
}

/// 0.1 fused frames in an example program. This is its volume of a wall at 1.01 m.
#[test]
fn a_dense_tsdf_of_the_first_release_still_meshes() {
    let folder = Folder::new();
    folder.write("in.npz", fs::read(recorded("stored/0.1/tsdf.npz")).unwrap());
    assert_eq!(folder.run("mesh in.npz -o out.ply")["faces"], 72);
    assert!(folder.points("out.ply").iter().all(|vertex| (vertex[2] - 1.01).abs() < 1e-6));

    // Only the weights keep a false wall from appearing where the observed samples end.
    folder.run("mesh in.npz -o out.ply --min-weight -1");
    let vertices = folder.points("out.ply");
    let off_the_wall = vertices.iter().filter(|vertex| (vertex[2] - 1.01).abs() > 0.02).count();
    assert!(off_the_wall * 10 > vertices.len() * 4, "{off_the_wall} of {}", vertices.len());
}
