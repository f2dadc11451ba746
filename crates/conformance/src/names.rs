//! The names of backends, as people type them.

use pointmill::BackendKind;

/// The backend called `name`, or a message that lists the names.
pub fn parse_backend(name: &str) -> Result<BackendKind, String> {
    let backends = [BackendKind::Cpu, BackendKind::Cuda, BackendKind::OpenCl];
    let found = backends.into_iter().find(|backend| backend.to_string() == name);
    found.ok_or_else(|| format!("{name:?} is not one of cpu, cuda, opencl"))
}
