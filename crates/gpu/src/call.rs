//! One call in progress: its arrays, its scalars and its launches.

use std::cell::{Cell, OnceCell, RefCell};
use std::sync::Arc;

use bytemuck::Pod;
use pointmill_core::{DType, Error, ErrorKind, Result, View};
use pointmill_kernels::abi::Fetched;
use pointmill_kernels::launch::{Binding, Memory};
use pointmill_kernels::memory::{FetchElement, Fill};

use crate::array::Array;
use crate::device::{Limits, STATUS_BYTES, Shape};
use crate::loan::WaitOnDrop;
use crate::pool::{Allocation, Pool};
use crate::state::State;
use crate::status::{Block, Scalar};
use crate::tape::Tape;
use crate::tuning::Tuning;

/// The bits of `value` as a kernel's `real` of type `dtype`.
pub fn real_bits(dtype: DType, value: f64) -> u64 {
    if dtype == DType::F64 { value.to_bits() } else { (value as f32).to_bits().into() }
}

/// The bits that hold every number below `count`.
pub fn bits_below(count: usize) -> u32 {
    usize::BITS - count.saturating_sub(1).leading_zeros()
}

/// What the stages of one call share.
pub struct Call {
    /// What the device can do.
    pub limits: Limits,
    /// What decides between paths.
    pub tuning: &'static Tuning,
    state: State,
    status: OnceCell<Block>,
    status_used: Cell<usize>,
    tape: Option<RefCell<Tape>>,
    at_end: OnceCell<WaitOnDrop>,
}

impl Call {
    /// A call that has no memory yet.
    pub fn new(state: &State) -> Self {
        let (limits, tuning) = (state.pool.device.limits(), state.tuning);
        Self {
            limits,
            tuning,
            state: state.clone(),
            status: OnceCell::new(),
            status_used: 0.into(),
            tape: None,
            at_end: OnceCell::new(),
        }
    }

    /// A call that keeps its launches instead of queueing them. Its stages must not wait.
    pub fn recording(state: &State) -> Self {
        Self { tape: Some(RefCell::default()), ..Self::new(state) }
    }

    pub(crate) fn take_tape(&self) -> Tape {
        self.tape.as_ref().expect("a recording call").take()
    }

    /// `memory` as an array that this call uses.
    pub(crate) fn using<T>(&self, memory: Arc<Allocation>) -> Array<T> {
        self.tape.iter().for_each(|tape| tape.borrow_mut().keep(&memory));
        Array::new(memory)
    }

    /// Makes the call wait for its queue when it ends.
    pub(crate) fn wait_at_end(&self) {
        self.at_end.get_or_init(|| WaitOnDrop(self.pool().clone()));
    }

    /// Its device and memory.
    pub fn pool(&self) -> &Arc<Pool> {
        &self.state.pool
    }

    /// Names the path that is being taken, for `tracing` and for tests.
    pub fn takes(&self, path: &'static str) {
        self.state.log.record(path);
    }

    /// Refuses `what` on a device without f64.
    pub fn require_f64(&self, what: &str) -> Result<()> {
        let device = self.pool().device.info();
        if device.has_f64 {
            return Ok(());
        }
        let message = format!("f64 arithmetic is needed for {what}, and {} has none", device.name);
        Err(Error::new(ErrorKind::Unsupported, message))
    }

    /// Whether the reals of `view` are f64, which the device must then have.
    pub fn is_f64(&self, view: &View<'_>, what: &str) -> Result<bool> {
        let f64 = view.dtype() == DType::F64;
        if f64 {
            self.require_f64(what)?;
        }
        Ok(f64)
    }

    /// Room for `shape` elements of `size` bytes. It holds whatever its last user left.
    pub fn sized<T>(&self, size: usize, shape: &[usize]) -> Result<Array<T>> {
        let bytes = shape.iter().fold(size as u128, |bytes, &n| bytes.saturating_mul(n as u128));
        Ok(self.using(Arc::new(self.pool().take(bytes)?)))
    }

    /// Room for `shape` elements. It holds whatever its last user left.
    pub fn array<T: Pod>(&self, shape: &[usize]) -> Result<Array<T>> {
        self.sized(size_of::<T>(), shape)
    }

    /// As [`array`](Self::array), if it is `wanted`.
    pub fn optional<T: Pod>(&self, wanted: bool, shape: &[usize]) -> Result<Option<Array<T>>> {
        wanted.then(|| self.array(shape)).transpose()
    }

    /// An array with `word` in every 32 bits.
    pub fn filled<T: Pod>(&self, shape: &[usize], word: u32) -> Result<Array<T>> {
        let array = self.array(shape)?;
        let vectors = (size_of::<T>() * shape.iter().product::<usize>()).div_ceil(16);
        let (status, status_vectors) = self.claim_status();
        let blocks = self.looping(vectors.max(status_vectors as usize));
        let kernel = Fill {
            to: &array.cast(),
            vectors: vectors as u64,
            value: word,
            status,
            status_vectors,
        };
        // SAFETY: allocations are padded to whole vectors.
        unsafe { self.launch(blocks, &kernel) }?;
        Ok(array)
    }

    fn status_vectors(&self) -> usize {
        (STATUS_BYTES + self.limits.zeroed_bytes) / 16
    }

    fn block(&self) -> Result<&Block> {
        if let Some(block) = self.status.get() {
            return Ok(block);
        }
        let block = Block::new(self.array(&[self.status_vectors()])?);
        Ok(self.status.get_or_init(|| block))
    }

    /// The call's scalars and then [`Limits::zeroed_bytes`] more, which kernels find zeroed.
    pub fn status_block(&self) -> Result<&Array<[u32; 4]>> {
        Ok(&self.block()?.vectors)
    }

    /// The status block and its length if it is not zeroed yet, which the next launch must then do.
    pub fn claim_status(&self) -> (Option<&Memory<[u32; 4]>>, u32) {
        match self.status.get().filter(|block| block.claim_zeroing()) {
            Some(block) => (Some(&block.vectors), self.status_vectors() as u32),
            None => (None, 0),
        }
    }

    /// A new scalar. Those of one type that are made in a row are neighbours.
    pub fn scalar<T: Pod>(&self) -> Result<Scalar<T>> {
        let index = self.status_used.get().div_ceil(size_of::<T>());
        self.status_used.set((index + 1) * size_of::<T>());
        Ok(Scalar::new(self.block()?, index))
    }

    /// Queues a kernel, unless it has no blocks.
    ///
    /// # Safety
    /// Each array is on this device and holds all that the kernel reaches in it with this shape.
    pub unsafe fn launch(&self, shape: impl Into<Shape>, kernel: &impl Binding) -> Result<()> {
        let shape = shape.into();
        if shape.blocks == 0 {
            return Ok(());
        }
        if let (Some(status), vectors) = self.claim_status() {
            let (to, vectors) = (&Memory::new(status.handle()), vectors.into());
            let fill = Fill { to, vectors, value: 0, status: None, status_vectors: 0 };
            // SAFETY: the block has that many vectors.
            unsafe { self.launch(self.looping(vectors as usize), &fill) }?;
        }
        if let Some(tape) = &self.tape {
            tape.borrow_mut().add(shape, kernel);
            return Ok(());
        }
        // SAFETY: a binding has its kernel's own arguments, and the caller promises the rest.
        unsafe { self.pool().device.launch(kernel.kernel(), shape, kernel.arguments().as_ref()) }
    }

    /// Blocks that give each of `count` elements a thread.
    pub fn covering(&self, count: usize) -> usize {
        count.div_ceil(self.limits.threads)
    }

    /// Blocks for a kernel that loops over `count` elements.
    pub fn looping(&self, count: usize) -> usize {
        self.covering(count).min(self.tuning.most_looping_blocks)
    }

    /// Blocks for a kernel that loops over `count` elements and reports something of all of them.
    pub fn reducing(&self, count: usize) -> usize {
        self.covering(count).min(self.tuning.most_reducing_blocks)
    }

    /// The elements of `size` bytes at and before `position`, for an error's message.
    ///
    /// # Safety
    /// `array` has that position.
    pub unsafe fn fetch<T>(
        &self,
        array: &Array<T>,
        position: usize,
        size: usize,
    ) -> Result<Fetched> {
        let fetched = &self.scalar()?;
        let (position, size) = (position as u64, size as u32);
        // SAFETY: the caller promises the same.
        unsafe { self.launch(1, &FetchElement { array: &array.cast(), position, size, fetched }) }?;
        fetched.read()
    }
}
