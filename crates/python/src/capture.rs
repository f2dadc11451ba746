//! Putting the calls that never wait into a CUDA graph that another library is recording.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use cudarc::driver::result::stream::StreamKind;
use cudarc::driver::{DriverError, result, sys};
use pointmill::interop::{PreparedCall, StreamEngine};
use pointmill::{DroppedCounts, Error, ErrorKind, Result};

/// A stream that graphs record.
pub struct Capture {
    index: usize,
    address: usize,
    recorded: StreamEngine,
    /// Preparing a call copies and waits, so it is done on a stream of our own.
    aside: StreamEngine,
}

/// An engine on a new stream of device `index`, which can serve all its captures.
pub fn aside(index: usize) -> Result<StreamEngine> {
    // Opening any engine retains the primary context for ever, and the stream below needs that.
    // SAFETY: the default stream always exists.
    unsafe { StreamEngine::new(index, 0) }?;
    let own =
        beside_capture(index, || result::stream::create(StreamKind::NonBlocking).map_err(failure))?;
    // SAFETY: the stream is of the primary context, and is never destroyed.
    unsafe { StreamEngine::new(index, own.expose_provenance()) }
}

impl Capture {
    /// # Safety
    /// `address` is a stream of the primary context of `aside`, and is live whenever a call is recorded.
    pub unsafe fn new(aside: StreamEngine, address: usize) -> Result<Self> {
        let index = aside.engine().device().index;
        // SAFETY: the caller promises the same.
        let recorded = unsafe { StreamEngine::new(index, address) }?;
        Ok(Self { index, address, recorded, aside })
    }

    /// Records the call that `prepare` makes, and gives the status of its latest replay.
    ///
    /// # Safety
    /// The call's arrays last as long as the graph is replayed.
    pub unsafe fn record(
        &self,
        prepare: impl FnOnce(&StreamEngine) -> Result<PreparedCall>,
    ) -> Result<DroppedCounts> {
        let index = self.index;
        let call = beside_capture(index, || {
            let call = Arc::new(prepare(&self.aside)?);
            // This waits for the trial run. Its verdict is on inputs that nothing has computed yet.
            let _ = call.status();
            self.keep_with_graph(call.clone()).map_err(failure)?;
            // SAFETY: the trial run is over, a graph does not overlap itself, and it keeps the call.
            unsafe { call.enqueue_on(&self.recorded) }?;
            Ok(call)
        })?;
        Ok(DroppedCounts::deferred(move || {
            // A graph is replayed on any stream.
            beside_capture(index, || result::ctx::synchronize().map_err(failure))?;
            call.status()
        }))
    }

    fn keep_with_graph(&self, call: Arc<PreparedCall>) -> Result<(), DriverError> {
        unsafe extern "C" fn release(call: *mut c_void) {
            // SAFETY: this is the pointer that was given up below, and the driver calls this once.
            let call = unsafe { Arc::from_raw(call.cast::<PreparedCall>()) };
            // Dropping may call the driver, which its own thread must not.
            let _ = std::thread::Builder::new().spawn(move || drop(call));
        }
        let mut status = sys::CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE;
        let (mut graph, mut object) = (ptr::null_mut(), ptr::null_mut());
        let stream = ptr::with_exposed_provenance_mut(self.address);
        let no_sync = sys::CUuserObject_flags::CU_USER_OBJECT_NO_DESTRUCTOR_SYNC as u32;
        let moved = sys::CUuserObjectRetain_flags::CU_GRAPH_USER_OBJECT_MOVE as u32;
        // SAFETY: the stream is live, null asks for no answer, and the graph takes the one reference.
        unsafe {
            let (id, nodes, count) = (ptr::null_mut(), ptr::null_mut(), ptr::null_mut());
            sys::cuStreamGetCaptureInfo_v2(stream, &mut status, id, &mut graph, nodes, count)
                .result()?;
            let call = Arc::into_raw(call).cast_mut().cast();
            sys::cuUserObjectCreate(&mut object, call, Some(release), 1, no_sync).result()?;
            sys::cuGraphRetainUserObject(graph, object, 1, moved).result()
        }
    }
}

/// Runs `work` in the device's primary context, where it may allocate while a graph is recorded.
fn beside_capture<T>(index: usize, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let mut mode = sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
    let device = result::device::get(index as i32).map_err(failure)?;
    // SAFETY: engines retain this context for ever, and the thread's state is put back below.
    unsafe {
        let context = result::primary_ctx::retain(device).map_err(failure)?;
        sys::cuCtxPushCurrent_v2(context).result().map_err(failure)?;
        sys::cuThreadExchangeStreamCaptureMode(&mut mode);
    }
    let outcome = work();
    // SAFETY: these undo the three calls above.
    unsafe {
        sys::cuThreadExchangeStreamCaptureMode(&mut mode);
        sys::cuCtxPopCurrent_v2(&mut ptr::null_mut());
        let _ = result::primary_ctx::release(device);
    }
    outcome
}

fn failure(error: DriverError) -> Error {
    Error::new(ErrorKind::Device, format!("cuda failed while working with a graph: {:?}", error.0))
        .caused_by(error)
}
