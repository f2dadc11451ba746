//! A mesh in the host's memory.

use ndarray::{Array2, Ix2};
use pointmill_core::{DeviceArray, Element, Error, Mesh, Real, Result, check_count, host_vec};

/// Triangles that share vertices of type `T`, as plain arrays.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Surface<T = f32> {
    /// The position of each vertex.
    pub vertices: Vec<[T; 3]>,
    /// Three vertex indices for each face, counter-clockwise seen from outside.
    pub faces: Vec<[i32; 3]>,
    /// A unit normal for each vertex.
    pub normals: Option<Vec<[f32; 3]>>,
    /// `[V, C]`: any numbers that belong to the vertices, such as their colours.
    pub attributes: Option<Array2<f32>>,
}

impl<T: Real> Surface<T> {
    /// A surface without normals or attributes.
    pub fn new(vertices: Vec<[T; 3]>, faces: Vec<[i32; 3]>) -> Self {
        Self { vertices, faces, normals: None, attributes: None }
    }

    /// Copies a result of marching cubes from its device.
    pub fn from_mesh(mesh: &Mesh<T>) -> Result<Self> {
        Ok(Self {
            vertices: triples(&mesh.vertices)?,
            faces: triples(&mesh.faces)?,
            normals: mesh.normals.as_ref().map(triples).transpose()?,
            attributes: mesh.attributes.as_ref().map(DeviceArray::to_ndarray).transpose()?,
        })
    }

    /// The fields are public, so every function begins with this.
    pub(super) fn check(&self) -> Result<()> {
        let count = check_count("vertices", self.vertices.len() as u128)?;
        check_count("faces", self.faces.len() as u128)?;
        let corners = self.faces.as_flattened();
        if let Some(at) = corners.iter().position(|&index| !(0..count as i32).contains(&index)) {
            let rule = format!("it must be at least 0 and less than the {count} vertices");
            return Err(Error::invalid_at("faces", &[at / 3, at % 3], corners[at], rule));
        }
        let normals = self.normals.as_ref().map(|normals| ("normals", normals.len()));
        let attributes = self.attributes.as_ref().map(|values| ("attributes", values.nrows()));
        match normals.into_iter().chain(attributes).find(|&(_, rows)| rows != count) {
            Some((name, rows)) => Err(Error::invalid(
                format!("the number of rows of {name}"),
                rows,
                format!("there are {count} vertices"),
            )),
            None => Ok(()),
        }
    }
}

fn triples<T: Element>(array: &DeviceArray<T, Ix2>) -> Result<Vec<[T; 3]>> {
    let mut rows = host_vec::<[T; 3]>(array.shape()[0])?;
    array.copy_to(rows.as_flattened_mut())?;
    Ok(rows)
}
