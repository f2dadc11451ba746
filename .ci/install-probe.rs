//! A user's first program. Its argument lists the features that pointmill was built with.

use pointmill::{BackendKind, Engine, ErrorKind, Grid, SampleOptions, ndarray::array};

fn main() -> pointmill::Result<()> {
    let features = std::env::args().nth(1).expect("a list of features");
    let points = array![[5.01f32, 0.05, 0.05], [5.05, 0.05, 0.05], [7.0, 0.0, 0.0]];
    for backend in [BackendKind::Cpu, BackendKind::Cuda, BackendKind::OpenCl] {
        let is_built_in = features.contains(&backend.to_string());
        match Engine::with_backend(backend) {
            Ok(engine) => {
                let kept = engine.sample(&points, &SampleOptions::new(Grid::new(0.1)))?;
                assert!(is_built_in && kept.indices.to_vec()? == [1, 2]);
                print!("{backend} ran. ");
            }
            Err(error) => {
                assert_eq!(error.kind(), ErrorKind::Unavailable);
                assert_eq!(error.to_string().contains("lacks the feature"), !is_built_in);
                assert!(!is_built_in || backend != BackendKind::Cpu, "{error}");
                print!(
                    "{backend} is {}. ",
                    if is_built_in { "without a device" } else { "left out" }
                );
            }
        }
    }
    Ok(())
}
