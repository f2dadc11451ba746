//! A mesh in memory.

use crate::error::fail;
use crate::{Coordinates, Result, Space};

/// Triangles that share vertices.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Mesh {
    /// The vertices' positions.
    pub vertices: Coordinates,
    /// Three vertex indices for each face, counter-clockwise seen from outside.
    pub faces: Vec<[u32; 3]>,
    /// A unit normal for each vertex.
    pub normals: Option<Vec<[f32; 3]>>,
    /// An sRGB colour for each vertex. STL cannot hold them.
    pub colors: Option<Vec<[u8; 3]>>,
    /// What the axes stand for. It is written so that viewers place and size the mesh rightly.
    pub space: Space,
}

impl Mesh {
    /// A mesh without normals or colours.
    pub fn new(vertices: Coordinates, faces: Vec<[u32; 3]>) -> Self {
        Self { vertices, faces, normals: None, colors: None, space: Space::Unknown }
    }

    pub(super) fn check(&self) -> Result<()> {
        let count = self.vertices.len();
        if count > i32::MAX as usize {
            fail!("a mesh can have at most {} vertices, not {count}", i32::MAX);
        }
        if let Some(index) =
            self.faces.as_flattened().iter().find(|&&index| index as usize >= count)
        {
            fail!("a face names vertex {index}, but there are {count}");
        }
        let lengths = [self.normals.as_ref().map(Vec::len), self.colors.as_ref().map(Vec::len)];
        if let Some(len) = lengths.into_iter().flatten().find(|&len| len != count) {
            fail!("there are {len} normals or colours for {count} vertices");
        }
        Ok(())
    }
}
