//! The arrays of a mesh.

use pointmill_core::{Buffer, Element};

use crate::memory::Array;

/// A mesh before it becomes a result. `normals` is empty unless they are wanted.
pub struct Geometry<T> {
    pub vertices: Array<[T; 3]>,
    pub normals: Array<[f32; 3]>,
    pub faces: Array<[i32; 3]>,
}

pub fn triples<T: Element>(rows: Array<[T; 3]>) -> Buffer {
    let shape = [rows.len(), 3];
    rows.into_buffer_of(T::DTYPE, &shape)
}
