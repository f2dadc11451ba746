//! The calls that marching cubes refuses.

use ndarray::Array3;
use pointmill::{Engine, ErrorKind, MeshOptions, Volume};

use super::volumes::{Shape, call};
use crate::case::Call;
use crate::cases::refusals::{invalid, refused, repeated};
use crate::problems::Meshing;
use crate::reference::float::IDENTITY;

pub(super) fn calls() -> Vec<Call> {
    let ones = |shape: Shape| repeated(&1.0f32, shape);
    let plain = || MeshOptions::new(0.0);
    let volume = |volume: Volume<'static>| {
        move |engine: &Engine| engine.marching_cubes(volume.clone(), &plain())
    };
    let options = |options: MeshOptions, message: &str| {
        invalid(message, move |engine| engine.marching_cubes(Volume::new(ones([2; 3])), &options))
    };
    let wall = Array3::from_shape_fn([2; 3], |(z, _, _)| z as f32 - 0.5);
    vec![
        options(MeshOptions::new(f64::NAN), "level is NaN, but it must be finite as an f32"),
        options(MeshOptions::new(1e39), "level is 1e39, but it must be finite as an f32"),
        options(
            plain().min_weight(f64::INFINITY),
            "min_weight is inf, but it must be finite as an f32",
        ),
        options(
            plain().spacing([1.0, 2.0]),
            "spacing is [1.0, 2.0], but it must have one value, or one for each axis (3)",
        ),
        options(
            plain().spacing([1.0, 0.0, 1.0]),
            "the affine from grid to world is [[1.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0], [0.0, \
             0.0, 1.0, 0.0]], but it must not be singular, and its determinant is 0",
        ),
        options(
            plain().origin([1e39, 0.0, 0.0]),
            "the affine from grid to world is [[1.0, 0.0, 0.0, 1e39], [0.0, 1.0, 0.0, 0.0], [0.0, \
             0.0, 1.0, 0.0]], but it must be finite as an f32",
        ),
        options(
            plain().spacing(2.0).affine(IDENTITY),
            "affine is [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]], but it \
             takes the place of spacing, origin and pose, and one of those is set",
        ),
        options(
            plain().clean_up(true).active_cells(true),
            "active_cells is set, but clean_up drops faces, so the cells' face counts would not \
             fit the mesh",
        ),
        invalid(
            "the shape of weights is [2, 2, 3], but it must be that of the volume, [2, 2, 2]",
            volume(Volume::weighted(ones([2; 3]), ones([2, 2, 3]))),
        ),
        invalid(
            "the shape of the volume is [2, 2, 2, 3], but it must be [nz, ny, nx, 2]",
            volume(Volume::interleaved(repeated(&1.0f32, [2, 2, 2, 3]))),
        ),
        refused(
            ErrorKind::TooLarge,
            "a volume of shape [4096, 4096, 4097] is more than the 68719476736 samples, or \
             2147483647 on an axis, that one call allows",
            volume(Volume::new(ones([4096, 4096, 4097]))),
        ),
        call(Meshing::new(wall)).answer("normals", [0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 1]),
    ]
}
