//! Opening engines, whatever this machine and this build have.

use pointmill::{BackendKind, Engine, ErrorKind, devices};

const BACKENDS: [(BackendKind, bool); 3] = [
    (BackendKind::Cpu, cfg!(feature = "cpu")),
    (BackendKind::Cuda, cfg!(feature = "cuda")),
    (BackendKind::OpenCl, cfg!(feature = "opencl")),
];

#[test]
fn a_named_backend_opens_or_says_why_not_and_never_falls_back() {
    for (backend, compiled_in) in BACKENDS {
        match (devices(backend), Engine::with_backend(backend)) {
            (Ok(listed), Ok(engine)) => {
                assert_eq!(engine.device().backend, backend);
                assert_eq!(listed[engine.device().index].name, engine.device().name);
            }
            (Err(listing), Err(opening)) => {
                assert_eq!(listing, opening);
                assert_eq!(opening.kind(), ErrorKind::Unavailable);
                let message = opening.to_string().to_lowercase();
                assert!(message.contains(&backend.to_string()), "{message}");
                assert_eq!(message.contains("lacks the feature"), !compiled_in, "{message}");
            }
            outcomes => panic!("listing and opening {backend} disagree: {outcomes:?}"),
        }
    }
}

#[test]
#[cfg(feature = "cpu")]
fn the_default_engine_is_a_gpu_or_else_the_cpu_backend() {
    let mut found = BACKENDS.iter().flat_map(|&(backend, _)| devices(backend).unwrap_or_default());
    let engine = Engine::new().unwrap();
    assert_eq!(engine.device().is_gpu, found.any(|device| device.is_gpu));
    assert!(engine.device().is_gpu || engine.device().backend == BackendKind::Cpu);
}
