//! An engine whose calls are measured, under the label that its figures get.

use std::sync::Arc;

use anyhow::{Context, Result};
use pointmill::backend::Operation;
use pointmill::{BackendKind, Engine};
use rayon::{ThreadPool, ThreadPoolBuilder};

/// The backends that can be measured, if the machine has them.
pub const BACKENDS: [BackendKind; 3] = [BackendKind::Cuda, BackendKind::OpenCl, BackendKind::Cpu];

/// The engine of the backend called `name`.
pub fn open_engine(name: &str) -> Result<Engine> {
    let backend = BACKENDS.into_iter().find(|backend| backend.to_string() == name);
    let backend = backend.with_context(|| format!("{name:?} is not cpu, cuda or opencl"))?;
    Ok(Engine::with_backend(backend)?)
}

/// A backend, perhaps held to one strategy or to some threads.
#[derive(Clone)]
pub struct Contender {
    /// Such as `cuda`, `cuda/sort` or `cpu/4`.
    pub label: String,
    /// The engine to call.
    pub engine: Engine,
    threads: Option<Arc<ThreadPool>>,
}

impl Contender {
    /// The backend called `name`, as users get it.
    pub fn open(name: &str) -> Result<Self> {
        Ok(Self { label: name.to_owned(), engine: open_engine(name)?, threads: None })
    }

    /// The CPU backend on `count` threads.
    pub fn on_threads(count: usize) -> Result<Self> {
        let threads = Some(Arc::new(ThreadPoolBuilder::new().num_threads(count).build()?));
        Ok(Self { label: format!("cpu/{count}"), threads, ..Self::open("cpu")? })
    }

    /// This contender forced to take the path `strategy`, if `operation` has it. The name `all`
    /// gives the usual choice and then every path.
    pub fn forced(&self, operation: Operation, strategy: &str) -> Vec<Self> {
        let is_all = strategy == "all";
        let paths = self.engine.strategies(operation).into_iter();
        let forced = paths.filter(|&(name, _)| is_all || name == strategy).map(|(name, engine)| {
            Self { label: format!("{}/{name}", self.label), engine, ..self.clone() }
        });
        is_all.then(|| self.clone()).into_iter().chain(forced).collect()
    }

    /// Runs `work` on this contender's threads.
    pub fn install<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        match &self.threads {
            Some(threads) => threads.install(work),
            None => work(),
        }
    }
}
