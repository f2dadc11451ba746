//! Meshes, indexed and loose.

use ndarray::{Ix1, Ix2, Ix3};

use crate::{AnyElement, Buffer, DeviceArray, DroppedCounts, View};

/// An indexed triangle mesh with vertices of type `T`.
#[derive(Clone, Debug)]
pub struct Mesh<T = f32> {
    /// `[V, 3]`: one position for each grid edge that a face uses.
    pub vertices: DeviceArray<T, Ix2>,
    /// `[F, 3]`: vertex indices, counter-clockwise seen from outside.
    pub faces: DeviceArray<i32, Ix2>,
    /// `[V, 3]`, on request: unit normals that point outward.
    pub normals: Option<DeviceArray<f32, Ix2>>,
    /// `[V, 2]`, on request: the numbers `(z * ny + y) * nx + x` of each vertex's lower sample and
    /// its upper one.
    pub edges: Option<DeviceArray<i64, Ix2>>,
    /// `[V, C]`, if the volume has attributes: their values at the vertices.
    pub attributes: Option<DeviceArray<f32, Ix2>>,
    /// On request: the cells that gave faces.
    pub active_cells: Option<ActiveCells>,
    /// `unobserved`: the cells that gave no faces only because a corner is unobserved.
    pub dropped: DroppedCounts,
    geometry: Geometry,
}

/// What a backend makes a [`Mesh`] of.
#[doc(hidden)]
#[derive(Debug)]
pub struct MeshParts {
    pub vertices: Buffer,
    pub faces: Buffer,
    pub normals: Option<Buffer>,
    pub edges: Option<Buffer>,
    pub attributes: Option<Buffer>,
    /// The cells, then their face counts.
    pub active_cells: Option<(Buffer, Buffer)>,
    pub dropped: DroppedCounts,
}

/// What loose triangles are made from, out of the caller's reach.
#[derive(Clone, Debug)]
struct Geometry {
    vertices: Buffer,
    faces: Buffer,
}

/// The cells that gave faces, in the order of the faces.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ActiveCells {
    /// `[A, 3]`: each cell's lowest sample, as x, y, z.
    pub cells: DeviceArray<i32, Ix2>,
    /// `[A]`: how many faces each gave.
    pub face_counts: DeviceArray<i32, Ix1>,
}

impl Mesh<AnyElement> {
    pub(super) fn new(parts: MeshParts) -> Self {
        let MeshParts { vertices, faces, normals, edges, attributes, active_cells, dropped } =
            parts;
        Self {
            vertices: DeviceArray::new(vertices.clone()),
            faces: DeviceArray::new(faces.clone()),
            normals: normals.map(DeviceArray::new),
            edges: edges.map(DeviceArray::new),
            attributes: attributes.map(DeviceArray::new),
            active_cells: active_cells.map(|(cells, face_counts)| ActiveCells {
                cells: DeviceArray::new(cells),
                face_counts: DeviceArray::new(face_counts),
            }),
            dropped,
            geometry: Geometry { vertices, faces },
        }
    }

    #[doc(hidden)]
    pub fn typed<T>(self) -> Mesh<T> {
        let Self { vertices, faces, normals, edges, attributes, active_cells, dropped, geometry } =
            self;
        Mesh {
            vertices: vertices.retype(),
            faces,
            normals,
            edges,
            attributes,
            active_cells,
            dropped,
            geometry,
        }
    }
}

/// Triangles that share no vertices, as STL holds them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Triangles<T = f32> {
    /// `[F, 3, 3]`: the corners `a`, `b` and `c` of each face.
    pub corners: DeviceArray<T, Ix3>,
    /// `[F, 3]`: `(b - a) × (c - a)`, divided by its largest magnitude and then by its length, in
    /// the vertices' type. Zeros where that is not finite, as for a face with no area.
    pub normals: DeviceArray<f32, Ix2>,
}

impl Triangles<AnyElement> {
    #[doc(hidden)]
    pub fn typed<T>(self) -> Triangles<T> {
        Triangles { corners: self.corners.retype(), normals: self.normals }
    }
}

/// A request for a mesh's loose triangles.
#[derive(Debug)]
pub struct TrianglesJob<'a>(&'a Geometry);

impl<'a> TrianglesJob<'a> {
    /// Any mesh will do.
    pub fn new<T>(mesh: &'a Mesh<T>) -> Self {
        Self(&mesh.geometry)
    }
}

#[doc(hidden)]
impl<'a> TrianglesJob<'a> {
    pub fn vertices(&self) -> View<'a> {
        self.0.vertices.view()
    }

    pub fn faces(&self) -> View<'a> {
        self.0.faces.view()
    }

    pub fn result(&self, corners: Buffer, normals: Buffer) -> Triangles<AnyElement> {
        Triangles { corners: DeviceArray::new(corners), normals: DeviceArray::new(normals) }
    }
}
