//! Binary glTF 2.0.

use std::io::Write;

use serde_json::{Value, json};

use super::triangles::Mesh;
use crate::output::Sink;
use crate::{Coordinates, Error, Result, Space};

const FLOAT: u32 = 5126;
const UNSIGNED_INT: u32 = 5125;
const ARRAY_BUFFER: u32 = 34962;
const ELEMENT_ARRAY_BUFFER: u32 = 34963;

pub(super) fn write(sink: &mut Sink, vertices: Vec<[f32; 3]>, mesh: &Mesh) -> Result<()> {
    let mut document =
        json!({"asset": {"version": "2.0", "generator": "pointmill"}, "scene": 0, "scenes": [{}]});
    let colors = mesh.colors.as_deref().map(in_linear_light);
    let mut views: Vec<&[u8]> = Vec::new();
    // glTF forbids empty buffers, so a mesh without faces is an empty scene.
    if !mesh.faces.is_empty() {
        views.push(bytemuck::cast_slice(&mesh.faces));
        let mut attributes = json!({});
        for (name, triples) in [
            ("POSITION", Some(&vertices)),
            ("NORMAL", mesh.normals.as_ref()),
            ("COLOR_0", colors.as_ref()),
        ] {
            if let Some(triples) = triples {
                attributes[name] = views.len().into();
                views.push(bytemuck::cast_slice(triples));
            }
        }
        describe(
            &mut document,
            &views,
            attributes,
            Coordinates::F32(vertices.clone()).bounds().unwrap_or_default(),
        );
        place(&mut document["nodes"][0], mesh.space);
    }
    let mut text = document.to_string();
    text.extend(std::iter::repeat_n(' ', text.len().next_multiple_of(4) - text.len()));
    let data_len: usize = views.iter().map(|view| view.len()).sum();
    let total = 20 + text.len() + if views.is_empty() { 0 } else { 8 + data_len };
    let total = u32::try_from(total).map_err(|_| {
        Error::new(format!("GLB holds at most 4 GiB, and this mesh takes {total} bytes"))
    })?;

    let chunk_header = |len: usize, kind: &[u8; 4]| [(len as u32).to_le_bytes(), *kind].concat();
    sink.write_all(&[*b"glTF", 2_u32.to_le_bytes(), total.to_le_bytes()].concat())?;
    sink.write_all(&chunk_header(text.len(), b"JSON"))?;
    sink.write_all(text.as_bytes())?;
    if !views.is_empty() {
        sink.write_all(&chunk_header(data_len, b"BIN\0"))?;
    }
    Ok(views.iter().try_for_each(|view| sink.write_all(view))?)
}

/// glTF's vertex colours are not sRGB.
fn in_linear_light(colors: &[[u8; 3]]) -> Vec<[f32; 3]> {
    let linear: [f32; 256] = std::array::from_fn(|byte| {
        let srgb = byte as f64 / 255.0;
        (if srgb <= 0.04045 { srgb / 12.92 } else { ((srgb + 0.055) / 1.055).powf(2.4) }) as f32
    });
    colors.iter().map(|color| color.map(|byte| linear[usize::from(byte)])).collect()
}

/// Adds a mesh whose `views` are the indices, the positions and the other `attributes`.
fn describe(document: &mut Value, views: &[&[u8]], attributes: Value, [min, max]: [[f64; 3]; 2]) {
    let (mut buffer_views, mut accessors, mut offset) = (Vec::new(), Vec::new(), 0);
    for (index, view) in views.iter().enumerate() {
        let (target, component, kind, size) = match index {
            0 => (ELEMENT_ARRAY_BUFFER, UNSIGNED_INT, "SCALAR", 4),
            _ => (ARRAY_BUFFER, FLOAT, "VEC3", 12),
        };
        buffer_views.push(
            json!({"buffer": 0, "byteOffset": offset, "byteLength": view.len(), "target": target}),
        );
        accessors.push(json!({"bufferView": index, "componentType": component, "type": kind, "count": view.len() / size}));
        offset += view.len();
    }
    accessors[1]["min"] = json!(min);
    accessors[1]["max"] = json!(max);
    document["scenes"] = json!([{"nodes": [0]}]);
    document["nodes"] = json!([{"mesh": 0}]);
    document["meshes"] = json!([{"primitives": [{"attributes": attributes, "indices": 0}]}]);
    document["accessors"] = accessors.into();
    document["bufferViews"] = buffer_views.into();
    document["buffers"] = json!([{"byteLength": offset}]);
}

/// glTF is in metres, with y up and a figure that faces +z. The vertices stay as they are.
fn place(node: &mut Value, space: Space) {
    if space != Space::Unknown {
        node["scale"] = json!([0.001, 0.001, 0.001]);
    }
    if space == Space::Ras {
        // Half a turn about the line between front and head swaps those two, and right with left.
        let part = std::f64::consts::FRAC_1_SQRT_2;
        node["rotation"] = json!([0.0, part, part, 0.0]);
    }
}
