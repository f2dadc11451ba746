//! `invert`

use ndarray::{arr1, arr2};
use pointmill_io::Values;

use crate::support::{Folder, npy};

fn ragged(indices: [i32; 4], last_split: i64) -> Folder {
    let folder = Folder::new();
    let attributes = arr1(&[0.1_f32, 0.2, 0.3, 0.4]);
    let splits = arr1(&[0, 2, 3, last_split]);
    folder.write_arrays(
        "in.npz",
        &[
            ("indices", arr1(&indices).into()),
            ("row_splits", splits.into()),
            ("attributes", attributes.into()),
        ],
    );
    folder
}

#[test]
fn ragged_lists_keep_their_types_and_order() {
    let folder = ragged([0, 1, 0, 0], 4);
    folder.run("invert in.npz -o out.npz --targets 2 --permutation");
    let arrays = folder.arrays("out.npz");
    assert_eq!(arrays.0["indices"].values(), &Values::I32(vec![0, 1, 2, 0]));
    assert_eq!(arrays.0["row_splits"].values(), &Values::I64(vec![0, 3, 4]));
    assert_eq!(arrays.0["attributes"], arr1(&[0.1_f32, 0.3, 0.4, 0.2]).into());
    assert_eq!(arrays.integers("permutation"), [0, 2, 3, 1]);
    assert_eq!(folder.run("invert in.npz -o out.npz")["targets"], 3);
}

#[test]
fn a_dense_graph_with_padding() {
    let folder = Folder::new();
    let (indices, distances) = (arr2(&[[1_i64, -1], [0, 1]]), arr2(&[[5_u16, 0], [6, 7]]));
    folder.write_arrays("in.npz", &[("indices", indices.into()), ("distances", distances.into())]);
    let summary = folder.run("invert in.npz -o out.npz --padding -1 --attributes distances");
    assert_eq!(summary["dropped"]["padding"], 1);
    let arrays = folder.arrays("out.npz");
    assert_eq!(arrays.0["indices"].values(), &Values::I64(vec![1, 0, 1]));
    assert_eq!(arrays.0["attributes"].values(), &Values::U16(vec![6, 5, 7]));
    folder.fails("invert in.npz -o bad.npz", &["indices[0, 1] is -1"]);

    folder.write("unsigned.npy", npy("'|u1'", true, "2, 2", &[1, 0, 1, 1]));
    folder.run("invert unsigned.npy -o out.npz");
    assert_eq!(folder.arrays("out.npz").integers("indices"), [1, 0, 0, 1]);
}

#[test]
fn bad_lists_are_named() {
    ragged([0, 3, 0, 0], 4).fails("invert in.npz -o out.npz", &["indices[1] is 3"]);
    ragged([0; 4], (1 << 32) + 4)
        .fails("invert in.npz -o out.npz", &["row_splits[3] is 4294967300"]);
    let folder = Folder::new();
    folder.write_arrays("in.npz", &[("a", arr1(&[0_i32]).into()), ("b", arr1(&[0_i32]).into())]);
    folder.fails("invert in.npz -o out.npz", &["\"indices\"", "a, b"]);
    folder.write_arrays("in.npz", &[("indices", arr2(&[[0.5_f32]]).into())]);
    folder.fails("invert in.npz -o out.npz", &["f32", "integers"]);
}
