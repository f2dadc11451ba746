//! The names of operations and backends, as people type them.

use pointmill::BackendKind;

use crate::Operation;

/// The five operations.
pub const OPERATIONS: [Operation; 5] = [
    Operation::Voxelize,
    Operation::Sample,
    Operation::Invert,
    Operation::Rasterize,
    Operation::MarchingCubes,
];

/// The name of `operation`, which also begins the names of its cases.
pub fn operation_name(operation: Operation) -> &'static str {
    match operation {
        Operation::Voxelize => "voxelize",
        Operation::Sample => "sample",
        Operation::Invert => "invert",
        Operation::Rasterize => "rasterize",
        Operation::MarchingCubes => "marching-cubes",
    }
}

/// The operation called `name`, or a message that lists the names.
pub fn parse_operation(name: &str) -> Result<Operation, String> {
    let found = OPERATIONS.into_iter().find(|&operation| operation_name(operation) == name);
    found.ok_or_else(|| {
        format!("{name:?} is not one of {}", OPERATIONS.map(operation_name).join(", "))
    })
}

/// The backend called `name`, or a message that lists the names.
pub fn parse_backend(name: &str) -> Result<BackendKind, String> {
    let backends = [BackendKind::Cpu, BackendKind::Cuda, BackendKind::OpenCl];
    let found = backends.into_iter().find(|backend| backend.to_string() == name);
    found.ok_or_else(|| format!("{name:?} is not one of cpu, cuda, opencl"))
}
