//! Backward passes that must be refused.

use ndarray::{Array2, Array3, Array4, arr2, array};
use pointmill::{MeshOptions, NeighborLists, Reduction, Volume};

use crate::case::Call;
use crate::cases::refusals::{invalid, invalid_with_f64};
use crate::cases::suite::Suite;

pub(super) fn add(suite: &mut Suite) {
    suite.small("bad-shapes", |_| {
        let zeros = |rows, columns| Array2::<f32>::zeros((rows, columns));
        let reduce = |message, reduction, columns| {
            invalid(message, move |engine| {
                let indices = array![[0, 1]];
                engine.reduce_lists_backward(&zeros(2, 3), NeighborLists::dense(&indices), reduction, &zeros(1, columns))
            })
        };
        vec![
            reduce("reduction is the mode, but that has no gradient", Reduction::Mode, 3),
            reduce("the shape of gradient is [1, 2], but it must be that of the forward result, [1, 3]", Reduction::Sum, 2),
            invalid("the number of lists is 1, but it must be that of the queries, 2", move |engine| {
                let indices = array![[0, 1]];
                engine.distance2_backward(&zeros(2, 3), None, NeighborLists::dense(&indices), &zeros(1, 2))
            }),
            invalid("the shape of the gradient of depth is [1, 1, 1, 2], but it must be that of indices, [1, 1, 1, 1]", move |engine| {
                let depth = Array4::zeros((1, 1, 1, 2));
                engine.rasterize_backward(&zeros(2, 3), &array![[[[0]]]], Some((&depth).into()), None)
            }),
        ]
    });
    suite.small("bad-indices", |_| {
        let calls = [
            invalid_with_f64("owners[1] is 2, but it must be at least -1 and less than the number of rows, 2", |engine| {
                engine.spread_backward(2, &array![0i64, 2], &array![[1f32], [1.0]])
            }),
            invalid("point_to_voxel[0] is -2, but it must be at least -1 and less than the number of voxels, 1", |engine| {
                engine.voxelize_padded_backward(&array![-2], &array![[[1f32]]])
            }),
            invalid_with_f64("indices[0, 0, 1, 0] is 1, but it must be at least -1 and less than the points, 1", |engine| {
                engine.rasterize_backward(&array![[0.0, 0.0, 0.0]], &array![[[[0], [1]]]], None, None)
            }),
        ];
        // Past the end of a row, no neighbours, repeated, outside on both sides, and out of order.
        let edges = [[1, 2], [1, 4], [0, 2], [8, 9], [-1, 0], [0, 1]].map(bad_edge);
        calls.into_iter().chain(edges).collect()
    });
}

fn bad_edge(ends: [i64; 2]) -> Call {
    let rule = "the rows must be pairs of neighbouring samples, in rising order";
    invalid_with_f64(&format!("edges[1] is {ends:?}, but {rule}"), move |engine| {
        let (samples, gradient) = (Array3::zeros((2, 2, 2)), Array2::<f32>::zeros((2, 3)));
        engine.marching_cubes_backward(
            Volume::new(&samples),
            &MeshOptions::new(0.0),
            &arr2(&[[0, 2], ends]),
            &gradient,
        )
    })
}
