//! From the engine's meshes to those of files.

use pointmill::finishing::Surface;
use pointmill::{DType, Error, Real};
use pointmill_io::{Coordinates, Mesh};

use crate::Result;

/// `surface` as [`write_mesh`](pointmill_io::write_mesh) takes it.
///
/// Its attributes, if it has any, must be sRGB colours from 0 to 255, as those of a fused volume
/// are. They are rounded to bytes.
pub fn file_mesh<T: Real>(surface: Surface<T>) -> Result<Mesh> {
    let vertices = match T::DTYPE {
        DType::F32 => Coordinates::F32(bytemuck::cast_vec(surface.vertices)),
        _ => Coordinates::F64(bytemuck::cast_vec(surface.vertices)),
    };
    let mut mesh = Mesh::new(vertices, bytemuck::cast_vec(surface.faces));
    mesh.normals = surface.normals;
    if let Some(attributes) = surface.attributes {
        if attributes.ncols() != 3 {
            let rule = "a mesh file holds only red, green and blue";
            return Err(Error::invalid("the number of attributes", attributes.ncols(), rule).into());
        }
        let colors = attributes.outer_iter().map(|row| [0, 1, 2].map(|i| row[i].round() as u8));
        mesh.colors = Some(colors.collect());
    }
    Ok(mesh)
}
