//! An engine, with the form in which its arrays cross the boundary.

use pointmill::BackendKind;
use pointmill::backend::{Operations, View};
use pointmill::interop::{PreparedCall, StreamEngine};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::arguments::{Any, choice};
use crate::capture::Capture;
use crate::error::exception;
use crate::fork::{Local, check_driver, detached, start_driver};
use crate::outputs::{Arrays, Kept, Record};
use crate::{arrays, dlpack};

pub type Returned<'py> = PyResult<(Vec<Option<Any<'py>>>, Record)>;

#[pyclass(frozen, module = "pointmill._native")]
pub struct Engine {
    engine: Local<pointmill::Engine>,
    /// Set if results stay on the device. The object is the stream's owner.
    on_stream: Option<(Local<StreamEngine>, Py<PyAny>)>,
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
        Ok(Self { engine: Local::new(engine), on_stream: None, capture: None })
    }

    /// An engine that works on the CUDA stream at `address`, which lasts as long as `owner` does.
    /// It gives DLPack capsules, and takes NumPy arrays or pairs of an array and its capsule.
    #[staticmethod]
    fn on_stream(py: Python<'_>, index: usize, address: usize, owner: Py<PyAny>) -> PyResult<Self> {
        // SAFETY: the Python half passes a current stream of PyTorch or CuPy, which use the primary
        // context. This engine holds its owner, and so does the record of each result.
        let open = || unsafe { StreamEngine::new(index, address) };
        let on_stream = detached(py, || start_driver(BackendKind::Cuda, open))?;
        let engine = Local::new(on_stream.engine().clone());
        Ok(Self { engine, on_stream: Some((Local::new(on_stream), owner)), capture: None })
    }

    /// An engine for the calls that a graph records on the stream at `address`.
    #[staticmethod]
    fn capturing(py: Python<'_>, index: usize, address: usize) -> PyResult<Self> {
        // SAFETY: the Python half passes a stream of PyTorch, which never destroys one.
        let open = || unsafe { Capture::new(index, address) };
        let capture = detached(py, || start_driver(BackendKind::Cuda, open))?;
        Ok(Self {
            engine: Local::new(capture.aside.engine().clone()),
            on_stream: Some((Local::new(capture.aside.clone()), py.None())),
            capture: Some(Local::new(capture)),
        })
    }

    fn release_memory(&self, py: Python<'_>) {
        py.detach(|| self.engine.release_memory());
    }
}

impl Engine {
    /// The library's engine, unless its driver was started before a fork.
    pub fn usable(&self) -> PyResult<&pointmill::Engine> {
        check_driver(self.engine.device().backend)?;
        Ok(&self.engine)
    }

    pub fn view<'a>(&self, array: &'a Any<'_>) -> PyResult<View<'a>> {
        match (&self.on_stream, array.cast::<PyTuple>()) {
            (Some((engine, _)), Ok(pair)) => dlpack::borrow(engine, array, &pair.get_item(1)?),
            _ => arrays::borrow(array),
        }
    }

    pub fn optional_view<'a>(&self, array: &'a Option<Any<'_>>) -> PyResult<Option<View<'a>>> {
        array.as_ref().map(|array| self.view(array)).transpose()
    }

    fn keep(&self, py: Python<'_>, kept: Kept) -> Record {
        Record {
            kept: Local::new(kept),
            backend: self.engine.device().backend,
            _stream_owner: self.on_stream.as_ref().map(|(_, owner)| owner.clone_ref(py)),
        }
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
        Ok((Vec::new(), self.keep(py, Kept::Counts(status))))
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
            Some((engine, _)) => dlpack::to_capsule(py, engine, buffer),
            None => arrays::to_numpy(py, buffer),
        };
        let exported = buffers.into_iter().map(|buffer| buffer.map(export).transpose());
        Ok((exported.collect::<PyResult<_>>()?, self.keep(py, kept)))
    }
}
