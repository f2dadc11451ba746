//! An engine, with the form in which its arrays cross the boundary.

use pointmill::BackendKind;
use pointmill::backend::{Operations, View};
use pointmill::interop::{PreparedCall, StreamEngine};
use pointmill_cuda::StreamWatch;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::arguments::{Any, choice};
use crate::capture::{self, Capture};
use crate::error::exception;
use crate::fork::{Local, check_driver, detached, start_driver};
use crate::outputs::{Arrays, Kept, Record};
use crate::{arrays, dlpack};

pub type Returned<'py> = PyResult<(Vec<Option<Any<'py>>>, Record)>;

#[pyclass(frozen, module = "pointmill._native")]
pub struct Engine {
    engine: Local<pointmill::Engine>,
    /// Set if results stay on the device.
    on_stream: Option<Local<StreamEngine>>,
    /// Set if that stream is the caller's, who may destroy it between calls.
    watch: Option<StreamWatch>,
    /// Set if calls are recorded in a graph.
    capture: Option<Local<Capture>>,
}

fn backend_named(name: &str) -> PyResult<BackendKind> {
    use BackendKind::{Cpu, Cuda, OpenCl};
    choice("backend", name, &[("cpu", Cpu), ("cuda", Cuda), ("opencl", OpenCl)])
}

/// The index, the name and whether it is a GPU, for each device of `backend`.
#[pyfunction]
pub fn devices(py: Python<'_>, backend: &str) -> PyResult<Vec<(usize, String, bool)>> {
    let backend = backend_named(backend)?;
    let found = detached(py, || start_driver(backend, || pointmill::devices(backend)))?;
    Ok(found.into_iter().map(|device| (device.index, device.name, device.is_gpu)).collect())
}

#[pymethods]
impl Engine {
    /// An engine that takes and gives NumPy arrays.
    #[new]
    fn new(py: Python<'_>, backend: &str, index: Option<usize>) -> PyResult<Self> {
        let backend = backend_named(backend)?;
        let open = || match index {
            Some(index) => pointmill::Engine::with_device(backend, index),
            None => pointmill::Engine::with_backend(backend),
        };
        let engine = detached(py, || start_driver(backend, open))?;
        Ok(Self { engine: Local::new(engine), on_stream: None, watch: None, capture: None })
    }

    /// An engine that works on the CUDA stream at `address`, and on any later one with that handle.
    /// It gives DLPack capsules, and takes NumPy arrays or pairs of an array and its capsule.
    #[staticmethod]
    fn on_stream(py: Python<'_>, index: usize, address: usize) -> PyResult<Self> {
        // SAFETY: the Python half calls an engine only while its handle is the current stream of PyTorch
        // or CuPy, which use the primary context. Results are read without that handle.
        let open = || unsafe {
            Ok((StreamEngine::new(index, address)?, StreamWatch::new(index, address)?))
        };
        let (on_stream, watch) = detached(py, || start_driver(BackendKind::Cuda, open))?;
        Ok(Self { watch: Some(watch), ..Self::on(on_stream) })
    }

    /// An engine that prepares calls for the graphs of device `index`.
    #[staticmethod]
    fn beside_graphs(py: Python<'_>, index: usize) -> PyResult<Self> {
        detached(py, || start_driver(BackendKind::Cuda, || capture::aside(index))).map(Self::on)
    }

    /// From an engine beside graphs, one for a call that a graph records on the stream at `address`.
    fn capturing(&self, address: usize) -> PyResult<Self> {
        self.usable()?;
        let refuse = || PyRuntimeError::new_err("this engine does not prepare graphs");
        let aside = StreamEngine::clone(self.on_stream.as_ref().ok_or_else(refuse)?);
        // SAFETY: the Python half passes PyTorch's current stream, and keeps the engine for one call.
        let capture = unsafe { Capture::new(aside.clone(), address) }.map_err(exception)?;
        Ok(Self { capture: Some(Local::new(capture)), ..Self::on(aside) })
    }

    /// The bytes that it keeps for later calls.
    fn pooled(&self) -> u64 {
        self.engine.memory_use().pooled
    }

    fn release_memory(&self, py: Python<'_>) {
        py.detach(|| self.engine.release_memory());
    }
}

impl Engine {
    fn on(stream: StreamEngine) -> Self {
        let engine = Local::new(stream.engine().clone());
        Self { engine, on_stream: Some(Local::new(stream)), watch: None, capture: None }
    }

    /// The library's engine, ready for a call, unless its driver was started before a fork.
    pub fn usable(&self) -> PyResult<&pointmill::Engine> {
        check_driver(self.engine.device().backend)?;
        if let Some(watch) = &self.watch {
            // SAFETY: the Python half calls an engine only while its handle is the current stream.
            unsafe { watch.follow() }.map_err(exception)?;
        }
        Ok(&self.engine)
    }

    pub fn view<'a>(&self, array: &'a Any<'_>) -> PyResult<View<'a>> {
        match (&self.on_stream, array.cast::<PyTuple>()) {
            (Some(engine), Ok(pair)) => dlpack::borrow(engine, array, &pair.get_item(1)?),
            _ => arrays::borrow(array),
        }
    }

    pub fn optional_view<'a>(&self, array: &'a Option<Any<'_>>) -> PyResult<Option<View<'a>>> {
        array.as_ref().map(|array| self.view(array)).transpose()
    }

    fn keep(&self, kept: Kept) -> Record {
        Record { kept: Local::new(kept), backend: self.engine.device().backend }
    }

    /// Records the call that `prepare` makes in the graph. It gives no arrays.
    ///
    /// By PyTorch's rules for graphs, the tensors that were made while recording last as long as the
    /// graph, and whoever replays it keeps the others.
    pub fn record<'py>(
        &self,
        py: Python<'py>,
        prepare: impl FnOnce(&StreamEngine) -> pointmill::Result<PreparedCall> + Send,
    ) -> Returned<'py> {
        self.usable()?;
        let refuse = || PyRuntimeError::new_err("this engine does not record graphs");
        let capture = self.capture.as_ref().ok_or_else(refuse)?;
        // SAFETY: the rules above keep the arrays.
        let status = detached(py, || unsafe { capture.record(prepare) }.map_err(exception))?;
        Ok((Vec::new(), self.keep(Kept::Counts(status))))
    }

    /// Runs `work` without the interpreter lock, and hands its arrays to Python.
    pub fn run<'py>(
        &self,
        py: Python<'py>,
        work: impl FnOnce(&dyn Operations) -> pointmill::Result<(Arrays, Kept)> + Send,
    ) -> Returned<'py> {
        self.usable()?;
        let (buffers, kept) = detached(py, || {
            let (Arrays(buffers), kept) = work(self.engine.backend()).map_err(exception)?;
            if self.on_stream.is_some() {
                return Ok((buffers, kept));
            }
            let fetched = buffers.into_iter().map(|buffer| buffer.map(arrays::on_host).transpose());
            Ok((fetched.collect::<Result<Vec<_>, _>>().map_err(exception)?, kept))
        })?;
        let export = |buffer| match &self.on_stream {
            Some(engine) => dlpack::to_capsule(py, engine, buffer),
            None => arrays::to_numpy(py, buffer),
        };
        let exported = buffers.into_iter().map(|buffer| buffer.map(export).transpose());
        Ok((exported.collect::<PyResult<_>>()?, self.keep(kept)))
    }
}
