//! Untyped, immutable, row-major arrays in the memory of any backend.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use crate::{DType, Element, Error, Result, View};

/// Bytes that a backend owns. They never change once a call has returned them.
#[doc(hidden)]
pub trait Memory: Any + Send + Sync {
    /// Waits for the work that writes these bytes, then copies the first `into.len()` of them.
    fn read(&self, into: &mut [u8]) -> Result<()>;

    /// How many bytes can be read. It never changes.
    fn byte_len(&self) -> usize;

    /// The bytes, if they are in host memory.
    fn host(&self) -> Option<&[u8]> {
        None
    }
}

impl<T: Element> Memory for Vec<T> {
    fn read(&self, into: &mut [u8]) -> Result<()> {
        into.copy_from_slice(&bytemuck::cast_slice(self)[..into.len()]);
        Ok(())
    }

    fn byte_len(&self) -> usize {
        size_of_val(&self[..])
    }

    fn host(&self) -> Option<&[u8]> {
        Some(bytemuck::cast_slice(self))
    }
}

/// A zeroed vector, or an error where the host has too little memory.
#[doc(hidden)]
pub fn host_vec<T: bytemuck::Zeroable>(len: usize) -> Result<Vec<T>> {
    let mut elements = bytemuck::try_zeroed_vec(len).map_err(|()| {
        Error::out_of_memory(len as u128 * size_of::<T>() as u128, "the host refused them")
    })?;
    prefer_huge_pages(&mut elements);
    Ok(elements)
}

/// Faulting in small pages takes longer than a copy from a GPU does.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
fn prefer_huge_pages<T>(elements: &mut [T]) {
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let first = elements.as_mut_ptr().cast::<u8>();
        let skipped = first.addr().wrapping_neg() % HUGE_PAGE;
        let length = size_of_val(elements).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
        if length > 0 {
            // SAFETY: the range lies within `elements`, and this advice changes no contents.
            unsafe { libc::madvise(first.add(skipped).cast(), length, libc::MADV_HUGEPAGE) };
        }
    }
}

/// An array whose element type and number of axes are known at run time. Clones share memory.
#[derive(Clone)]
pub struct Buffer {
    memory: Arc<dyn Memory>,
    dtype: DType,
    shape: Vec<usize>,
}

impl Buffer {
    /// Wraps `memory`, which is aligned for `dtype`.
    ///
    /// # Panics
    /// If it does not hold the elements of `shape`.
    #[doc(hidden)]
    pub fn new(memory: Arc<dyn Memory>, dtype: DType, shape: &[usize]) -> Self {
        let bytes = shape.iter().fold(dtype.size(), |bytes, &n| bytes.saturating_mul(n));
        assert!(bytes <= memory.byte_len(), "{dtype}{shape:?} is larger than its memory");
        let shape = shape.to_vec();
        Self { memory, dtype, shape }
    }

    #[doc(hidden)]
    pub fn from_vec<T: Element>(elements: Vec<T>, shape: &[usize]) -> Self {
        assert_eq!(elements.len(), shape.iter().product::<usize>());
        Self::new(Arc::new(elements), T::DTYPE, shape)
    }

    /// The same bits as another type of the same size.
    #[doc(hidden)]
    pub fn with_dtype(self, dtype: DType) -> Self {
        assert_eq!(self.dtype.size(), dtype.size());
        Self { dtype, ..self }
    }

    #[doc(hidden)]
    pub fn memory(&self) -> &Arc<dyn Memory> {
        &self.memory
    }

    /// The element type.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The length of each axis, slowest first.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// This array as the input of another call.
    pub fn view(&self) -> View<'_> {
        View::of_buffer(self)
    }

    /// Copies the elements' bytes to the host, in row-major order.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        self.read_as(self.len() * self.dtype.size())
    }

    pub(crate) fn read_as<T: Element>(&self, len: usize) -> Result<Vec<T>> {
        let mut elements = host_vec(len)?;
        self.memory.read(bytemuck::cast_slice_mut(&mut elements))?;
        Ok(elements)
    }

    pub(crate) fn host_bytes(&self) -> Option<&[u8]> {
        Some(&self.memory.host()?[..self.len() * self.dtype.size()])
    }
}

impl fmt::Debug for Buffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{:?}", self.dtype, self.shape)
    }
}
