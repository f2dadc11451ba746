//! Untyped, immutable, row-major arrays in the memory of any backend.

use std::fmt;
use std::sync::Arc;

use crate::{DType, Element, Memory, Result, View, host_vec};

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
        // SAFETY: `new` has checked that the memory holds the elements.
        unsafe { View::row_major(&self.memory, self.dtype, &self.shape) }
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
}

impl fmt::Debug for Buffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{:?}", self.dtype, self.shape)
    }
}
