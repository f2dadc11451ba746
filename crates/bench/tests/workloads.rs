//! The workloads are what they claim to be, and the program reports what it ran.

use std::process::{Command, Output};

use pointmill::backend::Operation;
use pointmill_bench::{Arrays, Task, open_engine, workloads};
use serde_json::Value;

fn task(name: &str, items: usize) -> Task {
    let task = workloads(&[name.into()]).unwrap().remove(0).task;
    task.scaled(items as f64 / task.items() as f64)
}

fn values<T: bytemuck::Pod>(arrays: &Arrays, name: &str) -> Vec<T> {
    bytemuck::pod_collect_to_vec(&arrays.get(name).unwrap().to_bytes().unwrap())
}

/// Runs the program with no real data, and reads the figures that it wrote.
fn bench(arguments: &str) -> (Output, Value) {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_pointmill-bench"));
    command.args(arguments.split(' ')).arg("-o").arg(file.path()).env_remove("POINTMILL_DATA");
    let output = command.output().unwrap();
    (output, serde_json::from_reader(file).unwrap_or_default())
}

#[test]
fn every_workload_and_variant_gives_a_result() {
    let engine = open_engine("cpu").unwrap();
    for workload in workloads(&[]).unwrap() {
        let variants = [workload.nearby().unwrap(), workload.skewed().unwrap()].concat();
        for variant in variants.iter().chain([&workload]) {
            let task = variant.task.scaled(30_000.0 / variant.task.items() as f64);
            let inputs = task.inputs().unwrap();
            let result = task.call(&engine, &inputs).unwrap()().unwrap();
            assert!(result.iter().all(|(_, array)| !array.is_empty()), "{}", variant.name);
        }
    }
}

#[test]
fn tasks_that_share_an_input_make_the_same_bytes() {
    let mut shared = 0;
    for workload in workloads(&[]).unwrap() {
        let small = |task: &Task| task.scaled(3000.0 / task.items() as f64).inputs().unwrap();
        for variant in [workload.nearby().unwrap(), workload.skewed().unwrap()].concat() {
            if variant.task.shares_input_with(&workload.task) {
                small(&variant.task).check_against(&small(&workload.task)).unwrap();
                shared += 1;
            }
        }
    }
    assert!(shared > 20, "{shared}");
}

#[test]
fn every_operation_has_a_workload() {
    let all = workloads(&[]).unwrap();
    for operation in Operation::ALL {
        assert!(all.iter().any(|workload| workload.task.operation() == operation), "{operation}");
    }
}

#[test]
fn a_transposed_volume_is_the_same_array_meshed_along_other_axes() {
    let workload = workloads(&["mesh-ct-transposed".into()]).unwrap().remove(0);
    assert_eq!(workload.task.items(), 700 * 500 * 500);
    let plain = workload.nearby().unwrap().into_iter().find(|one| one.name.ends_with("/plain"));
    let [transposed, plain] = [workload, plain.unwrap()].map(|one| one.task.scaled(1e-3));
    let (engine, inputs) = (open_engine("cpu").unwrap(), plain.inputs().unwrap());
    let [transposed, plain] = [transposed, plain].map(|task| {
        let vertices = values::<f32>(&task.call(&engine, &inputs).unwrap()().unwrap(), "vertices");
        [0, 1, 2].map(|axis| vertices[axis..].iter().step_by(3).copied().fold(0.0, f32::max))
    });
    assert!(plain[2] > 50.0, "{plain:?}");
    assert_eq!(transposed, [plain[2], plain[1], plain[0]]);
}

#[test]
fn the_sphere_has_the_faces_that_other_libraries_find() {
    let (engine, task) = (open_engine("cpu").unwrap(), task("mesh-sphere-512", 1 << 27));
    let mesh = task.call(&engine, &task.inputs().unwrap()).unwrap()().unwrap();
    assert_eq!(mesh.get("faces").unwrap().shape(), [1_581_452, 3]);
}

#[test]
fn local_targets_fill_their_window_and_hubs_crowd_the_first() {
    let targets = |name| values::<i32>(&task(name, 320_000).inputs().unwrap(), "indices");
    let reach = |(entry, target): (usize, i32)| target.abs_diff(entry as i32 / 32);
    assert_eq!(targets("invert-local").into_iter().enumerate().map(reach).max(), Some(2048));
    let share = targets("invert-hubs").iter().filter(|&&target| target == 0).count() as f64 / 32e4;
    assert!((share - 1e-4f64.powf(1.0 / 6.0)).abs() < 0.005, "{share}");
}

#[test]
fn points_reach_the_edges_of_a_wide_image() {
    let points = values::<f32>(&task("rasterize-10m", 100_000).inputs().unwrap(), "points");
    for (axis, low, high) in [(0, -16.0 / 9.0, 16.0 / 9.0), (1, -1.0, 1.0), (2, 1.0, 2.0)] {
        let column = || points[axis..].iter().step_by(3).copied();
        let ends = [column().fold(f32::MAX, f32::min) - low, high - column().fold(0.0, f32::max)];
        assert!(ends.iter().all(|gap| (0.0..1e-3).contains(gap)), "axis {axis}: {ends:?}");
    }
}

#[test]
fn a_missing_sweep_is_generated_under_another_name() {
    let (output, figures) = bench("run --only voxelize-sweep --runs 1 --commit abc");
    assert!(output.status.success());
    assert_eq!(figures["commit"], "abc");
    let workloads = figures["workloads"].as_object().unwrap();
    assert_eq!(workloads.keys().collect::<Vec<_>>(), ["voxelize-sweep-generated"]);
    assert!(workloads["voxelize-sweep-generated"]["cpu_ms"].is_f64());
}

#[test]
fn a_run_is_compared_with_an_earlier_one() {
    let earlier = tempfile::NamedTempFile::new().unwrap();
    let figures = r#"{"workloads": {"bin-1m/points=99": {"cpu_ms": 1e9}}}"#;
    std::fs::write(&earlier, figures).unwrap();
    let flags = "run --only bin-1m,rasterize-100k --set points=99 --runs 1 --against";
    let (output, _) = bench(&format!("{flags} {}", earlier.path().display()));
    let text = String::from_utf8(output.stdout).unwrap();
    let compared: Vec<_> = text.lines().filter(|line| line.contains("before")).collect();
    let is_right = |line: &str| line.starts_with("bin-1m") && line.ends_with("[0.00x before]");
    assert!(matches!(compared[..], [line] if is_right(line)), "{text}");
}

#[test]
fn a_failure_is_recorded_and_the_run_goes_on() {
    let (output, figures) =
        bench("run --backend abacus,cpu --only bin-1m,rasterize-100k --set points=99 --set k=0");
    assert_eq!(output.status.code(), Some(1));
    let workloads = &figures["workloads"];
    assert!(workloads["open"]["abacus_error"].is_string());
    assert!(workloads["bin-1m/points=99,k=0"]["cpu_ms"].is_f64());
    let error = workloads["rasterize-100k/points=99,k=0"]["input_error"].as_str().unwrap();
    assert!(error.starts_with("k is 0"), "{error}");
}
