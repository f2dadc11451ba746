//! Gradients that can be worked out by hand.

use ndarray::{Array4, array};
use pointmill::{Image, Inside};

use crate::case::Call;
use crate::cases::rasterize::layers::{blend, half_covered};
use crate::cases::rasterize::project::view;
use crate::cases::suite::Suite;
use crate::layout::Layout;
use crate::problems::{
    Blending, DistanceBackward, Entries, MeshBackward, PaddedBackward, RasterizeBackward,
    ReduceBackward, Upstream, Views,
};
use crate::reference::float::IDENTITY;
use crate::reference::gradients::MeshInput;
use crate::reference::rasterize::Camera;

pub(super) fn add(suite: &mut Suite) {
    let layout = Layout::Packed;
    suite.small("by-hand-lists", move |_| {
        let entries = Entries { indices: array![[2, 1, 2, 0], [-1, 0, -1, -1]], row_splits: None };
        let (features, gradient) = (array![[5f32], [7.0], [7.0]], array![[4.0], [1.0]]);
        let reduce = Call::new(
            "a repeated row that ties",
            ReduceBackward { features, entries, gradient, layout },
        )
        .answer("sum", [5, 4, 8])
        .answer("mean", [2, 1, 2])
        .answer("min", [5, 0, 0])
        .answer("max", [1, 0, 4])
        .answer("first", [1, 0, 4]);
        let (point_to_voxel, gradient) =
            (array![1, -1, 1, 0, 1], array![[[1f32], [2.0]], [[3.0], [4.0]]]);
        let padded =
            Call::new("a point past the cap", PaddedBackward { point_to_voxel, gradient, layout });
        let entries = Entries { indices: array![[1], [-1]], row_splits: None };
        let (points, gradient) = (array![[1f32], [4.0]], array![[1.0], [f32::NAN]]);
        let search =
            DistanceBackward { points, queries: None, dimensions: 1, entries, gradient, layout };
        let search =
            Call::new("points that are their own queries", search).answer("points", [-6, 6]);
        vec![reduce, padded.answer("points", [3, 0, 4, 1, 0]), search]
    });
    suite.small("by-hand-rendering", move |_| {
        let upstream = Upstream {
            images: Array4::from_elem((1, 1, 2, 1), 4.0),
            coverage: None,
            wanted: [true; 5],
        };
        // A wider grey disc darkens white, and brightens the black that alpha leaves behind it.
        let composite = blend(Blending { upstream: Some(upstream), ..half_covered() })
            .answer("over radius", [-2])
            .answer("alpha radius", [2])
            .answer("over distance2", [0, 2, 0, 0])
            .answer("over opacity", [-1])
            .answer("over features", [2])
            .answer("over background", [6])
            .answer("alpha background", [4]);
        let (depth, distance2) = (Some(array![[[[5.0]]]]), Some(array![[[[2.0]]]]));
        let points = array![[0.25, -0.5, 1.0]];
        let drawn =
            RasterizeBackward { points, indices: array![[[[0]]]], depth, distance2, layout };
        let image = Image { height: 2, width: 2 };
        let cameras = vec![Camera {
            image,
            pinhole: true,
            focal: [2.0; 2],
            principal: [0.5; 2],
            pose: IDENTITY,
        }];
        let (points, gradient) =
            (array![[4f32, 0.0, 2.0], [1.0, 1.0, 0.0]], array![[1.0, 0.0, 0.0], [0.0, 0.0, 0.0]]);
        // The second point lies in the camera's plane, and is not drawn.
        let projected =
            view(Views { points, cameras, batch_splits: None, gradient: Some(gradient), layout })
                .answer("points", [-1, 0, 2, 0, 0, 0])
                .answer("poses", [-4, 0, -2, -1, 0, 0, 0, 0, 8, 0, 4, 2])
                .answer("intrinsics", [-2, 0, -1, 0]);
        vec![composite, Call::new("one pixel", drawn).answer("points", [1, -2, 5]), projected]
    });
    suite.small("by-hand-mesh", move |_| {
        let input = MeshInput {
            samples: array![[[-1.0, 3.0]]],
            level: 0.0,
            affine: IDENTITY,
            edges: array![[0, 1]],
        };
        let gradient = array![[16f32, 9.0, 9.0]];
        let problem =
            MeshBackward { input, inside: Inside::Above, narrow: false, gradient, layout };
        vec![Call::new("one edge", problem).answer("samples", [-3, -1]).answer("level", [4])]
    });
}
