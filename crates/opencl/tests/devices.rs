//! Lesser and faulty devices, which the real one is made to imitate.

use pointmill::{Engine, ErrorKind};
use pointmill_conformance::{Operation, Selection, Verdict, cases, check};
use pointmill_opencl::{Restrictions, open_restricted};

fn engine(restrictions: Restrictions) -> pointmill::Result<Engine> {
    open_restricted(0, &restrictions).map(Engine::from_backend)
}

fn faulty(right: &'static str, wrong: &'static str) -> pointmill::Result<Engine> {
    engine(Restrictions { fault: Some((right, wrong)), ..Restrictions::default() })
}

fn small_cases() -> Selection {
    Selection { small_only: true, ..Selection::default() }
}

#[test]
#[ignore = "needs an OpenCL device"]
fn a_device_with_small_groups_and_neither_f64_nor_wide_atomics_gives_the_same_bytes() {
    let least = Restrictions {
        no_f64: true,
        no_atomic64: true,
        largest_group: Some(64),
        ..Restrictions::default()
    };
    let engine = engine(least).unwrap();
    assert!(!engine.device().has_f64);
    let mut refused = 0;
    for operation in Operation::ALL {
        let report = check(&engine, operation, &small_cases());
        assert!(report.failures.is_empty(), "{:#?}", report.failures);
        assert!(report.passed > 0);
        refused += report.refused;
    }
    assert!(refused > 0, "no case asked for f64");

    let checker = pointmill_conformance::Checker::new(&engine, Operation::Gradients);
    let verdicts = cases(Operation::Gradients, &small_cases()).map(|case| checker.check(&case));
    assert!(verdicts.filter(|verdict| matches!(verdict, Verdict::Refused)).count() > 0);
    assert!(checker.paths_not_taken().is_empty(), "what it refuses counts against it");
}

#[test]
#[ignore = "needs an OpenCL device"]
fn a_fault_in_a_kernel_is_named_by_case_array_and_element() {
    let faults = [
        (Operation::Voxelize, "= place + present;", "= place + 2;", "counts["),
        (Operation::Sample, "= points[best.y];", "= points[first];", "indices["),
        (Operation::Invert, "wide[i] = rows[i];", "wide[i] = rows[i] ^ 1;", "indices["),
        (Operation::Rasterize, "[slot] = found.z;", "[slot] = found.z ^ 1;", "distance2["),
        (Operation::Neighbors, "= found.index;", "= found.index ^ 1;", "nearest["),
        (Operation::Gradients, "voxel * slots + slot;", "voxel * slots;", "points["),
        (Operation::Fusion, "+ fresh) / (weight + 1)", "- fresh) / (weight + 1)", "values["),
        (Operation::MarchingCubes, "(face >> shift & 15)", "(face & 15)", "faces["),
    ];
    for (operation, right, wrong, element) in faults {
        let checker =
            pointmill_conformance::Checker::new(&faulty(right, wrong).unwrap(), operation);
        let caught = cases(operation, &small_cases()).find_map(|case| match checker.check(&case) {
            Verdict::Failed(failures) => Some((case, failures[0].to_string())),
            _ => None,
        });
        let (case, message) = caught.unwrap_or_else(|| panic!("`{wrong}` passed"));
        assert!(message.contains(case.name()) && message.contains(element), "{message}");
    }
}

#[test]
#[ignore = "needs an OpenCL device"]
fn a_device_that_rounds_otherwise_is_refused() {
    let faults = [
        ("= a / b;", "= a * (1 / b);", "division"),
        ("a * b + c", "fma(a, b, c)", "unfused"),
        ("fma(a, b, -c)", "a * b - c", "a fused product"),
    ];
    for (right, wrong, cause) in faults {
        let error = faulty(right, wrong).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unavailable);
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
#[ignore = "needs an OpenCL device"]
fn f64_whose_sums_keep_a_negative_zero_is_not_used() {
    assert!(engine(Restrictions::default()).unwrap().device().has_f64);
    assert!(!faulty("(type)0 + zero", "zero").unwrap().device().has_f64);
}

#[test]
#[ignore = "needs an OpenCL device"]
fn a_device_that_ends_loops_early_is_refused() {
    let error = faulty("done < rounds;", "done < min(rounds, 65535u);").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unavailable);
    assert!(error.to_string().contains("ends loops after 65535 rounds"), "{error}");
}

#[test]
#[ignore = "needs an OpenCL device"]
fn a_device_whose_f64_alone_is_wrong_is_taken_to_have_none() {
    let engine = faulty("= a / b;", "= (float)a / (float)b;").unwrap();
    assert!(!engine.device().has_f64);
}

#[test]
#[ignore = "needs an OpenCL device"]
fn arrays_of_any_length_pass_whole_through_pinned_buffers() {
    let engine = engine(Restrictions { separate_memory: true, ..Restrictions::default() }).unwrap();
    let bytes: Vec<u8> =
        (0..41_u32 << 20).map(|i| (i.wrapping_mul(0x9e37_79b9) >> 24) as u8).collect();
    std::thread::scope(|scope| {
        for (start, length) in [(0, 512 << 10), (1, (512 << 10) + 1), (7, 3_000_001), (3, 40 << 20)]
        {
            let (engine, sent) = (&engine, &bytes[start..][..length]);
            scope.spawn(move || {
                let on_device = engine.upload(sent).unwrap();
                let mut received = vec![0; start + length];
                on_device.copy_to(&mut received[start..]).unwrap();
                assert!(received[start..] == *sent, "{length} bytes changed");
            });
        }
    });
}
