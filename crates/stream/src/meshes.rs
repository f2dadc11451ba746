//! From the engine's meshes to those of files.

use std::path::Path;

use pointmill::finishing::Surface;
use pointmill::{DType, Error, Real};
use pointmill_io::{Coordinates, Mesh, WriteOptions};

use crate::Result;

/// Writes an engine's `mesh`, with its normals and colours, as [`pointmill_io::write_mesh`] does.
///
/// ```
/// use pointmill::{Engine, MeshOptions, Volume, ndarray::Array3};
/// use pointmill_io::WriteOptions;
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("floor.obj");
/// let heights = Array3::from_shape_fn((2, 2, 2), |(z, _, _)| z as f32);
/// let mesh = Engine::new()?.marching_cubes(Volume::new(&heights), &MeshOptions::new(0.5))?;
/// pointmill_stream::write_mesh(&path, &mesh, &WriteOptions::default())?;
/// assert_eq!(std::fs::read_to_string(&path)?.matches("f ").count(), 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// Its attributes are not colours, as [`file_mesh`] needs, or the file cannot be written.
pub fn write_mesh<T: Real>(
    path: impl AsRef<Path>,
    mesh: &pointmill::Mesh<T>,
    options: &WriteOptions,
) -> Result<()> {
    Ok(pointmill_io::write_mesh(path, &file_mesh(Surface::from_mesh(mesh)?)?, options)?)
}

/// `surface` as [`pointmill_io::write_mesh`] takes it.
///
/// # Errors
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
        let is_color = |value: f32| (0.0..=255.0).contains(&value.round());
        if let Some((at, value)) = attributes.indexed_iter().find(|&(_, &value)| !is_color(value)) {
            let rule = "a mesh file holds only colours from 0 to 255";
            return Err(Error::invalid_at("attributes", &[at.0, at.1], value, rule).into());
        }
        let colors = attributes.outer_iter().map(|row| [0, 1, 2].map(|i| row[i].round() as u8));
        mesh.colors = Some(colors.collect());
    }
    Ok(mesh)
}

#[cfg(test)]
mod tests {
    use ndarray::{Array3, Array4};
    use pointmill::{Engine, MeshOptions, Volume};
    use pointmill_io::{Values, read_arrays};

    use super::*;

    #[test]
    fn attributes_are_written_as_colours_or_refused() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("floor.npz");
        let heights = Array3::from_shape_fn((2, 2, 2), |(z, _, _)| z as f32);
        let write = |attributes: &[f32]| {
            let attributes =
                Array4::from_shape_fn((2, 2, 2, attributes.len()), |at| attributes[at.3]);
            let volume = Volume::new(&heights).attributes(&attributes);
            let mesh = Engine::new()?.marching_cubes_as::<f64>(volume, &MeshOptions::new(0.5))?;
            write_mesh(&path, &mesh, &WriteOptions::default())
        };
        write(&[0.0, 9.6, 255.0]).unwrap();
        assert!(write(&[1.0]).unwrap_err().to_string().contains("number of attributes is 1"));
        assert!(write(&[0.0, 300.0, 0.0]).unwrap_err().to_string().contains("[0, 1] is 300"));
        let arrays = read_arrays(&path).unwrap();
        assert_eq!(arrays[0].1.values().type_name(), "f64");
        assert_eq!(arrays[2].1.values(), &Values::from([0u8, 10, 255].repeat(4)));
    }
}
