//! Choosing a device, and managing its memory.

use std::fmt;
use std::sync::Arc;

use ndarray::Dimension;
use pointmill_core::{Operation, Operations};

use crate::devices::{open, open_first};
use crate::{
    BackendKind, DeviceArray, DeviceInfo, Element, Error, ErrorKind, Input, MemoryUse, Result,
};

/// Runs the operations on one device. Clones share the device and its memory pool, and any number
/// of threads may call one engine.
///
/// # Errors
/// Each method lists the [`ErrorKind`]s that are its own. Any call that takes or makes an array can
/// also fail with these, and the engine works afterwards:
///
/// - `InvalidArgument`: an array is on another engine's device.
/// - `TooLarge`: an input or the result is past one of the [`limits`](crate::limits).
/// - `OutOfMemory`: see [`Error::bytes_needed`](crate::Error::bytes_needed).
/// - `Unsupported`: it computes in f64, and the device has none.
/// - `Unavailable`: the process was forked after it had used a GPU.
/// - `Device`: the driver has failed.
#[derive(Clone)]
pub struct Engine {
    pub(crate) backend: Arc<dyn Operations>,
}

impl Engine {
    /// The first that opens of a CUDA GPU, an OpenCL GPU and the CPU.
    ///
    /// ```
    /// # use pointmill::*;
    /// let engine = Engine::new()?;
    /// println!("running on {}", engine.device().name);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// `Unavailable`: no backend of this build opens. With the feature `cpu`, one does.
    pub fn new() -> Result<Self> {
        let mut reasons = Vec::new();
        for backend in [BackendKind::Cuda, BackendKind::OpenCl, BackendKind::Cpu] {
            match open_first(backend, |device| device.is_gpu || backend == BackendKind::Cpu) {
                Ok(backend) => return Ok(Self { backend }),
                Err(error) => reasons.push(error.to_string()),
            }
        }
        Err(Error::new(ErrorKind::Unavailable, format!("no device: {}", reasons.join("; "))))
    }

    /// The first device of `backend` that opens, GPUs first. It never falls back to another backend.
    ///
    /// ```
    /// # use pointmill::*;
    /// let engine = Engine::with_backend(BackendKind::Cpu)?;
    /// assert!(!engine.device().is_gpu);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// `Unavailable`: the build lacks the backend, or it has no driver or no device that opens. The
    /// message says which.
    pub fn with_backend(backend: BackendKind) -> Result<Self> {
        Ok(Self { backend: open_first(backend, |_| true)? })
    }

    /// Device `index` of `backend`, as [`devices`](crate::devices()) lists them.
    ///
    /// ```
    /// # use pointmill::*;
    /// for device in pointmill::devices(BackendKind::Cpu)? {
    ///     let engine = Engine::with_device(device.backend, device.index)?;
    ///     assert_eq!(engine.device(), &device);
    /// }
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// `Unavailable`: there is no such backend or device, or the device is refused.
    pub fn with_device(backend: BackendKind, index: usize) -> Result<Self> {
        Ok(Self { backend: open(backend, index)? })
    }

    /// The device that runs the work.
    ///
    /// ```
    /// # use pointmill::*;
    /// # let engine = Engine::new()?;
    /// let device = engine.device();
    /// println!("{} device {}: {}", device.backend, device.index, device.name);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn device(&self) -> &DeviceInfo {
        self.backend.device()
    }

    /// The traits behind this engine, which take arrays with run-time element types.
    ///
    /// ```
    /// # use pointmill::{*, ndarray::{array}};
    /// # let engine = Engine::new()?;
    /// let points = array![[0.5f64], [0.75]];
    /// let job = backend::SampleJob::new(points.view().into(), &SampleOptions::new(Grid::new(1.0)))?;
    /// assert_eq!(engine.backend().sample(&job)?.indices.to_vec()?, [0]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn backend(&self) -> &dyn Operations {
        &*self.backend
    }

    /// Copies an array to the device, so that several calls can read it there.
    ///
    /// ```
    /// # use pointmill::{*, ndarray::{array}};
    /// # let engine = Engine::new()?;
    /// let on_device = engine.upload(array![[1, 2], [3, 4]].t())?;
    /// assert_eq!(on_device.to_vec()?, [1, 3, 2, 4]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// Only [those of every call](Self#errors).
    pub fn upload<'a, T: Element, D: Dimension>(
        &self,
        array: impl Into<Input<'a, T, D>>,
    ) -> Result<DeviceArray<T, D>> {
        self.backend.upload(&array.into().into_view()).map(DeviceArray::new)
    }

    /// Waits until the device has finished all earlier calls. Copying a result out waits by itself.
    ///
    /// ```
    /// # use pointmill::{*, ndarray::{array}};
    /// # let engine = Engine::new()?;
    /// let start = std::time::Instant::now();
    /// engine.upload(&array![1.0f32, 2.0])?;
    /// engine.synchronize()?;
    /// println!("it took {:?}", start.elapsed());
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// `Device`: earlier work has failed.
    pub fn synchronize(&self) -> Result<()> {
        self.backend.synchronize()
    }

    /// The bytes held for results and scratch, now and at most.
    ///
    /// ```
    /// # use pointmill::{*, ndarray::{Array1}};
    /// # let engine = Engine::new()?;
    /// let _held = engine.upload(&Array1::<u8>::zeros(4096))?;
    /// assert!(engine.memory_use().in_use >= 4096);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn memory_use(&self) -> MemoryUse {
        self.backend.memory_use()
    }

    /// Makes calls fail with [`ErrorKind::OutOfMemory`] that would hold more than `bytes` in all.
    ///
    /// ```
    /// # use pointmill::{*, ndarray::{Array1}};
    /// # let engine = Engine::new()?;
    /// engine.set_memory_limit(Some(1024));
    /// let error = engine.upload(&Array1::<u8>::zeros(4096)).unwrap_err();
    /// assert_eq!((error.kind(), error.bytes_needed()), (ErrorKind::OutOfMemory, Some(4096)));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn set_memory_limit(&self, bytes: Option<u64>) {
        self.backend.set_memory_limit(bytes);
    }

    /// Gives pooled memory back to the system, and starts a new [`MemoryUse::peak`].
    ///
    /// ```
    /// # use pointmill::{*, ndarray::{Array1}};
    /// # let engine = Engine::new()?;
    /// drop(engine.upload(&Array1::<u8>::zeros(1 << 20))?);
    /// engine.release_memory();
    /// assert_eq!(engine.memory_use().pooled, 0);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn release_memory(&self) {
        self.backend.release_memory();
    }

    #[doc(hidden)]
    pub fn from_backend(backend: Arc<dyn Operations>) -> Self {
        Self { backend }
    }

    /// An engine on the same device for each path that `operation` has, forced to take that path.
    #[doc(hidden)]
    pub fn strategies(&self, operation: Operation) -> Vec<(&'static str, Self)> {
        let strategies = self.backend.strategies(operation).into_iter();
        strategies.map(|strategy| (strategy.name, Self { backend: strategy.backend })).collect()
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Engine").field(self.device()).finish()
    }
}
