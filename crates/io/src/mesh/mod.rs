//! Triangle meshes, and the formats they are written in.

mod glb;
mod triangles;

use std::io::Write;
use std::path::Path;

pub use triangles::Mesh;

use crate::meaning::vocabulary::{AXES, CHANNELS, NORMAL};
use crate::output::{self, Sink, write_rows};
use crate::{
    Array, Coordinates, Error, Format, Result, Space, Values, WriteOptions, numpy, records,
};

/// Writes a mesh as binary PLY, binary STL, OBJ, GLB or `.npz`.
///
/// STL and GLB hold only f32, so f64 vertices need [`WriteOptions::narrow`].
pub fn write_mesh(path: impl AsRef<Path>, mesh: &Mesh, options: &WriteOptions) -> Result<()> {
    let path = path.as_ref();
    let format = Format::of(path, Format::MESH_OUTPUTS)?;
    output::replace(path, |sink| {
        mesh.check()?;
        let narrowed = options.narrow.then(|| Coordinates::F32(mesh.vertices.narrowed()));
        let vertices = narrowed.as_ref().unwrap_or(&mesh.vertices);
        match format {
            Format::Ply => write_ply(sink, vertices, mesh),
            Format::Obj => write_obj(sink, vertices, mesh),
            Format::Stl => write_stl(sink, &vertices.for_f32_format("STL", false)?, mesh),
            Format::Glb => glb::write(sink, vertices.for_f32_format("GLB", false)?, mesh),
            _ => write_npz(sink, vertices, mesh),
        }
    })
}

/// Without this remark in its header, 3D Slicer takes a mesh's x and y to point the other way.
fn remark(mesh: &Mesh) -> Option<&'static str> {
    (mesh.space == Space::Ras).then_some("SPACE=RAS")
}

fn split<T: Copy>(triples: &[[T; 3]]) -> [Values; 3]
where
    Vec<T>: Into<Values>,
{
    [0, 1, 2].map(|i| triples.iter().map(|triple| triple[i]).collect::<Vec<T>>().into())
}

fn write_ply(sink: &mut Sink, vertices: &Coordinates, mesh: &Mesh) -> Result<()> {
    let real = if let Coordinates::F32(_) = vertices { "float" } else { "double" };
    let groups = [
        Some((real, AXES, vertices.columns())),
        mesh.normals.as_ref().map(|normals| ("float", NORMAL, split(normals))),
        mesh.colors.as_ref().map(|colors| ("uchar", CHANNELS, split(colors))),
    ];
    writeln!(sink, "ply\nformat binary_little_endian 1.0")?;
    remark(mesh).map_or(Ok(()), |remark| writeln!(sink, "comment {remark}"))?;
    writeln!(sink, "element vertex {}", vertices.len())?;
    for (type_name, names, _) in groups.iter().flatten() {
        names.iter().try_for_each(|name| writeln!(sink, "property {type_name} {name}"))?;
    }
    writeln!(sink, "element face {}", mesh.faces.len())?;
    writeln!(sink, "property list uchar int vertex_indices\nend_header")?;
    let columns: Vec<_> = groups.iter().flatten().flat_map(|(.., columns)| columns).collect();
    records::write_binary(sink, &columns)?;
    write_rows(sink, mesh.faces.len(), |rows, bytes| {
        for face in &mesh.faces[rows] {
            bytes.push(3);
            bytes.extend_from_slice(bytemuck::bytes_of(face));
        }
    })
}

fn write_obj(sink: &mut Sink, vertices: &Coordinates, mesh: &Mesh) -> Result<()> {
    remark(mesh).map_or(Ok(()), |remark| writeln!(sink, "# {remark}"))?;
    let flat = |triples: &[[f32; 3]]| Values::from(triples.as_flattened().to_vec());
    // Most readers take three more numbers after a position for its colour, from 0 to 1.
    let colors = mesh.colors.as_ref().map(|colors| {
        Values::from(Vec::from_iter(colors.as_flattened().iter().map(|&it| f32::from(it) / 255.0)))
    });
    let positions = ("v", [Some(vertices.flattened()), colors]);
    let normals = mesh.normals.as_ref().map(|normals| ("vn", [Some(flat(normals)), None]));
    for (keyword, groups) in [positions].into_iter().chain(normals) {
        write_rows(sink, vertices.len(), |rows, text| {
            for row in rows {
                text.extend(keyword.bytes());
                for numbers in groups.iter().flatten() {
                    for axis in 0..3 {
                        text.push(b' ');
                        numbers.print(3 * row + axis, text);
                    }
                }
                text.push(b'\n');
            }
        })?;
    }
    write_rows(sink, mesh.faces.len(), |rows, text| {
        for face in &mesh.faces[rows] {
            let [a, b, c] = face.map(|index| index + 1);
            let written = match mesh.normals {
                Some(_) => writeln!(text, "f {a}//{a} {b}//{b} {c}//{c}"),
                None => writeln!(text, "f {a} {b} {c}"),
            };
            written.expect("writing to memory cannot fail");
        }
    })
}

fn write_stl(sink: &mut Sink, vertices: &[[f32; 3]], mesh: &Mesh) -> Result<()> {
    let faces = &mesh.faces;
    let count =
        u32::try_from(faces.len()).map_err(|_| Error::new("STL holds fewer than 2^32 faces"))?;
    write!(sink, "pointmill {:70}", remark(mesh).unwrap_or_default())?;
    sink.write_all(&count.to_le_bytes())?;
    write_rows(sink, faces.len(), |rows, bytes| {
        for face in &faces[rows] {
            let corners = face.map(|index| vertices[index as usize]);
            bytes.extend_from_slice(bytemuck::bytes_of(&flat_normal(corners)));
            bytes.extend_from_slice(bytemuck::bytes_of(&corners));
            bytes.extend([0, 0]);
        }
    })
}

/// Zero for a face without area.
fn flat_normal([a, b, c]: [[f32; 3]; 3]) -> [f32; 3] {
    let [u, v] = [b, c].map(|to| [0, 1, 2].map(|i| f64::from(to[i]) - f64::from(a[i])));
    let normal = [(1, 2), (2, 0), (0, 1)].map(|(i, j)| u[i] * v[j] - u[j] * v[i]);
    let length = normal.iter().map(|value| value * value).sum::<f64>().sqrt();
    normal.map(|value| if length > 0.0 { (value / length) as f32 } else { 0.0 })
}

fn write_npz(sink: &mut Sink, vertices: &Coordinates, mesh: &Mesh) -> Result<()> {
    let faces: &[i32] = bytemuck::cast_slice(&mesh.faces);
    let parts = [
        Some(("vertices", vertices.flattened())),
        Some(("faces", faces.to_vec().into())),
        mesh.normals.as_ref().map(|normals| ("normals", normals.as_flattened().to_vec().into())),
        mesh.colors.as_ref().map(|colors| ("colors", colors.as_flattened().to_vec().into())),
    ];
    let shape =
        |(name, values): (_, Values)| Ok((name, Array::new([values.len() / 3, 3], values)?));
    numpy::write_archive(sink, &parts.into_iter().flatten().map(shape).collect::<Result<Vec<_>>>()?)
}
