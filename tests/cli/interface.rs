//! What scripts depend on is as `interface/` records it.

use std::path::{Path, PathBuf};

use expect_test::expect_file;
use pointmill_io::Array;
use serde_json::Value;

use crate::formats::survey;
use crate::las::las_file;
use crate::support::Folder;

/// Between them they give every key of a summary and every array of an `.npz` file.
pub const CALLS: [&str; 25] = [
    "info in.npz",
    "info in.las",
    "info ball.npz",
    "info in.npz in.las",
    "convert in.las -o out.ply",
    "sample in.npz -o sample.npz --cell-size 2",
    "sample in.npz -o means.npz --cell-size 2 --reduce mean",
    "sample in.npz -o out.ply --count 2",
    "denoise in.npz -o out.ply --neighbors 3 --sigma 1",
    "voxelize in.npz -o lists.npz --cell-size 2 --reduce mean",
    "voxelize in.npz -o padded.npz --cell-size 2 --padded --max-points 2",
    "neighbors ndc.xyz -o nearest.npz -k 2 --radius 1.5",
    "neighbors ndc.xyz -o within.npz --radius 1.5 --distances",
    "invert knn.npz -o inverted.npz --permutation",
    "render ndc.xyz -o fragments.npz --ndc --radius 2 --image 8x6 -k 2",
    "render ndc.xyz -o bins.npz --ndc --radius 2 --image 8x6 --bin-size 4",
    "render in.npz -o picture.png --image 8x6",
    "mesh ball.npz -o mesh.npz --normals",
    "fuse frames -o wall.ply --spacing 0.1",
    "fuse frames -o fused.npz --spacing 0.1 --origin 0.05 --truncation 0.2 --max-weight 8",
    "info fused.npz",
    "mesh fused.npz -o colored.npz",
    "demo -o demo --image 80x50",
    "devices --backend cpu",
    "check --backend cpu --operation invert --filter reported",
];

pub fn recorded(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../interface").join(name)
}

pub fn inputs() -> Folder {
    let folder = survey();
    folder.write("in.las", las_file(4, 6, 0.0));
    folder.write("ndc.xyz", "0 0 1\n0.5 0.25 2\n-1 0.5 3\n");
    folder.write("sweep.csv", "x,y,z,reflectance\n1,2,3,0.5\n4,5,6,0.25\n");
    let indices = Array::new([3, 2], vec![1, 2, 0, 2, 1, 1]).unwrap();
    let distances = Array::new([3, 2], vec![0.5_f32, 1.0, 0.5, 2.0, 2.0, 3.0]).unwrap();
    folder.write_arrays("knn.npz", &[("indices", indices), ("attributes", distances)]);
    let ball = Vec::from_iter((0..27).map(|sample| if sample == 13 { -1.0_f32 } else { 1.0 }));
    let affine = vec![2.0, 0.0, 0.0, 1.0, 0.0, 2.0, 0.0, 1.0, 0.0, 0.0, 2.0, 1.0];
    let (ball, affine) = (Array::new([3; 3], ball).unwrap(), Array::new([3, 4], affine).unwrap());
    folder.write_arrays("ball.npz", &[("values", ball), ("affine", affine)]);
    // Off to one side, so that it lies in few blocks.
    folder.add_wall("frames/0", 400, "1 0 0 0.4\n0 1 0 0.4\n0 0 1 0\n");
    folder
}

pub fn archive_of(call: &str) -> Option<&str> {
    call.split(' ').skip_while(|&word| word != "-o").nth(1).filter(|name| name.ends_with(".npz"))
}

/// A line for each value within `value`, with its path and its type. A list stands as its first item,
/// and so do counts by number.
fn layout(path: &str, value: &Value) -> String {
    let kind = match value {
        Value::Object(counts) if counts.keys().any(|key| key.parse::<u8>().is_ok()) => {
            return layout(&format!("{path}.N"), counts.values().next().unwrap());
        }
        Value::Object(entries) => {
            return entries
                .iter()
                .map(|(key, value)| layout(&format!("{path}.{key}"), value))
                .collect();
        }
        Value::Array(items) if items.is_empty() => "list",
        Value::Array(items) => return layout(&format!("{path}[]"), &items[0]),
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
    };
    format!("  {path}: {kind}\n")
}

#[test]
fn the_commands_and_flags_are_as_recorded() {
    let folder = Folder::new();
    let help = |command: &str| {
        let text = String::from_utf8(folder.output(&format!("{command} --help")).stdout).unwrap();
        text.lines().map(|line| format!("{}\n", line.trim_end())).collect::<String>()
    };
    let overview = help("");
    let listed = overview.lines().skip_while(|&line| line != "Commands:").skip(1);
    let commands = listed.map_while(|line| line.split_whitespace().next());
    let pages = commands.filter(|&command| command != "help");
    let pages: String =
        pages.map(|command| format!("\n# {command}\n\n{}", help(command))).collect();
    expect_file![recorded("help.txt")].assert_eq(&(overview + &pages));
}

#[test]
fn the_summaries_and_archives_are_laid_out_as_recorded() {
    let (folder, mut layouts) = (inputs(), String::new());
    for call in CALLS {
        layouts += &format!("pointmill {call} --json\n{}", layout("", &folder.run(call)));
        let Some(archive) = archive_of(call) else { continue };
        for (name, array) in folder.arrays(archive).0 {
            let (kind, shape) = (array.values().type_name(), array.shape());
            layouts += &format!("  {archive}/{name}: {kind} {shape:?}\n");
        }
    }
    expect_file![recorded("layouts.txt")].assert_eq(&layouts);
}
