//! `sample` keeps what one call of the library keeps, however the points arrive.

use pointmill::{Grid, Order, Reduction, Rule, SampleOptions, VoxelizeOptions};
use pointmill_io::{Attribute, Cloud, Coordinates};
use serde_json::json;

use crate::support::{Folder, cloud_of, cpu, numbers_of, scattered};

/// Three files of one cloud whose points know their numbers.
fn three_files(points: &[[f64; 3]], coordinates: fn(&[[f64; 3]]) -> Coordinates) -> Folder {
    let numbers: Vec<i32> = (0..points.len() as i32).collect();
    let cloud = cloud_of(coordinates(points), [Attribute::new("number", numbers)]);
    let folder = Folder::new();
    for (name, rows) in [("a.ply", 0..7000), ("b.pcd", 7000..7001), ("c.npz", 7001..points.len())] {
        folder.write_cloud(name, &cloud.select(&Vec::from_iter(rows)));
    }
    folder
}

fn doubles(points: &[[f64; 3]]) -> Coordinates {
    Coordinates::F64(points.to_vec())
}

fn narrowed(points: &[[f64; 3]]) -> Vec<[f32; 3]> {
    points.iter().map(|point| point.map(|value| value as f32)).collect()
}

fn ascending(mut indices: Vec<i32>) -> Vec<f64> {
    indices.sort_unstable();
    indices.into_iter().map(f64::from).collect()
}

#[test]
fn every_rule_keeps_the_points_of_one_call_in_input_order() {
    let points = scattered(20_000, 1);
    let folder = three_files(&points, doubles);
    let grid = || Grid::new([0.7, 0.9, 1.1]).origin([-0.3, 0.0, 2.0]);
    let rules = [
        ("center", Rule::Center),
        ("corner", Rule::Corner),
        ("first", Rule::First),
        ("lowest", Rule::Lowest(2)),
        ("highest --by Y", Rule::Highest(1)),
        ("random --seed 9", Rule::Random(9)),
    ];
    for (flags, rule) in rules {
        let kept = cpu().sample(&points[..], &SampleOptions::new(grid()).rule(rule)).unwrap();
        for batch in ["", "--batch 500"] {
            folder.run(&format!("sample a.ply b.pcd c.npz -o out.ply --cell-size 0.7,0.9,1.1 --origin -0.3,0,2 --rule {flags} {batch}"));
            assert_eq!(
                numbers_of(&folder.cloud("out.ply"), "number"),
                ascending(kept.indices.to_vec().unwrap()),
                "{flags} {batch}"
            );
        }
    }
}

#[test]
fn f32_points_on_cell_faces_are_split_as_the_engine_groups_them() {
    let points: Vec<_> = scattered(20_000, 2)
        .iter()
        .map(|point| point.map(|value| (value * 2.0).round() * 0.1))
        .collect();
    let folder = three_files(&points, |points| Coordinates::F32(narrowed(points)));
    let kept = cpu().sample(&narrowed(&points)[..], &SampleOptions::new(Grid::new(0.1))).unwrap();
    folder.run("sample a.ply b.pcd c.npz -o out.ply --cell-size 0.1 --batch 300");
    let output = folder.cloud("out.ply");
    assert_eq!(numbers_of(&output, "number"), ascending(kept.indices.to_vec().unwrap()));
    assert!(matches!(output.coordinates(), Coordinates::F32(_)));
}

#[test]
fn a_text_file_of_many_blocks_streams() {
    let (folder, points) = (Folder::new(), scattered(300_000, 3));
    folder.write_cloud("in.xyz", &Cloud::new(doubles(&points)));
    let kept = cpu().sample(&points[..], &SampleOptions::new(Grid::new(0.25))).unwrap();
    folder.run("sample in.xyz -o out.npy --cell-size 0.25 --batch 40000");
    let expected: Vec<_> =
        ascending(kept.indices.to_vec().unwrap()).iter().map(|&row| points[row as usize]).collect();
    assert!(folder.points("out.npy") == expected);
}

#[test]
fn streamed_means_have_the_bits_of_reduce() {
    let points: Vec<_> = scattered(20_000, 4)
        .iter()
        .map(|point| point.map(|value| value / 3.0 + 600_000.0))
        .collect();
    let folder = three_files(&points, doubles);
    let voxels = cpu()
        .voxelize(&points[..], &VoxelizeOptions::new(Grid::new(1.5)).order(Order::FirstSeen))
        .unwrap();
    let means = cpu().reduce(&points[..], &voxels, Reduction::Mean).unwrap().to_vec().unwrap();
    assert!(means.len() / 3 < points.len() / 300, "cells must be longer than a run of the sum");
    for batch in ["", "--batch 999"] {
        folder.run(&format!(
            "sample a.ply b.pcd c.npz -o out.npz --cell-size 1.5 --reduce mean {batch}"
        ));
        assert_eq!(folder.points("out.npz").as_flattened(), means);
    }
}

#[test]
fn means_average_measurements_but_not_codes() {
    let folder = Folder::new();
    folder.write(
        "in.csv",
        "x,y,z,intensity,classification,name\n0.25,0,0,10,2,a\n5,0,0,7,1,b\n0.75,0,0,21,6,c\n",
    );
    let summary = folder.run("sample in.csv -o out.csv --cell-size 1 --reduce mean");
    assert_eq!(
        folder.text("out.csv"),
        "x,y,z,intensity,classification,name\n0.5,0,0,15.5,2,a\n5,0,0,7,1,b\n"
    );
    assert_eq!(summary["averaged"], json!(["intensity"]));
}

#[test]
fn the_summary_accounts_for_every_point() {
    let folder = Folder::new();
    folder.write("in.xyz", "-1.5 0 0\n-1.25 0 0\nnan 0 0\n9 0 0\n0.5 0 0\n");
    let summary =
        folder.run("sample in.xyz -o out.xyz --cell-size 1 --range -2,-1,-1,2,1,1 --batch 2");
    assert_eq!((&summary["points"], &summary["kept"]), (&json!(5), &json!(2)));
    assert_eq!(
        summary["dropped"],
        json!({"thinned": 1, "non_finite": 1, "out_of_range": 1, "outside_clip": 0, "unmatched": 0})
    );
    assert_eq!(folder.text("out.xyz"), "-1.5 0 0\n0.5 0 0\n");
}

#[test]
fn columns_keep_the_ground_or_the_brightest_point() {
    let folder = Folder::new();
    folder.write("in.csv", "x,y,z,Intensity\n0.1,0.1,30,5\n0.2,0.2,2,1\n0.3,0.3,11,9\n");
    folder.run("sample in.csv -o ground.csv --cell-size 1 --dimensions 2 --rule lowest");
    assert_eq!(folder.points("ground.csv"), [[0.2, 0.2, 2.0]]);
    folder.run(
        "sample in.csv -o bright.csv --cell-size 1 --dimensions 2 --rule highest --by intensity",
    );
    assert_eq!(folder.points("bright.csv"), [[0.3, 0.3, 11.0]]);
    folder.fails(
        "sample in.csv -o out.csv --cell-size 1 --rule highest --by time",
        &["\"time\"", "Intensity"],
    );
}

#[test]
fn files_of_different_types_are_joined_without_narrowing() {
    let folder = Folder::new();
    let labels = [Attribute::new("label", vec![3_u8]), Attribute::new("only_here", vec![1_u8])];
    folder.write_cloud("a.ply", &cloud_of(Coordinates::F32(vec![[0.5; 3]]), labels));
    folder.write("b.csv", "x,y,z,Label\n600000.01,0,0,300\n");
    let summary = folder.run("sample a.ply b.csv -o out.csv --cell-size 1");
    assert_eq!(
        folder.text("out.csv"),
        "x,y,z,label,only_here\n0.5,0.5,0.5,3,1\n600000.01,0,0,300,NaN\n"
    );
    assert_eq!(
        summary["warnings"],
        json!(["not every input has these, so some points have no value: only_here"])
    );
}

#[test]
fn more_files_than_may_be_open_at_once() {
    let folder = Folder::new();
    (0..200)
        .for_each(|file| folder.write(&format!("{file:03}.xyz"), format!("{} 0 0\n", file / 2)));
    let script = "ulimit -n 32 && exec \"$0\" sample *.xyz -o out.ply --cell-size 1";
    assert!(
        folder
            .command("sh")
            .args(["-c", script, crate::support::PROGRAM])
            .output()
            .unwrap()
            .status
            .success()
    );
    assert_eq!(
        folder.points("out.ply"),
        Vec::from_iter((0..100).map(|x| [f64::from(x), 0.0, 0.0]))
    );
}

#[test]
fn memory_follows_what_is_kept() {
    let folder = Folder::new();
    folder.write("zeros.bin", "");
    // 320 MB of points that take no room on the disk, and more than twice the cap.
    std::fs::File::options()
        .write(true)
        .open(folder.path("zeros.bin"))
        .unwrap()
        .set_len(16 * 20_000_000)
        .unwrap();
    let script = "ulimit -d 150000 && exec \"$0\" sample zeros.bin -o out.xyz --cell-size 1 --batch 300000 --backend cpu";
    let output = folder
        .command("sh")
        .args(["-c", script, crate::support::PROGRAM])
        .env("RAYON_NUM_THREADS", "2")
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(folder.points("out.xyz"), [[0.0; 3]]);
}

#[test]
fn a_grid_too_fine_for_map_coordinates_says_what_to_do() {
    let folder = Folder::new();
    folder.write("in.xyz", "600000.5 5400000.5 10\n");
    folder
        .fails("sample in.xyz -o out.xyz --cell-size 0.001", &["axis 1", "would work", "--origin"]);
    assert_eq!(
        folder.run("sample in.xyz -o out.xyz --cell-size 0.001 --origin 600000,5400000,0")["kept"],
        1
    );
}
