//! `voxelize`

use serde_json::json;

use crate::support::Folder;

fn two_clouds() -> Folder {
    let folder = Folder::new();
    folder.write(
        "a.csv",
        "x,y,z,i\n3.5,0.5,0.5,1\n0.5,1.5,0.5,2\n3.25,0.5,0.5,3\n3.75,0.5,0.5,8\n9,9,9,5\n",
    );
    folder.write("b.csv", "x,y,z,i\n-0.5,0.5,2.5,6\n");
    folder.write("none.csv", "x,y,z,i\n");
    folder
}

#[test]
fn files_are_the_clouds_of_a_batch() {
    let folder = two_clouds();
    folder.run(
        "voxelize a.csv none.csv b.csv -o out.npz --cell-size 1 --range -1,0,0,4,4,4 --reduce mean",
    );
    let arrays = folder.arrays("out.npz");
    assert_eq!(arrays.integers("coords"), [4, 0, 0, 1, 1, 0, 0, 0, 2]);
    assert_eq!(arrays.integers("point_indices"), [0, 2, 3, 1, 5]);
    assert_eq!(arrays.integers("row_splits"), [0, 3, 4, 5]);
    assert_eq!(arrays.integers("batch_splits"), [0, 2, 2, 3]);
    assert_eq!(arrays.integers("point_to_voxel"), [0, 1, 0, 0, -1, 2]);
    assert_eq!(arrays.integers("dropped"), [0, 1, 0, 0]);
    assert_eq!(arrays.numbers("features")[..4], [3.5, 0.5, 0.5, 4.0]);
}

#[test]
fn padded_voxels_hold_whole_rows() {
    let folder = two_clouds();
    let summary = folder.run("voxelize a.csv -o out.npz --cell-size 1 --max-points 2 --max-voxels 2 --order first-seen --padded --zyx");
    let arrays = folder.arrays("out.npz");
    assert_eq!(arrays.0["voxels"].shape(), [2, 2, 4]);
    let rows = [[3.5, 0.5, 0.5, 1.0], [3.25, 0.5, 0.5, 3.0], [0.5, 1.5, 0.5, 2.0], [0.0; 4]];
    assert_eq!(arrays.numbers("voxels"), rows.concat());
    assert_eq!(arrays.integers("coords"), [0, 0, 3, 0, 1, 0]);
    assert_eq!(arrays.integers("counts"), [2, 1]);
    assert_eq!(
        summary["dropped"],
        json!({"non_finite": 0, "out_of_range": 0, "over_voxel_cap": 1, "over_point_cap": 1, "outside_clip": 0, "unmatched": 0})
    );
}

#[test]
fn features_can_be_chosen_or_be_axes() {
    let folder = two_clouds();
    let summary = folder.run("voxelize a.csv -o out.npz --cell-size 1 --reduce max --features");
    assert_eq!(summary["columns"], json!(["x", "y", "z"]));
    folder.run("voxelize b.csv -o out.npz --cell-size 1,1,1,2 --dimensions 4");
    assert_eq!(folder.arrays("out.npz").integers("coords"), [-1, 0, 2, 3]);
    folder.fails(
        "voxelize a.csv -o out.npz --cell-size 1 --reduce max --features ring",
        &["\"ring\""],
    );
}
