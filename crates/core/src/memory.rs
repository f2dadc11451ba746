//! The bytes behind an array, on the host or on a device.

use std::any::Any;

use crate::{Element, Error, Result};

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
    let mut elements = bytemuck::try_zeroed_vec(len).map_err(|()| refused::<T>(len))?;
    prefer_huge_pages(&mut elements);
    Ok(elements)
}

/// An empty vector that takes `len` items without growing, or an error as for [`host_vec`].
#[doc(hidden)]
pub fn host_room<T>(len: usize) -> Result<Vec<T>> {
    let mut room = Vec::new();
    room.try_reserve_exact(len).map_err(|_| refused::<T>(len))?;
    prefer_huge_pages(room.spare_capacity_mut());
    Ok(room)
}

/// The items in a vector, or an error as for [`host_vec`].
#[doc(hidden)]
pub fn host_collect<T>(items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
    let mut all = host_room(items.len())?;
    all.extend(items);
    Ok(all)
}

fn refused<T>(len: usize) -> Error {
    Error::out_of_memory(len as u128 * size_of::<T>() as u128, "the host refused them")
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
